/* Addresses of several DSOs, sorted into the requests that the resolver takes, and afterwards its answers. */
#pragma once

#include "symbols/resolve.h"

typedef struct {
    uint64_t address, number;
} NumberedAddress;

typedef VEC(NumberedAddress) NumberedAddresses;

typedef struct {
    VEC(ResolveRequest) requests;
    VEC(ResolvedLocation) locations; /* those of one request after another */
    ResolvedStrings strings;
    size_t room_to_keep;
} AddressLookup;

AddressLookup *lookup_new(size_t most_addresses);
/* Adds the request if it has any addresses, and frees those. They may repeat. Unless `location_of` is NULL, it gets
 * the index of each one's location, by its number. */
void lookup_add(AddressLookup *lookup, ResolveRequest request, NumberedAddresses *addresses, uint32_t *location_of);
void lookup_resolve(AddressLookup *lookup, TaskQueue *queue, Progress *progress);
void lookup_free(AddressLookup *lookup);
