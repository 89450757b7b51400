#include "model/load/record/binary_keeper.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/load/record/growing_file.h"
#include "perfdata/records.h"
#include "symbols/kept_binaries.h"
#include "symbols/running_process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

/* A mapping of ours keeps a deleted file's contents, and needs no descriptor. */
typedef struct {
    ElfFile *file;
    const char *path, *place; /* as mapped, and for its copy */
    DsoOrigin origin;
} HeldBinary;

struct BinaryKeeper {
    const char *path;
    int writer_ended;
    const SearchOptions *search;
    pthread_t thread;
    Input input;
    Recording recording;
    RecordingFacts facts;
    Interner places, paths;
    VEC(HeldBinary) held;
    Warnings warnings, of_recording;
};

static ElfFile *open_if_mapped(const char *path, const Change *mapping)
{
    ElfFile *file = elf_file_open(path);
    if (file && (mapping->build_id ? build_id_equal(mapping->build_id, &file->build_id)
                                   : likeness_is_enough(elf_file_likeness(file, &mapping->key))))
        return file;
    elf_file_close(file);
    return NULL;
}

static void hold(BinaryKeeper *keeper, const Change *mapping)
{
    if (mapping->is_kernel || mapping->is_data || *mapping->name != '/' || !(mapping->build_id || mapping->key.inode) ||
        keeper->held.count >= LIMIT_HELD_BINARIES)
        return;
    AUTO_FREE char *place = kept_binary_path(keeper->search, mapping->build_id, &mapping->key, mapping->name),
                   *root = xprintf("/proc/%d/root", mapping->pid), *rooted = path_below(root, mapping->name);
    if (intern_find(&keeper->places, place, strlen(place)) != NONE)
        return;
    DsoOrigin origin = {&keeper->facts, .key = mapping->key, .survivor = {mapping->pid, mapping->start}};
    ElfFile *file = open_if_mapped(mapping->name, mapping);
    file = file ? file : open_if_mapped(rooted, mapping);
    file = file ? file : running_process_open_binary(&origin, mapping->name);
    if (file && (!mapping->build_id || build_id_equal(mapping->build_id, &file->build_id)))
        vec_push(&keeper->held, (HeldBinary){file, intern_string(&keeper->paths, mapping->name),
                                             intern_string(&keeper->places, place), origin});
    else
        elf_file_close(file);
}

static bool take_records(void *context, int fd, const Buffer *block)
{
    BinaryKeeper *keeper = context;
    Recording *recording = &keeper->recording;
    Error error;
    struct stat status;
    if (!recording->input) {
        keeper->input = (Input){.fd = fd, .size = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0};
        if (!recording_open(recording, &keeper->input, &keeper->of_recording, &error))
            return false;
    }
    Cursor bytes = cursor_over(block->items, block->count, recording->big_endian);
    for (Record record; record_take(&bytes, &record); recording->changes.count = 0)
        if (record.type == RECORD_MMAP2 && record_apply(recording, &record, 0, &error) && recording->changes.count)
            hold(keeper, recording->changes.items);
    arena_free(&recording->arena);
    return true;
}

static bool can_still_be_found(const HeldBinary *held)
{
    ElfFile *file = elf_file_open(held->path);
    bool is_there = file && file_keys_may_agree(&file->mapping->facts.key, &held->file->mapping->facts.key);
    elf_file_close(file);
    return is_there;
}

static void copy_what_is_gone(BinaryKeeper *keeper)
{
    uint64_t room = LIMIT_KEPT_BINARIES;
    vec_foreach (held, &keeper->held) {
        if (can_still_be_found(held) || (held->file->build_id.size && !elf_file_is_unchanged(held->file)))
            continue;
        /* Else attaching to a container, or to all of a machine, would copy each of its programs. */
        ElfFile *in_process = running_process_open_binary(&held->origin, held->path);
        bool is_needed = !in_process;
        elf_file_close(in_process);
        errno = EFBIG;
        if (is_needed && held->file->size <= room && kept_binary_store(held->place, held->file))
            room -= held->file->size;
        else if (is_needed)
            warnings_add(&keeper->warnings, "%s is gone, and no copy of it could be kept: %s", held->path,
                         strerror(errno));
    }
}

static void *keep_binaries(void *argument)
{
    BinaryKeeper *keeper = argument;
    growing_file_follow(keeper->path, keeper->writer_ended, take_records, keeper);
    copy_what_is_gone(keeper);
    return NULL;
}

BinaryKeeper *binary_keeper_start(const char *path, int writer_ended, const SearchOptions *search)
{
    BinaryKeeper *keeper = xmemdup(&(BinaryKeeper){path, writer_ended, .search = search}, sizeof *keeper);
    sigset_t blocked, usual;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); /* which a binary that shrinks causes */
    pthread_sigmask(SIG_SETMASK, &blocked, &usual);
    int problem = pthread_create(&keeper->thread, NULL, keep_binaries, keeper);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!problem)
        return keeper;
    free(keeper);
    return NULL;
}

void binary_keeper_finish(BinaryKeeper *keeper, Warnings *warnings)
{
    if (!keeper)
        return;
    pthread_join(keeper->thread, NULL);
    vec_foreach (warning, &keeper->warnings)
        warnings_add(warnings, "%s", *warning);
    vec_foreach (held, &keeper->held)
        elf_file_close(held->file);
    vec_free(&keeper->held);
    if (keeper->recording.input)
        recording_free(&keeper->recording);
    interner_free(&keeper->places);
    interner_free(&keeper->paths);
    warnings_free(&keeper->warnings);
    warnings_free(&keeper->of_recording);
    free(keeper);
}
