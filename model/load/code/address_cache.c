#include "model/load/code/address_cache.h"

#include "base/check.h"
#include "base/limits.h"

static uint32_t dso_number(AddressCache *cache, const DsoFiles *files)
{
    AUTO_BUFFER key = {0};
    bool is_jit = files->recorded.kind == DSO_JIT;
    const BuildId *id =
        cache->joins_builds && !is_jit && dso_is_open(files) && files->file ? &files->file->build_id : &(BuildId){0};
    const uint64_t traits[] = {files->recorded.kind, id->size ? 0 : (uintptr_t)files};
    if (is_jit)
        buffer_printf(&key, "%d.%u", files->recorded.origin.pid, files->recorded.origin.variant);
    else
        vec_append(&key, traits, sizeof traits);
    vec_append(&key, id->bytes, id->size);
    buffer_add(&key, files->recorded.path);
    return intern(&cache->dso_keys, key.items, key.count);
}

uint32_t address_cache_dso(AddressCache *cache, DsoFiles *files)
{
    uint32_t dso = dso_number(cache, files);
    if (dso == cache->dsos.count) {
        files->holders++;
        vec_push(&cache->dsos, (ResolveRequest){.dso = files});
    }
    return dso;
}

static void set_state(AddressCache *cache, uint32_t number, AddressState state)
{
    cache->addresses.items[number].state = (uint8_t)state;
    if (state == ADDRESS_NEW)
        vec_push(&cache->unasked[address_cache_kind(cache, number) == DSO_JIT], number);
}

/* A jitdump only adds functions. In a map, a later entry may cover an earlier one. */
void address_cache_renew(AddressCache *cache, DsoFiles *files)
{
    uint32_t dso = address_cache_dso(cache, files);
    ResolveRequest *known = &cache->dsos.items[dso];
    if (known->dso == files)
        return;
    files->holders++;
    known->dso->holders--;
    *known = (ResolveRequest){.dso = files};
    vec_push(&cache->changed_dsos, dso);
    for (uint32_t i = 0; i < cache->addresses.count; i++) {
        const CachedAddress *address = &cache->addresses.items[i];
        if (address->dso == dso && address->state != ADDRESS_NEW && !(files->jit_code && address->resolved.symbol))
            set_state(cache, i, ADDRESS_NEW);
    }
}

bool address_cache_knows_flaw(const AddressCache *cache, const DsoFiles *files)
{
    vec_foreach (known, &cache->dsos)
        if (known->dso == files)
            return known->flaw;
    return false;
}

static uint32_t add_address(AddressCache *cache, CachedAddress address)
{
    const uint32_t fresh = vec_next_index(&cache->addresses),
                   number = map_intern(&cache->by_address, address.resolved.address, address.dso, fresh);
    if (number == fresh) {
        vec_push(&cache->addresses, address);
        set_state(cache, number, address.state);
    }
    cache->addresses.items[number].last_met = address.last_met;
    return number;
}

uint32_t address_cache_find(AddressCache *cache, uint32_t dso, uint64_t address, double seconds)
{
    return add_address(cache, (CachedAddress){{.address = address}, dso, ADDRESS_NEW, seconds});
}

/* With the function of a neighbour, it joins that one's row. Returns whether that is news. */
static bool borrow_host(const AddressCache *cache, CachedAddress *address)
{
    ResolvedLocation *resolved = &address->resolved;
    uint32_t host = map_get(&cache->host_by_start, resolved->start, address->dso);
    if (host == NONE || resolved->scope_count || !resolved->end)
        return false;
    resolved->scopes = cache->hosts.items[host];
    resolved->scope_count = 1;
    return true;
}

ResolvedLocation *address_cache_get(AddressCache *cache, uint32_t number)
{
    CachedAddress *address = &cache->addresses.items[number];
    ResolveRequest *known = &cache->dsos.items[address->dso];
    if (address->state == ADDRESS_RESOLVED)
        return &address->resolved;
    if (!address->resolved.start && !address->resolved.end) {
        resolve_symbol(&address->resolved, known->dso, &cache->strings);
        known->has_dwarf = known->has_dwarf || dso_dwarf_file(known->dso);
    }
    borrow_host(cache, address);
    return &address->resolved;
}

