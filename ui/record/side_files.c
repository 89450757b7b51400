#include "ui/record/side_files.h"

#include "base/memory.h"
#include "model/load/record/runtime_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

static const char *const suffixes[SIDE_FILES] = {[SIDE_LOG] = ".log", [SIDE_RUNTIMES] = RUNTIME_FOLDER_SUFFIX};

char *side_file_path(const char *recording, SideFile side)
{
    return xprintf("%s%s", recording, suffixes[side]);
}

/* They get the same time of modification, which any file system keeps. The kernel dates files by a coarse clock, so
 * the time is moved off its ticks, where another file could have it by chance. */
void side_files_tie(const char *recording, const bool is_made[SIDE_FILES])
{
    struct stat status;
    if (stat(recording, &status) != 0)
        return;
    const struct timespec times[] = {{0, UTIME_OMIT}, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec ^ 1}};
    utimensat(AT_FDCWD, recording, times, 0);
    for (SideFile side = 0; side < SIDE_FILES; side++) {
        AUTO_FREE char *path = side_file_path(recording, side);
        if (is_made[side])
            utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
    }
}

bool side_file_is_tied(const char *recording, SideFile side)
{
    AUTO_FREE char *path = side_file_path(recording, side);
    struct stat own, other;
    return stat(recording, &own) == 0 && lstat(path, &other) == 0 && own.st_mtim.tv_sec == other.st_mtim.tv_sec &&
           own.st_mtim.tv_nsec == other.st_mtim.tv_nsec;
}

bool side_file_belongs(const char *recording, SideFile side)
{
    return side_file_is_tied(recording, side) || (side == SIDE_RUNTIMES && runtime_folder_find(recording).path);
}
