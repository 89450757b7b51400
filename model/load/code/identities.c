#include "model/load/code/identities.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/perf/recording_facts.h"
#include "symbols/embedded.h"
#include "symbols/locate.h"

/* The last write to the file that is at a path now. */
typedef struct {
    bool is_known;
    FileKey key;
    WallTime time; /* 0 unless it was during the recording */
} LastWrite;

typedef struct {
    const Recording *recording;
    const SearchOptions *search;
    Identities *identities;
    bool is_of_this_boot;
    Map heirs; /* of a process that ended: a descendant that did not */
    Interner paths, traits;
    IndexVec first_at_path, latest_with_traits;
    VEC(LastWrite) writings; /* by path */
    Map offsets_within;      /* in pages, by a mapping's file offset and its path */
} IdentityFinder;

/* perf reads the vdso from a temporary copy, whose name `perf inject` lets into the recording. */
static const char *usual_name(const char *path)
{
    return starts_with(path, "/tmp/perf-vdso.so-")     ? "[vdso]"
           : starts_with(path, "/tmp/perf-vdso32.so-") ? "[vdso32]"
                                                       : path;
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
                                           "[stack", "[anon",     "/SYSV"};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (*path && path[1] == prefixes[i][1] && starts_with(path, prefixes[i]))
            return true;
    return !*path || starts_with(path_base(path), "libhugetlbfs.tmp.");
}

/* With a vmlinux at hand, perf lists the kernel under that file's path. */
static void index_table(const Recording *recording, Identities *identities)
{
    enum { MOST_IDS_OF_A_PATH = 256 };
    vec_foreach (entry, &recording->build_ids) {
        const char *path = entry->is_kernel && *entry->path == '/' && !strstr(entry->path, ".ko")
                               ? KERNEL_PATH
                               : usual_name(entry->path);
        if (!entry->id.size)
            continue;
        uint32_t index = intern(&identities->table_paths, path, strlen(path));
        if (index == identities->table_ids.count)
            vec_push(&identities->table_ids, {0});
        BuildIds *ids = &identities->table_ids.items[index];
        if (ids->count < MOST_IDS_OF_A_PATH && !build_ids_contain(ids, &entry->id))
            vec_push(ids, entry->id);
    }
}

static const BuildIds *listed_ids(const Identities *identities, const char *path)
{
    static const BuildIds none;
    uint32_t index = intern_find(&identities->table_paths, path, strlen(path));
    return index == NONE ? &none : &identities->table_ids.items[index];
}

BuildId identities_listed_id(const Identities *identities, const char *path)
{
    const BuildIds *ids = listed_ids(identities, path);
    return ids->count ? ids->items[0] : (BuildId){0};
}

static bool has_ended(const IdentityFinder *finder, int32_t pid)
{
    return map_get(&finder->recording->ended_processes, (uint32_t)pid, 0) != NONE;
}

/* The process itself, or one that inherited its mappings, as a daemon does; or 0. */
static int32_t survivor_of(const IdentityFinder *finder, int32_t pid)
{
    uint32_t heir = has_ended(finder, pid) ? map_get(&finder->heirs, (uint32_t)pid, 0) : (uint32_t)pid;
    return heir == NONE ? 0 : (int32_t)heir;
}

static void find_heirs(IdentityFinder *finder)
{
    Map has_run_exec = {0};
    for (size_t i = finder->recording->changes.count; i--;) {
        const Change *change = &finder->recording->changes.items[i];
        if (change->kind == CHANGE_EXEC)
            map_set(&has_run_exec, (uint32_t)change->pid, 0, true);
        if (change->kind == CHANGE_FORK && change->pid != change->parent_pid && !change->is_synthesized &&
            map_get(&has_run_exec, (uint32_t)change->pid, 0) == NONE && survivor_of(finder, change->pid))
            map_set(&finder->heirs, (uint32_t)change->parent_pid, 0, (uint32_t)survivor_of(finder, change->pid));
    }
    map_free(&has_run_exec);
}

