#include "model/load/code/address_lookup.h"

#include "base/sort.h"

AddressLookup *lookup_new(size_t most_addresses)
{
    AddressLookup *lookup = xcalloc(1, sizeof *lookup);
    vec_reserve(&lookup->locations, most_addresses); /* as the requests point to them */
    return lookup;
}

void lookup_add(AddressLookup *lookup, ResolveRequest request, NumberedAddresses *addresses, uint32_t *location_of)
{
    sort_by_leading_key(addresses->items, addresses->count, sizeof(NumberedAddress));
    request.locations = lookup->locations.items + lookup->locations.count;
    request.count = 0;
    vec_foreach (wanted, addresses) {
        if (!request.count || wanted->address != wanted[-1].address)
            request.locations[request.count++] = (ResolvedLocation){.address = wanted->address};
        if (location_of)
            location_of[wanted->number] = (uint32_t)(lookup->locations.count + request.count - 1);
    }
    lookup->locations.count += request.count;
    if (request.count)
        vec_push(&lookup->requests, request);
    vec_free(addresses);
}

void lookup_resolve(AddressLookup *lookup, TaskQueue *queue, Progress *progress)
{
    resolve_locations(lookup->requests.items, lookup->requests.count, queue, progress, &lookup->strings);
}

void lookup_free(AddressLookup *lookup)
{
    vec_free(&lookup->requests);
    vec_free(&lookup->locations);
    resolved_strings_free(&lookup->strings);
    free(lookup);
}