Demangling *address_cache_demangling(AddressCache *cache)
{
    cache->demangling.strings = &cache->demangled_names;
    return &cache->demangling;
}

AddressLookup *address_cache_ask(AddressCache *cache, bool is_generated)
{
    IndexVec *unasked = &cache->unasked[is_generated];
    AddressLookup *lookup = lookup_new(unasked->count);
    AUTO_FREE NumberedAddresses *of_dso = xcalloc(cache->dsos.count, sizeof *of_dso);
    vec_foreach (number, unasked) {
        CachedAddress *address = &cache->addresses.items[*number];
        vec_push(&of_dso[address->dso], (NumberedAddress){address->resolved.address, *number});
        address->state = ADDRESS_ASKED;
    }
    unasked->count = 0;
    lookup->room_to_keep = cache->dwarf_room;
    for (size_t dso = 0; dso < cache->dsos.count; dso++) {
        ResolveRequest request = cache->dsos.items[dso];
        request.room_to_keep_dwarf = is_generated ? NULL : &lookup->room_to_keep;
        request.dso->holders += of_dso[dso].count != 0;
        lookup->room_to_keep -= MIN(lookup->room_to_keep, dso_kept_dwarf_size(request.dso));
        lookup_add(lookup, request, &of_dso[dso], NULL);
    }
    return lookup;
}

void lookup_run(AddressLookup *lookup, Progress *progress)
{
    TaskQueue queue = task_queue_new(1);
    lookup_resolve(lookup, &queue, progress);
    vec_foreach (request, &lookup->requests)
        if (dso_kept_dwarf_size(request->dso) > LIMIT_KEPT_DWARF)
            dso_drop_kept_dwarf(request->dso);
}

/* Takes what resolved locations point to into a cache. Names are long and repeat, so each is hashed once. */
typedef struct {
    AddressCache *cache;
    Map numbers; /* by the address of a name */
} CacheWriter;

static const char *keep_name(CacheWriter *keeper, const char *name)
{
    if (!name)
        return NULL;
    Interner *strings = &keeper->cache->strings;
    uint32_t number = map_get(&keeper->numbers, (uintptr_t)name, 0);
    if (number == NONE) {
        number = intern(strings, name, strlen(name));
        map_set(&keeper->numbers, (uintptr_t)name, 0, number);
    }
    return interned(strings, number);
}

static const SourceFile *keep_file(CacheWriter *keeper, const SourceFile *file)
{
    if (!file)
        return NULL;
    Interner *strings = &keeper->cache->strings;
    SourceFile kept = {keep_name(keeper, file->path),
                       file->checksum ? intern_bytes(strings, file->checksum, sizeof(Md5)) : NULL};
    return intern_bytes(strings, &kept, sizeof kept);
}

static void add_host(AddressCache *cache, const CachedAddress *address)
{
    const ResolvedLocation *resolved = &address->resolved;
    const Scope *host = resolved->scope_count ? &resolved->scopes[resolved->scope_count - 1] : NULL;
    uint32_t next = vec_next_index(&cache->hosts);
    if (!host || !host->name || map_intern(&cache->host_by_start, resolved->start, address->dso, next) != next)
        return;
    Scope function = {host->name, host->identity, host->static_in, .start_line = host->start_line};
    vec_push(&cache->hosts, arena_copy(&cache->strings.arena, &function, sizeof function));
}

/* Returns whether it differs from what was known. */
static bool keep_resolved(CacheWriter *keeper, CachedAddress *address, ResolvedLocation resolved)
{
    const ResolvedLocation old = address->resolved;
    Scope scopes[LIMIT_INLINE_DEPTH];
    const size_t size = resolved.scope_count * sizeof *scopes;
    CHECK(size <= sizeof scopes);
    for (uint32_t i = 0; i < resolved.scope_count; i++) {
        scopes[i] = resolved.scopes[i];
        scopes[i].name = keep_name(keeper, scopes[i].name);
        scopes[i].identity = keep_name(keeper, scopes[i].identity);
        scopes[i].static_in = keep_name(keeper, scopes[i].static_in);
        scopes[i].file = keep_file(keeper, scopes[i].file);
    }
    const bool has_same_scopes =
        old.scope_count == resolved.scope_count && (!size || !memcmp(old.scopes, scopes, size));
    resolved.scopes = has_same_scopes ? old.scopes : arena_copy(&keeper->cache->strings.arena, scopes, size);
    resolved.symbol = keep_name(keeper, resolved.symbol);
    resolved.symbol_origin = keep_name(keeper, resolved.symbol_origin);
    address->resolved = resolved;
    add_host(keeper->cache, address);
    return !has_same_scopes || old.symbol != resolved.symbol || old.symbol_origin != resolved.symbol_origin ||
           old.start != resolved.start || old.end != resolved.end || old.is_tail_call != resolved.is_tail_call;
}

