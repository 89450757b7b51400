#include "ui/output_files.h"

#include "base/file.h"
#include "base/files_read.h"
#include "model/load/file_kind.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { PRIVATE = S_IRUSR | S_IWUSR, MOST_NUMBERS = 100000 };

void output_spare(const char *path)
{
    int fd = path ? file_open_regular(path) : -1;
    if (fd >= 0)
        close(fd);
}

static bool is_reserved(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct flock lock = {.l_type = F_RDLCK};
    bool is_locked = fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (fd >= 0)
        close(fd);
    return is_locked;
}

/* An archive may replace an archive, and text may replace text, as a command that is run again does. */
static const char *what_would_be_lost(const char *path, OutputKind kind)
{
    FileKind found = file_kind(path);
    if (kind == OUTPUT_RECORDING) /* which programs and libraries will run is not known yet */
        return found == KIND_ELF ? "a program or library" : NULL;
    switch (found) {
    case KIND_RECORDING:
        return "a recording";
    case KIND_UNREADABLE:
        return "a file that cannot be read, and so may be a recording";
    case KIND_ARCHIVE:
        return kind == OUTPUT_ARCHIVE ? NULL : "an archive";
    case KIND_OTHER_PROFILE:
        return "another profiler's recording";
    case KIND_EXPORT:
        return kind == OUTPUT_ARCHIVE ? "recorded stacks" : NULL;
    default:
        return NULL;
    }
}

bool output_may_replace(const char *path, OutputKind kind, Error *error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (exists && files_read_include(&status))
        return fail(error, "%s: will not overwrite the input: this command reads that file", path);
    if (exists && is_reserved(path))
        return fail(error, "%s is being written by another `cgbrowse record`; give another name with -o", path);
    const char *loss = what_would_be_lost(path, kind);
    return !loss ||
           fail(error, "%s: will not overwrite %s; -o names the output, so give another name or remove the file", path,
                loss);
}

char *output_numbered_name(const char *name, unsigned number)
{
    return number == 1 ? xstrdup(name) : xprintf("%s.%u", name, number);
}

static bool link_nameless(const NewFile *file, const char *path)
{
    AUTO_FREE char *nameless = xprintf("/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Opens the file under that name if it is not open yet. */
static bool give_temporary_name(NewFile *file, const char *path)
{
    AUTO_FREE char *folder = path_directory(path);
    for (unsigned number = 1; number < MOST_NUMBERS; number++) {
        AUTO_FREE char *name = xprintf("%s/cgbrowse.%d.%u.tmp", folder, getpid(), number);
        if (file->fd >= 0 ? link_nameless(file, name)
                          : (file->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode)) >= 0) {
            file->temporary = xstrdup(name);
            return true;
        }
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* A file without a name leaves nothing behind if we are killed. Where that cannot be had, a named one serves. */
bool new_file_open(NewFile *file, const char *path, OutputKind kind)
{
    struct stat status;
    AUTO_FREE char *folder = path_directory(path);
    *file = (NewFile){-1, kind, DEFFILEMODE, NULL};
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        file->mode = status.st_mode & ACCESSPERMS;
    if (is_directory("/proc/self/fd"))
        file->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, file->mode);
    if ((file->fd < 0 && !give_temporary_name(file, path)) || fstat(file->fd, &status) != 0)
        return false;
    file->mode = status.st_mode & ACCESSPERMS;
    if (kind != OUTPUT_SUMMARY)
        fchmod(file->fd, file->mode & S_IRWXU); /* until all that goes into it has been read */
    return true;
}

static bool complete(const NewFile *file, const char *path)
{
    struct stat status;
    AUTO_FREE char *folder = path_directory(path);
    if (file->kind != OUTPUT_SUMMARY && fstat(file->fd, &status) == 0)
        fchmod(file->fd, file->mode & (S_IRWXU | files_read_shared_mode(folder, status.st_gid)));
    return fsync(file->fd) == 0;
}

static void forget_temporary(NewFile *file)
{
    free(file->temporary);
    file->temporary = NULL;
}

bool new_file_add(NewFile *file, const char *path)
{
    if (!complete(file, path) || !(file->temporary ? output_move(file->temporary, path) : link_nameless(file, path)))
        return false;
    forget_temporary(file);
    return true;
}

bool new_file_replace(NewFile *file, const char *path, Error *error)
{
    if (new_file_add(file, path))
        return true;
    bool is_taken = errno == EEXIST;
    if (is_taken && !output_may_replace(path, file->kind, error))
        return false;
    if (!is_taken || (!file->temporary && !give_temporary_name(file, path)) || rename(file->temporary, path) != 0)
        return fail(error, "cannot write %s: %s", path, strerror(errno));
    forget_temporary(file);
    return true;
}

void new_file_close(NewFile *file)
{
    if (file->temporary)
        output_remove(file->temporary);
    forget_temporary(file);
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

int output_create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);
}

bool output_create_folder(const char *path)
{
    return mkdir(path, S_IRWXU) == 0;
}

char *output_create_temporary_folder(const char *parent)
{
    AUTO_FREE char *path = path_join(parent, "cgbrowse-XXXXXX");
    return mkdtemp(path) ? xstrdup(path) : NULL;
}

bool output_create_link(const char *path, const char *target)
{
    return symlink(target, path) == 0;
}

int output_reserve(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, PRIVATE);
    if (fd < 0)
        return -1;
    /* A file system without locks is no reason not to record. */
    bool is_taken = fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 && errno == EAGAIN;
    if (!is_taken && lseek(fd, 0, SEEK_END) == 0)
        return fd;
    close(fd);
    errno = EEXIST;
    return -1;
}

int output_lock_folder(const char *folder)
{
    enum { TRIES = 200, PAUSE_MICROSECONDS = 5000 };
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int try = 0; fd >= 0 && try < TRIES && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; try++)
        usleep(PAUSE_MICROSECONDS);
    return fd;
}

/* NFS cannot rename without replacing, and some file systems cannot link either. */
bool output_move(const char *from, const char *to)
{
    struct stat status;
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    if (link(from, to) == 0)
        return unlink(from) == 0;
    if (errno != EEXIST && lstat(to, &status) != 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

bool output_move_over(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

unsigned output_move_to_free_name(const char *from, const char *name)
{
    for (unsigned number = 1; number < MOST_NUMBERS; number++) {
        AUTO_FREE char *to = output_numbered_name(name, number);
        if (output_move(from, to))
            return number;
        if (errno != EEXIST)
            break;
    }
    return 0;
}

typedef void EntryRemover(int parent, const char *name);

static void remove_file_at(int parent, const char *name)
{
    unlinkat(parent, name, 0);
}

/* It follows no link, even if the folder's owner swaps one in meanwhile. */
static void remove_with_entries(int parent, const char *name, EntryRemover *remove_entry)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_entry(fd, entry->d_name);
    if (folder) {
        closedir(folder);
        unlinkat(parent, name, AT_REMOVEDIR);
    } else if (fd >= 0) {
        close(fd);
    }
}

static void remove_with_files(int parent, const char *name)
{
    remove_with_entries(parent, name, remove_file_at);
}

void output_remove(const char *path)
{
    unlink(path);
}

void output_remove_folder(const char *path)
{
    remove_with_entries(AT_FDCWD, path, remove_with_files);
}
