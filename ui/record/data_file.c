#include "ui/record/data_file.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/file_kind.h"
#include "ui/output_files.h"
#include "ui/record/causes.h"
#include "ui/record/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { SOME_ROOM = 128 << 10 };

/* The errno of appending that much, or 0. The file keeps its size. */
static int try_appending(const char *path, size_t size)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return errno;
    AUTO_FREE char *zeros = xcalloc(size + 1, 1);
    off_t end = lseek(fd, 0, SEEK_END);
    int problem = (size ? file_write_all(fd, zeros, size) : write(fd, zeros, 0) == 0) ? 0 : errno;
    if (size && ftruncate(fd, end) != 0 && !problem)
        problem = errno;
    close(fd);
    return problem;
}

bool data_file_check(DataFile *file, const char *name, Error *error)
{
    struct stat status;
    if (text_equal(name, "-"))
        return !isatty(STDOUT_FILENO) || fail(error, "will not write binary data to a terminal; give -o FILE");
    if (stat(name, &status) == 0 && !S_ISREG(status.st_mode)) {
        int problem = S_ISCHR(status.st_mode) ? try_appending(name, 0) : S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return !problem || fail_to_write(name, problem, error);
    }
    AUTO_FREE char *real = lstat(name, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(name, NULL) : NULL;
    file->path = xstrdup(real ? real : name);
    file->old = xprintf("%s.old", file->path);
    AUTO_FREE char *directory = path_directory(file->path);
    return access(directory, W_OK | X_OK) == 0 || fail_to_write(name, errno, error);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static void put_back(const DataFile *file)
{
    for (size_t i = file->renamings.count; i--;)
        output_move_to_free_name(file->renamings.items[i].to, file->renamings.items[i].from);
}

/* To `name`, or a numbered one if that is taken. */
static bool move(DataFile *file, const char *from, const char *name, RenamingFate fate, Error *error)
{
    if (!output_may_replace(from, OUTPUT_RECORDING, error))
        return false;
    unsigned number = output_move_to_free_name(from, name);
    if (!number)
        return fail(error, "cannot keep %s as %s: %s; give another place with -o", from, name, strerror(errno));
    vec_push(&file->renamings, (Renaming){xstrdup(from), output_numbered_name(name, number), fate});
    return true;
}

/* A file that has the name of a side file or of the previous recording, and is none. No later run removes it. */
static bool move_out_of_the_way(DataFile *file, const char *path, Warnings *notes, Error *error)
{
    if (!exists(path))
        return true;
    AUTO_FREE char *name = xprintf("%s.old", path);
    if (!move(file, path, name, KEPT, error))
        return false;
    warnings_add(notes, "%s was in the way, and is now %s", path, vec_last(&file->renamings).to);
    return true;
}

static bool move_with_side_files(DataFile *file, const char *from, const char *to, bool is_displaced, Warnings *notes,
                                 Error *error)
{
    for (SideFile side = 0; side < SIDE_FILES; side++) {
        AUTO_FREE char *side_from = side_file_path(from, side), *side_to = side_file_path(to, side);
        const RenamingFate fate = !is_displaced ? KEPT : side == SIDE_RUNTIMES ? DISPLACED_FOLDER : DISPLACED_FILE;
        if (!(is_displaced ? side_file_is_tied(from, side) : side_file_belongs(from, side)))
            continue;
        if (!(is_displaced || move_out_of_the_way(file, side_to, notes, error)) ||
            !move(file, side_from, side_to, fate, error))
            return false;
    }
    return move(file, from, to, is_displaced ? DISPLACED_FILE : KEPT, error);
}

/* One that is too damaged to be recognised still has the name that perf gives it. */
static bool is_previous_recording(const char *path)
{
    const FileKind kind = file_kind(path);
    return kind == KIND_RECORDING || (kind == KIND_OTHER && ends_with(path, ".data.old"));
}

static bool keep_older(DataFile *file, Warnings *notes, Error *error)
{
    struct stat status;
    if (stat(file->path, &status) != 0 || (file->was_empty = !status.st_size))
        return true;
    if (!is_previous_recording(file->old) && !move_out_of_the_way(file, file->old, notes, error))
        return false;
    AUTO_FREE char *displaced = xprintf("%s.%d", file->old, getpid());
    return file->has_old =
               (!exists(file->old) || move_with_side_files(file, file->old, displaced, true, notes, error)) &&
               move_with_side_files(file, file->path, file->old, false, notes, error);
}

/* The recording matters more than a side file. */
static void free_side_names(DataFile *file, Warnings *notes)
{
    for (SideFile side = 0; side < SIDE_FILES; side++) {
        AUTO_FREE char *path = side_file_path(file->path, side);
        if (file->wants_side[side] && !(file->wants_side[side] = move_out_of_the_way(file, path, notes, &(Error){0})))
            warnings_add(notes, "%s is not written: a file of that name is in use, or cannot be moved", path);
    }
}

bool data_file_make_room(DataFile *file, Warnings *notes, Error *error)
{
    if (!file->path)
        return true;
    AUTO_FREE char *folder = path_directory(file->path);
    int lock = output_lock_folder(folder);
    bool good = output_may_replace(file->path, OUTPUT_RECORDING, error) && keep_older(file, notes, error) &&
                ((file->reservation = output_reserve(file->path)) >= 0 || fail_to_write(file->path, errno, error));
    if (good)
        free_side_names(file, notes);
    else
        put_back(file);
    close_once(&lock);
    return good;
}

int data_file_create_side(DataFile *file, SideFile side)
{
    if (!file->path || !file->wants_side[side])
        return -1;
    AUTO_FREE char *path = side_file_path(file->path, side);
    int fd = output_create(path);
    file->wants_side[side] = false;
    file->has_side[side] = fd >= 0;
    return fd;
}

bool data_file_fills_disk(DataFile *file)
{
    struct stat status;
    struct statvfs disk;
    if (!file->path || stat(file->path, &status) != 0 || statvfs(file->path, &disk) != 0 || !disk.f_blocks)
        return false;
    uint64_t size = (uint64_t)status.st_size, room = (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
    file->largest_growth = MAX(file->largest_growth, size - MIN(size, file->size));
    file->size = size;
    return room < 3 * file->largest_growth + SOME_ROOM;
}

static void keep_new(const DataFile *file, FileOutcome *outcome)
{
    outcome->fate = FILE_WHOLE;
    snprintf(outcome->path, PATH_MAX, "%s", file->path);
    for (SideFile side = 0; side < SIDE_FILES; side++) {
        AUTO_FREE char *path = side_file_path(file->path, side);
        snprintf(outcome->side_paths[side], PATH_MAX, "%s", file->has_side[side] ? path : "");
    }
    side_files_tie(file->path, file->has_side);
    vec_foreach (renaming, &file->renamings) {
        if (renaming->fate == DISPLACED_FILE)
            output_remove(renaming->to);
        else if (renaming->fate == DISPLACED_FOLDER)
            output_remove_folder(renaming->to);
    }
}

static void keep_as(const char *from, const char *name, char kept[PATH_MAX])
{
    unsigned number = output_move_to_free_name(from, name);
    AUTO_FREE char *path = output_numbered_name(number ? name : from, MAX(number, 1));
    snprintf(kept, PATH_MAX, "%s", path);
}

static void restore_older(const DataFile *file, FileOutcome *outcome)
{
    AUTO_FREE char *partial = xprintf("%s.partial", file->path), *folder = path_directory(file->path);
    int lock = output_lock_folder(folder);
    outcome->fate = outcome->tally.samples ? FILE_PARTIAL : FILE_ABSENT;
    if (outcome->fate == FILE_PARTIAL)
        keep_as(file->path, partial, outcome->path);
    else if (outcome->size || !file->was_empty)
        output_remove(file->path);
    for (SideFile side = 0; side < SIDE_FILES; side++) {
        AUTO_FREE char *from = side_file_path(file->path, side),
                       *name = side_file_path(*outcome->path ? outcome->path : partial, side);
        if (file->has_side[side])
            keep_as(from, name, outcome->side_paths[side]);
    }
    put_back(file);
    close_once(&lock);
}

/* perf's status may be the command's, so the file tells whether perf has failed. */
FileOutcome data_file_settle(const DataFile *file, int status, bool filled_disk)
{
    FileOutcome outcome = {.fate = FILE_WHOLE};
    struct stat about;
    if (!file->path)
        return outcome;
    if (stat(file->path, &about) == 0) {
        outcome.size = (uint64_t)about.st_size;
        outcome.tally = recording_tally(file->path);
        outcome.write_problem = filled_disk                 ? ENOSPC
                                : outcome.tally.is_finished ? 0
                                                            : try_appending(file->path, SOME_ROOM);
    }
    if (outcome.size && !outcome.write_problem && (outcome.tally.is_finished || !status))
        keep_new(file, &outcome);
    else
        restore_older(file, &outcome);
    return outcome;
}

void data_file_free(DataFile *file)
{
    vec_foreach (renaming, &file->renamings) {
        free(renaming->from);
        free(renaming->to);
    }
    vec_free(&file->renamings);
    free(file->path);
    free(file->old);
}