static void learn_of_dso(ResolveRequest *known, const ResolveRequest *answer)
{
    known->has_dwarf = answer->has_dwarf;
    if (answer->flaw) {
        known->flaw = answer->flaw;
        known->fix = answer->fix;
    }
}

static void learn_of_request(CacheWriter *keeper, const ResolveRequest *request)
{
    AddressCache *cache = keeper->cache;
    uint32_t dso = address_cache_dso(cache, request->dso);
    if (cache->dsos.items[dso].dso != request->dso) /* it was renewed meanwhile */
        return;
    learn_of_dso(&cache->dsos.items[dso], request);
    vec_push(&cache->changed_dsos, dso);
    for (size_t i = 0; i < request->count; i++) {
        uint32_t number = map_get(&cache->by_address, request->locations[i].address, dso);
        if (number == NONE)
            continue;
        CachedAddress *address = &cache->addresses.items[number];
        if (keep_resolved(keeper, address, request->locations[i]))
            vec_push(&cache->changed_addresses, number);
        address->state = ADDRESS_RESOLVED;
    }
}

void address_cache_learn(AddressCache *cache, AddressLookup *lookup)
{
    CacheWriter keeper = {.cache = cache};
    const size_t hosts = cache->hosts.count;
    vec_foreach (request, &lookup->requests) {
        learn_of_request(&keeper, request);
        request->dso->holders--;
    }
    for (size_t i = 0; cache->hosts.count > hosts && i < cache->unasked->count; i++)
        if (borrow_host(cache, &cache->addresses.items[cache->unasked->items[i]]))
            vec_push(&cache->changed_addresses, cache->unasked->items[i]);
    map_free(&keeper.numbers);
    lookup_free(lookup);
}

void address_cache_forget(AddressCache *cache, uint32_t *numbers, double met_before)
{
    AddressCache kept = {cache->dwarf_room, .joins_builds = cache->joins_builds};
    CacheWriter keeper = {.cache = &kept};
    AUTO_FREE uint32_t *dsos = indices_new(cache->dsos.count);
    for (uint32_t i = 0; i < cache->addresses.count; i++) {
        const CachedAddress *old = &cache->addresses.items[i];
        if (numbers[i] == NONE && old->last_met < met_before)
            continue;
        if (dsos[old->dso] == NONE) {
            dsos[old->dso] = address_cache_dso(&kept, cache->dsos.items[old->dso].dso);
            learn_of_dso(&kept.dsos.items[dsos[old->dso]], &cache->dsos.items[old->dso]);
        }
        numbers[i] = add_address(
            &kept, (CachedAddress){{.address = old->resolved.address}, dsos[old->dso], old->state, old->last_met});
        keep_resolved(&keeper, &kept.addresses.items[numbers[i]], old->resolved);
    }
    if (cache->demangling.names.count <= 2 * kept.addresses.count) {
        kept.demangling = cache->demangling, cache->demangling = (Demangling){0};
        kept.demangled_names = cache->demangled_names, cache->demangled_names = (Interner){0};
    }
    map_free(&keeper.numbers);
    address_cache_free(cache);
    *cache = kept;
}

void address_cache_free(AddressCache *cache)
{
    vec_foreach (known, &cache->dsos)
        known->dso->holders--;
    vec_free(&cache->addresses);
    map_free(&cache->by_address);
    vec_free(&cache->dsos);
    interner_free(&cache->dso_keys);
    vec_free(&cache->unasked[false]);
    vec_free(&cache->unasked[true]);
    vec_free(&cache->changed_addresses);
    vec_free(&cache->changed_dsos);
    vec_free(&cache->hosts);
    map_free(&cache->host_by_start);
    interner_free(&cache->strings);
    demangling_free(&cache->demangling);
    interner_free(&cache->demangled_names);
}
