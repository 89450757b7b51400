#include "ui/record/runtimes/kept_files.h"

#include "base/file.h"
#include "ui/output_files.h"
#include "ui/record/spawn.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* In new memory, or NULL if there can be no folder. */
static char *path_of(KeptFiles *kept, const char *name)
{
    pthread_mutex_lock(&kept->lock);
    bool exists = kept->exists = kept->exists || output_create_folder(kept->path);
    pthread_mutex_unlock(&kept->lock);
    return exists ? path_join(kept->path, name) : NULL;
}

bool append_file(int to, int from)
{
    char block[1 << 16];
    ssize_t count;
    for (uint64_t at = 0; (count = file_read_at(from, block, sizeof block, at)) > 0; at += (uint64_t)count)
        if (!file_write_all(to, block, (size_t)count))
            return false;
    return count == 0;
}

/* The browser may read it at any moment. */
bool kept_files_copy(KeptFiles *kept, int fd, const char *name)
{
    AUTO_FREE char *path = path_of(kept, name), *fresh = path ? xprintf("%s.new", path) : NULL;
    int copy = path ? output_create(fresh) : -1;
    bool good = copy >= 0 && append_file(copy, fd) && output_move_over(fresh, path);
    if (!good && copy >= 0)
        output_remove(fresh);
    close_once(&copy);
    return good;
}

bool kept_files_link(KeptFiles *kept, int fd, const char *name)
{
    AUTO_FREE char *path = path_of(kept, name), *target = xprintf("/proc/%d/fd/%d", getpid(), fd);
    if (path)
        output_remove(path);
    return path && output_create_link(path, target);
}

int kept_files_open(KeptFiles *kept, const char *name)
{
    AUTO_FREE char *path = path_of(kept, name);
    return path ? output_create(path) : -1;
}

void kept_files_touch(KeptFiles *kept, const char *name)
{
    int fd = kept_files_open(kept, name);
    close_once(&fd);
}

void kept_files_add_line(KeptFiles *kept, const char *name, const char *format, ...)
{
    char line[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    kept_files_touch(kept, name);
    AUTO_FREE char *path = path_of(kept, name);
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (fd >= 0)
        dprintf(fd, "%s\n", line);
    close_once(&fd);
}