static uint64_t offset_within(IdentityFinder *finder, uint32_t path, const DsoOrigin *origin)
{
    enum { PAGE = 4096 };
    uint32_t pages = map_get(&finder->offsets_within, origin->code_offset, path);
    if (pages == NONE) {
        pages = (uint32_t)(embedded_binary_offset(finder->search, origin, interned(&finder->paths, path)) / PAGE);
        map_set(&finder->offsets_within, origin->code_offset, path, pages);
    }
    return (uint64_t)pages * PAGE;
}

/* A file keeps its key when it is overwritten, so only the time tells what ran before. */
static bool ran_before_writing(IdentityFinder *finder, uint32_t path, const Change *change)
{
    const WallTime coarseness = SECOND / 50; /* of the times of files */
    const RecordingFacts *facts = finder->identities->facts;
    WallTime mapped = recording_facts_latest_wall_time(facts, finder->recording, change->time);
    if (!mapped || !change->key.inode || facts->host != HOST_THIS || finder->search->symfs)
        return false;
    LastWrite *writing = &finder->writings.items[path];
    struct stat status;
    if (!writing->is_known && stat(change->name, &status) == 0 && wall_time_of(status.st_mtim) <= facts->ended &&
        wall_time_of(status.st_mtim) > facts->began) {
        ElfFile *file = elf_file_open(change->name);
        if (file && file->mapping->facts.volume != VOLUME_UNSTEADY)
            *writing = (LastWrite){.key = file->mapping->facts.key, .time = file->mapping->facts.written};
        elf_file_close(file);
    }
    writing->is_known = true;
    return mapped + coarseness < writing->time && file_keys_may_agree(&writing->key, &change->key);
}

static Identity describe(const IdentityFinder *finder, const Change *change)
{
    return (Identity){.path = usual_name(change->name),
                      .id = change->build_id ? *change->build_id : build_id_from(NULL, 0),
                      .is_generated = is_anonymous(change->name) || (change->is_on_huge_pages && !change->build_id),
                      .origin = {.recording = finder->identities->facts,
                                 .key = change->key,
                                 .survivor = {survivor_of(finder, change->pid), change->start},
                                 .code_offset = change->is_data ? 0 : change->file_offset,
                                 .code_size = change->is_data ? 0 : change->size,
                                 .outlived_its_mapper = finder->is_of_this_boot && has_ended(finder, change->pid),
                                 .predates_recording = finder->recording->is_timed && !change->time}};
}

/* Takes what a further mapping of a known file adds. */
static void merge(DsoOrigin *known, const DsoOrigin *seen)
{
    known->key.generation = MAX(known->key.generation, seen->key.generation);
    if (!known->survivor.pid)
        known->survivor = seen->survivor;
    if (seen->code_size > known->code_size) {
        known->code_offset = seen->code_offset;
        known->code_size = seen->code_size;
    }
}

