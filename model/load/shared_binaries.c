#include "model/load/shared_binaries.h"

#include "base/text.h"
#include "model/load/loader.h"
#include "symbols/locate.h"

/* Inflated debug sections stay for the next input until there are so many. */
enum { MOST_KEPT_BYTES = 256 << 20 };

typedef struct {
    ResolveRequest facts; /* without locations */
    uint32_t next_at_path;
    bool is_offered; /* its set is kept */
} Known;

struct SharedBinaries {
    VEC(DsoFileSet *) sets;
    VEC(Known) known;
    Map by_files, latest_at_path;
    VEC(ResolvedLocation) locations;
    Map by_address; /* and the index of the known DSO */
    ResolvedStrings strings;
    Demangling demangling;
    Interner demangled;
    Interner paths; /* of the files that were found */
    size_t room;    /* for debug sections */
};

SharedBinaries *shared_binaries_new(void)
{
    return xmemdup(&(SharedBinaries){.room = MOST_KEPT_BYTES}, sizeof(SharedBinaries));
}

const Interner *shared_binary_paths(const SharedBinaries *shared)
{
    return &shared->paths;
}

Demangling *shared_demangling(SharedBinaries *shared)
{
    shared->demangling.strings = &shared->demangled;
    return &shared->demangling;
}

static bool would_find_same(const DsoFiles *known, const DsoFiles *wanted)
{
    return known->kernel == wanted->kernel &&
           locate_would_find_same(&known->recorded, known->file, known->report.status, &wanted->recorded);
}

static uint64_t path_key(const DsoFiles *files)
{
    return hash_bytes(files->recorded.path, strlen(files->recorded.path)) + files->recorded.anchor_address;
}

/* A path may have had a thousand builds, of which the latest are the likely ones. */
static DsoFiles *find_equal(const SharedBinaries *shared, const DsoFiles *wanted)
{
    enum { MOST_TRIES = 16 };
    uint32_t index = map_get(&shared->latest_at_path, path_key(wanted), wanted->recorded.kind);
    for (int left = MOST_TRIES; left && index != NONE; left--, index = shared->known.items[index].next_at_path)
        if (would_find_same(shared->known.items[index].facts.dso, wanted))
            return shared->known.items[index].facts.dso;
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

/* NONE unless it is worth sharing. */
static uint32_t known_index(SharedBinaries *shared, DsoFiles *files)
{
    if (!is_worth_sharing(files))
        return NONE;
    uint32_t index = map_intern(&shared->by_files, (uintptr_t)files, 0, vec_next_index(&shared->known));
    if (index == shared->known.count)
        vec_push(&shared->known, (Known){.facts.dso = files});
    return index;
}

static ResolvedLocation *find_resolved(const SharedBinaries *shared, uint32_t dso, uint64_t address)
{
    uint32_t index = dso == NONE ? NONE : map_get(&shared->by_address, address, dso);
    return index == NONE ? NULL : &shared->locations.items[index];
}

static void learn(SharedBinaries *shared, uint32_t dso, const ResolveRequest *answer)
{
    ResolveRequest *facts = &shared->known.items[dso].facts;
    facts->has_dwarf = answer->has_dwarf;
    if (answer->flaw && !facts->flaw) {
        facts->flaw = answer->flaw;
        facts->fix = answer->fix;
    }
    for (size_t i = 0; i < answer->count; i++) {
        map_set(&shared->by_address, answer->locations[i].address, dso, vec_next_index(&shared->locations));
        vec_push(&shared->locations, answer->locations[i]);
    }
}

static void answer_from_memory(const SharedBinaries *shared, uint32_t dso, ResolveRequest *request)
{
    const ResolveRequest *facts = &shared->known.items[dso].facts;
    request->has_dwarf = facts->has_dwarf;
    request->flaw = facts->flaw;
    request->fix = facts->fix;
    for (size_t i = 0; i < request->count; i++)
        request->locations[i] = *find_resolved(shared, dso, request->locations[i].address);
}

/* The same request, for those of its addresses that no input before had. */
static ResolveRequest ask_for_new(SharedBinaries *shared, uint32_t dso, const ResolveRequest *request, Arena *arena)
{
    ResolveRequest fresh = {request->dso, arena_alloc(arena, request->count * sizeof(ResolvedLocation)),
                            .room_to_keep_dwarf = &shared->room};
    for (size_t i = 0; i < request->count; i++)
        if (!find_resolved(shared, dso, request->locations[i].address))
            fresh.locations[fresh.count++] = request->locations[i];
    return fresh;
}

void resolve_with_shared(SharedBinaries *shared, ResolveRequest *requests, size_t count, TaskQueue *queue,
                         Progress *progress, ResolvedStrings *store)
{
    AUTO_FREE uint32_t *dsos = indices_new(count);
    VEC(ResolveRequest) fresh = {0}, unshared = {0};
    Arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        dsos[i] = known_index(shared, requests[i].dso);
        if (dsos[i] == NONE) {
            vec_push(&unshared, requests[i]);
            continue;
        }
        vec_push(&fresh, ask_for_new(shared, dsos[i], &requests[i], &arena));
        fresh.count -= !vec_last(&fresh).count;
    }
    resolve_locations(fresh.items, fresh.count, queue, progress, &shared->strings);
    resolve_locations(unshared.items, unshared.count, queue, progress, store);
    vec_foreach (answer, &fresh)
        learn(shared, known_index(shared, answer->dso), answer);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (dsos[i] != NONE)
            answer_from_memory(shared, dsos[i], &requests[i]);
        else if (next < unshared.count)
            requests[i] = unshared.items[next++];
    }
    vec_free(&fresh);
    vec_free(&unshared);
    arena_free(&arena);
}

bool offer_shared_binaries(SharedBinaries *shared, const Machine *machine, bool is_partial)
{
    bool is_needed = false;
    vec_foreach (dso, &machine->dsos) {
        DsoFiles *files = (*dso)->files;
        uint32_t index = dso_is_open(files) || map_get(&shared->by_files, (uintptr_t)files, 0) != NONE
                             ? known_index(shared, files)
                             : NONE;
        if (index == NONE || shared->known.items[index].is_offered)
            continue;
        shared->known.items[index].is_offered = is_needed = true;
        if (files->file && !files->recorded.origin.offset_within)
            intern_string(&shared->paths, files->file->path);
        shared->known.items[index].next_at_path =
            map_get(&shared->latest_at_path, path_key(files), files->recorded.kind);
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
        dso_drop_kept_dwarf(known->facts.dso);
    vec_free(&shared->known);
    map_free(&shared->by_files);
    map_free(&shared->latest_at_path);
    vec_free(&shared->locations);
    map_free(&shared->by_address);
    resolved_strings_free(&shared->strings);
    demangling_free(&shared->demangling);
    interner_free(&shared->demangled);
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
