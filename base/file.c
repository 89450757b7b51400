#include "base/file.h"

#include "base/files_read.h"
#include "base/mishaps.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, MAX((size_t)(slash - path), 1)) : xstrdup(".");
}

char *path_join(const char *directory, const char *name)
{
    if (!directory || !*directory)
        return xstrdup(name);
    int length = (int)strlen(directory);
    return xprintf("%.*s/%s", length - (directory[length - 1] == '/'), directory, name + (*name == '/'));
}

char *path_normalize(char *path)
{
    char *start = path + (*path == '/'), *out = start;
    size_t removable = 0;
    for (const char *part = start; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool up = length == 2 && part[0] == '.' && part[1] == '.';
        if (up && removable) {
            removable--;
            while (out > start && *--out != '/') {
            }
        } else if (length && !(length == 1 && *part == '.') && !(up && start > path)) {
            if (out > start)
                *out++ = '/';
            out = (char *)memmove(out, part, length) + length;
            removable += !up;
        }
        part += length;
    }
    *out = '\0';
    return path;
}

char *path_below(const char *root, const char *path)
{
    if (!root)
        return xstrdup(path);
    /* Only a path that climbs out is rewritten, since "x/.." need not be "." where x is a link. */
    AUTO_FREE char *relative = path_normalize(xstrdup(path + strspn(path, "/")));
    if (strcmp(relative, "..") != 0 && strncmp(relative, "../", 3) != 0)
        return path_join(root, path);
    AUTO_FREE char *absolute = path_normalize(path_join("/", relative));
    return path_join(root, absolute);
}

char *path_without_deleted_mark(const char *path)
{
    static const char mark[] = " (deleted)";
    return xstrndup(path, strlen(path) - (ends_with(path, mark) ? strlen(mark) : 0));
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_lacks_descriptors(int number)
{
    return number == EMFILE || number == ENFILE;
}

/* Other threads hold their descriptors only briefly, so it pays to wait, until that has once been in vain. */
static int open_patiently(const char *path, int flags)
{
    enum { TRIES = 250, PAUSE_MICROSECONDS = 2000 };
    static atomic_bool waited_in_vain;
    int fd = open(path, flags);
    for (int try = 0; fd < 0 && file_lacks_descriptors(errno) && try < TRIES && !waited_in_vain; try++) {
        usleep(PAUSE_MICROSECONDS);
        fd = open(path, flags);
    }
    if (fd < 0 && file_lacks_descriptors(errno)) {
        int problem = errno;
        if (!atomic_exchange(&waited_in_vain, true))
            mishap_note("too few file descriptors to open %s and perhaps more, so names, lines or callers may be "
                        "missing; raise `ulimit -n`",
                        path);
        errno = problem;
    }
    return fd;
}

DIR *directory_open(const char *path)
{
    int fd = is_directory(path) ? open_patiently(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY) : -1;
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !listing)
        close(fd);
    return listing;
}

/* Merely opening a device can have effects, so look first. O_NONBLOCK covers a FIFO swapped in meanwhile. */
int file_open_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
        return -1;
    }
    int fd = open_patiently(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0)
        files_read_add(fd, path);
    return fd;
}

const char *file_problem(int number)
{
    return number == EINVAL ? "not a regular file" : number == EFBIG ? "bigger than the limit" : strerror(number);
}

ssize_t file_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size && offset <= INT64_MAX - size) {
        ssize_t count = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        done += (size_t)MAX(count, 0);
    }
    return (ssize_t)done;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

bool file_read_whole(const char *path, uint64_t limit, Buffer *contents)
{
    enum { STEP = 1 << 16 };
    int fd = file_open_regular(path);
    if (fd < 0)
        return false;
    /* Files under /proc claim a size of 0, so the size is only a hint. */
    struct stat status = {0};
    int problem = fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit ? EFBIG : 0;
    if (!problem)
        vec_reserve(contents, (size_t)status.st_size + STEP);
    for (uint64_t total = 0; !problem;) {
        vec_reserve(contents, STEP);
        ssize_t count = read(fd, contents->items + contents->count, contents->capacity - contents->count);
        if (count == 0)
            break;
        if (count < 0) {
            problem = errno == EINTR ? 0 : errno;
            continue;
        }
        contents->count += (size_t)count;
        total += (size_t)count;
        problem = total > limit ? EFBIG : 0;
    }
    close(fd);
    errno = problem;
    return !problem;
}

int file_open_temporary(void)
{
    const char *directory = getenv("TMPDIR");
    AUTO_FREE char *path = path_join(directory && *directory ? directory : "/tmp", "cgbrowse-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static size_t page_size;

static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        abort();
}

void file_tolerate_shrinking(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
}
