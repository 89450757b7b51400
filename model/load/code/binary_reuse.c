#include "model/load/code/binary_reuse.h"

#include "base/text.h"
#include "model/load/code/address_cache.h"
#include "symbols/locate.h"

/* Inflated debug sections stay for the next input until there are so many. */
enum { MOST_KEPT_BYTES = 256 << 20 };

typedef struct {
    DsoFiles *files;
    uint32_t next_at_path;
} KnownBinary;

struct SharedBinaries {
    VEC(DsoFileSet *) sets;
    VEC(KnownBinary) known;
    Map by_files, latest_at_path;
    AddressCache cache;
    Interner paths; /* of the files that were found */
};

SharedBinaries *shared_binaries_new(void)
{
    return xmemdup(&(SharedBinaries){.cache.dwarf_room = MOST_KEPT_BYTES}, sizeof(SharedBinaries));
}

const Interner *shared_binary_paths(const SharedBinaries *shared)
{
    return &shared->paths;
}

Demangling *shared_demangling(SharedBinaries *shared)
{
    return address_cache_demangling(&shared->cache);
}

static bool would_find_same(const DsoFiles *known, const DsoFiles *wanted)
{
    return known->kernel == wanted->kernel &&
           locate_would_find_same(&known->recorded, known->file, known->report.status, &wanted->recorded);
}

static uint64_t path_key(const DsoFiles *files)
{
    return hash_text(files->recorded.path) + files->recorded.anchor_address;
}

/* A path may have had a thousand builds, of which the latest are the likely ones. */
static DsoFiles *find_equal(const SharedBinaries *shared, const DsoFiles *wanted)
{
    enum { MOST_TRIES = 16 };
    uint32_t index = map_get(&shared->latest_at_path, path_key(wanted), wanted->recorded.kind);
    for (int left = MOST_TRIES; left && index != NONE; left--, index = shared->known.items[index].next_at_path)
        if (would_find_same(shared->known.items[index].files, wanted))
            return shared->known.items[index].files;
    return NULL;
}

void use_shared_binaries(const SharedBinaries *shared, Machine *machine)
{
    Map users = {0}; /* two requests must not work on the same files */
    vec_foreach (entry, &machine->dsos) {
        MappedDso *dso = *entry;
        if (dso->files->kernel)
            dso->files->kernel = machine->dsos.items[KERNEL_DSO]->files;
        DsoFiles *equal = dso_is_open(dso->files) ? NULL : find_equal(shared, dso->files);
        if (equal && map_intern(&users, (uintptr_t)equal, 0, dso->index) == dso->index)
            dso->files = equal;
    }
    map_free(&users);
}

/* Whether another input may have the same. Generated code is each process's own. */
static bool is_worth_sharing(const DsoFiles *files)
{
    bool is_in_kernel = files->recorded.kind == DSO_KERNEL || files->recorded.kind == DSO_MODULE;
    return is_in_kernel || (files->recorded.kind != DSO_JIT && dso_is_open(files) && files->file);
}

static void answer_from_cache(AddressCache *cache, ResolveRequest *request)
{
    const uint32_t dso = address_cache_dso(cache, request->dso);
    const ResolveRequest *facts = &cache->dsos.items[dso];
    request->has_dwarf = facts->has_dwarf;
    request->flaw = facts->flaw;
    request->fix = facts->fix;
    for (ResolvedLocation *at = request->locations; at < request->locations + request->count; at++)
        *at = *address_cache_get(cache, address_cache_find(cache, dso, at->address, 0));
}

void resolve_with_shared(SharedBinaries *shared, AddressLookup *lookup, TaskQueue *queue, Progress *progress)
{
    AddressCache *cache = &shared->cache;
    VEC(ResolveRequest) uncached = {0};
    vec_foreach (request, &lookup->requests) {
        const uint32_t dso = is_worth_sharing(request->dso) ? address_cache_dso(cache, request->dso) : NONE;
        for (size_t i = 0; dso != NONE && i < request->count; i++)
            address_cache_find(cache, dso, request->locations[i].address, 0);
        if (dso == NONE)
            vec_push(&uncached, *request);
    }
    AddressLookup *news = address_cache_ask(cache, false);
    lookup_resolve(news, queue, progress);
    address_cache_learn(cache, news);
    resolve_locations(uncached.items, uncached.count, queue, progress, &lookup->strings);
    size_t next = 0;
    vec_foreach (request, &lookup->requests) {
        if (next < uncached.count && uncached.items[next].locations == request->locations)
            *request = uncached.items[next++];
        else
            answer_from_cache(cache, request);
    }
    vec_free(&uncached);
}

bool offer_shared_binaries(SharedBinaries *shared, const Machine *machine, bool is_partial)
{
    bool is_needed = false;
    vec_foreach (dso, &machine->dsos) {
        DsoFiles *files = (*dso)->files;
        const uint32_t index = vec_next_index(&shared->known);
        if (!dso_is_open(files) || !is_worth_sharing(files) ||
            map_intern(&shared->by_files, (uintptr_t)files, 0, index) != index)
            continue;
        is_needed = true;
        if (files->file && !files->recorded.origin.offset_within)
            intern_string(&shared->paths, files->file->path);
        vec_push(&shared->known,
                 (KnownBinary){files, map_get(&shared->latest_at_path, path_key(files), files->recorded.kind)});
        map_set(&shared->latest_at_path, path_key(files), files->recorded.kind, index);
    }
    /* What a cancel has left unresolved must not pass for all that there is to know. */
    if (is_partial)
        map_free(&shared->latest_at_path);
    if (is_needed)
        vec_push(&shared->sets, machine->files);
    return is_needed;
}

void shared_binaries_settle(SharedBinaries *shared)
{
    if (!shared)
        return;
    vec_foreach (known, &shared->known)
        dso_drop_kept_dwarf(known->files);
    vec_free(&shared->known);
    map_free(&shared->by_files);
    map_free(&shared->latest_at_path);
    address_cache_free(&shared->cache);
}

void shared_binaries_free(SharedBinaries *shared)
{
    if (!shared)
        return;
    shared_binaries_settle(shared);
    vec_foreach (set, &shared->sets)
        dso_file_set_free(*set);
    vec_free(&shared->sets);
    interner_free(&shared->paths);
    free(shared);
}
