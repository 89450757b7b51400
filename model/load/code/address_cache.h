/* What is known of each address of each binary, for the next batch of a stream or the next input. Debug information is
 * slow to read, so it is asked for many addresses at once, and may be read on another thread. */
#pragma once

#include "model/load/code/address_lookup.h"
#include "model/names/demangle.h"

typedef enum { ADDRESS_NEW, ADDRESS_ASKED, ADDRESS_RESOLVED } AddressState;

typedef struct {
    ResolvedLocation resolved; /* its start and end are 0 until it has been given its symbol */
    uint32_t dso;
    uint8_t state; /* an AddressState */
    double last_met;
} CachedAddress;

/* Set the first two, and zero the rest. */
typedef struct {
    size_t dwarf_room; /* inflated debug sections stay for the next lookup until they take so many bytes */
    bool joins_builds; /* files with one path and one build id are one DSO */

    VEC(CachedAddress) addresses;
    Map by_address;
    VEC(ResolveRequest) dsos; /* without locations; it holds their files */
    Interner dso_keys;
    IndexVec unasked[2];                      /* of compiled and of generated code */
    IndexVec changed_addresses, changed_dsos; /* that more is known of than was told; the owner empties them */
    VEC(const Scope *) hosts;                 /* functions, without a line */
    Map host_by_start;
    Interner strings, demangled_names;
    Demangling demangling;
} AddressCache;

uint32_t address_cache_dso(AddressCache *cache, DsoFiles *files);
/* They replace the DSO's old files, and its addresses are asked for again. */
void address_cache_renew(AddressCache *cache, DsoFiles *files);
bool address_cache_knows_flaw(const AddressCache *cache, const DsoFiles *files);

/* The number of the address, which is added if it is new. */
uint32_t address_cache_find(AddressCache *cache, uint32_t dso, uint64_t address, double seconds);
/* Until it has been looked up, it has only its function. */
ResolvedLocation *address_cache_get(AddressCache *cache, uint32_t number);
Demangling *address_cache_demangling(AddressCache *cache);

static inline DsoKind address_cache_kind(const AddressCache *cache, uint32_t number)
{
    return cache->dsos.items[cache->addresses.items[number].dso].dso->recorded.kind;
}

static inline bool address_cache_has_unasked(const AddressCache *cache, bool is_generated)
{
    return cache->unasked[is_generated].count;
}

/* Those that have not been asked for yet, of generated code or of all else. It holds their files. */
AddressLookup *address_cache_ask(AddressCache *cache, bool is_generated);
/* Any thread may run it. It starts no other. */
void lookup_run(AddressLookup *lookup, Progress *progress);
/* Frees the lookup. */
void address_cache_learn(AddressCache *cache, AddressLookup *lookup);

/* Forgets those whose number is NONE and that were last met before that time. The others' become their new numbers. */
void address_cache_forget(AddressCache *cache, uint32_t *numbers, double met_before);
void address_cache_free(AddressCache *cache);
