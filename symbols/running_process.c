#include "symbols/running_process.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"

#include <inttypes.h>
#include <pthread.h>

/* Pids are used again, and other machines have them too. */
static bool find_survivor(const DsoOrigin *origin, LiveMapping *mapping)
{
    const RecordingFacts *recording = origin->recording;
    return recording && origin->survivor.pid > 0 &&
           process_find_mapping(origin->survivor.pid, origin->survivor.address, mapping) &&
           (!recording->ended || process_start_time(origin->survivor.pid) <= recording->ended + SECOND);
}

char *running_process_path(const DsoOrigin *origin, const char *path)
{
    LiveMapping mapping;
    AUTO_FREE char *root = xprintf("/proc/%d/root", origin->survivor.pid);
    return find_survivor(origin, &mapping) ? path_below(root, path) : NULL;
}

/* Only root may use map_files. Others can reach a memfd while the process keeps it open. */
static ElfFile *open_among_descriptors(int32_t pid, const LiveMapping *mapping, uint64_t offset)
{
    AUTO_FREE char *folder = xprintf("/proc/%d/fd", pid);
    DIR *listing = directory_open(folder);
    ElfFile *file = NULL;
    for (const struct dirent *entry; listing && !file && (entry = readdir(listing));) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_ino == mapping->key.inode)
            file = elf_file_open_if_same(path, offset, &mapping->key);
    }
    if (listing)
        closedir(listing);
    return file;
}

ElfFile *running_process_open_binary(const DsoOrigin *origin, const char *path)
{
    LiveMapping mapping;
    if (!find_survivor(origin, &mapping) || (origin->key.inode && !is_same_inode(origin->key.inode, mapping.key.inode)))
        return NULL;
    /* After a chroot, /proc gives the whole path and a recording only its end. */
    AUTO_FREE char *then = path_without_deleted_mark(path), *now = path_without_deleted_mark(mapping.path);
    if (!origin->key.inode && !ends_with(now, then))
        return NULL;
    int32_t pid = origin->survivor.pid;
    AUTO_FREE char *root = xprintf("/proc/%d/root", pid), *rooted = path_below(root, then),
                   *mapped = xprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping.start, mapping.end),
                   *program = xprintf("/proc/%d/exe", pid);
    const char *places[] = {rooted, mapped, program};
    ElfFile *file = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(places) && !file; i++)
        file = elf_file_open_if_same(places[i], origin->offset_within, &mapping.key);
    file = file ? file : open_among_descriptors(pid, &mapping, origin->offset_within);
    if (!file || elf_file_likeness(file, &origin->key) != LIKENESS_OTHER_INODE)
        return file;
    elf_file_close(file);
    return NULL;
}

void running_process_extend_search(DsoDescription *dso)
{
    static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;
    AUTO_FREE char *root = xprintf("/proc/%d/root", dso->origin.survivor.pid),
                   *debug = path_join(root, "usr/lib/debug");
    Arena *arena = dso->origin.recording->arena;
    pthread_mutex_lock(&arena_lock);
    Target *target = arena_copy(arena, dso->target, sizeof *target);
    SearchOptions *search = arena_copy(arena, target->search, sizeof *search);
    StringVec folders = {0};
    vec_append(&folders, search->debug_dirs.items, search->debug_dirs.count);
    vec_push(&folders, arena_strdup(arena, debug));
    vec_push(&folders, arena_strdup(arena, root));
    search->debug_dirs =
        (StringVec){arena_copy(arena, folders.items, folders.count * sizeof *folders.items), folders.count, 0};
    pthread_mutex_unlock(&arena_lock);
    vec_free(&folders);
    target->search = search;
    dso->target = target;
}

bool running_process_is_generator(const DsoOrigin *origin)
{
    LiveMapping mapping;
    return find_survivor(origin, &mapping) && mapping.start == origin->survivor.address &&
           text_equal(mapping.path, "[vdso]");
}