static uint32_t count_file(IdentityFinder *finder, const Change *change)
{
    Identities *identities = finder->identities;
    Identity file = describe(finder, change);
    if (file.is_generated) {
        file.path = "";
        file.origin.key = (FileKey){0};
    }
    /* Each `perf inject --jit` writes these anew, so their inodes and times mean nothing. */
    if (starts_with(path_base(file.path), "jitted-"))
        file.origin = (DsoOrigin){.code_offset = file.origin.code_offset, .code_size = file.origin.code_size};
    uint32_t path = intern(&finder->paths, file.path, strlen(file.path));
    if (path == finder->first_at_path.count) {
        vec_push(&finder->first_at_path, NONE);
        vec_push(&finder->writings, (LastWrite){0});
    }
    if (file.origin.key.inode && ran_before_writing(finder, path, change))
        file.origin.conflict = CONFLICT_OVERWRITTEN;
    if (*file.path == '/' && !file.is_generated && !file.id.size && !listed_ids(identities, file.path)->count)
        file.origin.offset_within = offset_within(finder, path, &file.origin);
    file.origin.code_offset -= file.origin.offset_within;

    const FileKey *key = &file.origin.key;
    uint64_t traits[5 + (BUILD_ID_BYTES + 7) / 8] = {path, key->device, key->inode, file.origin.offset_within,
                                                     file.origin.conflict};
    memcpy(&traits[5], file.id.bytes, BUILD_ID_BYTES);
    uint32_t kind = intern(&finder->traits, traits, sizeof traits);
    if (kind == finder->latest_with_traits.count)
        vec_push(&finder->latest_with_traits, NONE);
    uint32_t *latest = &finder->latest_with_traits.items[kind];
    if (*latest != NONE && file_keys_may_agree(&identities->files.items[*latest].origin.key, key)) {
        merge(&identities->files.items[*latest].origin, &file.origin);
        return *latest;
    }
    file.next_at_path = finder->first_at_path.items[path];
    *latest = finder->first_at_path.items[path] = vec_next_index(&identities->files);
    vec_push(&identities->files, file);
    return *latest;
}

/* A memfd is a JIT's, unless a build id or the file itself shows a binary. */
static bool holds_binary(const IdentityFinder *finder, const Identity *file)
{
    AUTO_FREE char *name = path_without_deleted_mark(file->path), *copy = search_rooted(finder->search, name);
    if (file->id.size || is_regular_file(copy))
        return true;
    ElfFile *binary = locate_by_key(finder->search, &file->origin, file->path);
    bool is_there = binary;
    elf_file_close(binary);
    return is_there;
}

static void settle_path(IdentityFinder *finder, uint32_t first)
{
    Identities *identities = finder->identities;
    const char *path = identities->files.items[first].path;
    if (*path != '/' || identities->files.items[first].is_generated)
        return;
    FilesAtPath files = {0};
    for (uint32_t i = first; i != NONE; i = identities->files.items[i].next_at_path)
        if (identities->files.items[i].origin.conflict != CONFLICT_OVERWRITTEN)
            vec_push(&files, &identities->files.items[i]);
    path_conflicts_settle(&files, listed_ids(identities, path), finder->search);
    vec_foreach (file, &files)
        if (starts_with(path, "/memfd:") && !holds_binary(finder, *file))
            (*file)->is_generated = (*file)->origin.is_memfd = true;
    vec_free(&files);
}

Identities identities_find(const Recording *recording, const SearchOptions *search, Arena *arena)
{
    RecordingFacts facts = recording_facts_of(recording);
    facts.arena = arena;
    Identities identities = {.file_of_change = indices_new(recording->changes.count),
                             .facts = arena_copy(arena, &facts, sizeof facts)};
    IdentityFinder finder = {.recording = recording,
                             .search = search,
                             .identities = &identities,
                             .is_of_this_boot = recording_facts_is_of_this_boot(&facts, recording)};
    index_table(recording, &identities);
    find_heirs(&finder);
    for (size_t i = 0; i < recording->changes.count; i++) {
        const Change *change = &recording->changes.items[i];
        if (change->kind == CHANGE_MAP && !change->is_kernel && (!change->is_data || *change->name))
            identities.file_of_change[i] = count_file(&finder, change);
    }
    vec_foreach (first, &finder.first_at_path)
        settle_path(&finder, *first);
    map_free(&finder.heirs);
    map_free(&finder.offsets_within);
    interner_free(&finder.paths);
    interner_free(&finder.traits);
    vec_free(&finder.writings);
    vec_free(&finder.first_at_path);
    vec_free(&finder.latest_with_traits);
    return identities;
}

void identities_free(Identities *identities)
{
    vec_foreach (ids, &identities->table_ids)
        vec_free(ids);
    vec_free(&identities->table_ids);
    interner_free(&identities->table_paths);
    vec_free(&identities->files);
    free(identities->file_of_change);
}
