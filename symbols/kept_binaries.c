#include "symbols/kept_binaries.h"

#include "base/file.h"
#include "symbols/search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

char *kept_binary_path(const SearchOptions *search, const BuildId *id, const FileKey *key, const char *mapped_path)
{
    AUTO_FREE char *cache = search_cache_directory(search), *name = path_without_deleted_mark(mapped_path);
    if (id && id->size) {
        BuildId recorded = build_id_as_recorded(id);
        return xprintf("%s/.cgbrowse/%s", cache, build_id_text(&recorded).text);
    }
    return xprintf("%s/.cgbrowse/%" PRIx64 "-%" PRIx64 "-%" PRIx32 "-%.100s", cache, key->device, key->inode,
                   key->generation, path_base(name));
}

bool kept_binary_store(const char *place, const ElfFile *file)
{
    AUTO_FREE char *folder = path_directory(place), *cache = path_directory(folder),
                   *temporary = path_join(folder, "new.XXXXXX");
    mkdir(cache, ACCESSPERMS);
    mkdir(folder, S_IRWXU);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    /* Its time tells which sources belong to it. */
    WallTime written = file->mapping->facts.written;
    const struct timespec times[] = {{0, UTIME_OMIT}, {written / SECOND, written % SECOND}};
    bool good = file_write_all(fd, file->bytes, file->size) && futimens(fd, times) == 0;
    good = close(fd) == 0 && good && rename(temporary, place) == 0;
    int problem = errno;
    if (!good)
        unlink(temporary);
    errno = problem;
    return good;
}

ElfFile *kept_binary_by_key(const SearchOptions *search, const DsoOrigin *origin, const char *mapped_path)
{
    const WallTime time_to_copy = 60 * SECOND;
    const RecordingFacts *recording = origin->recording;
    if (!origin->key.inode || !recording || origin->offset_within)
        return NULL;
    AUTO_FREE char *place = kept_binary_path(search, NULL, &origin->key, mapped_path);
    ElfFile *file = elf_file_open(place);
    /* Inodes are used again, so without a generation the copy must have been made as this recording ended. */
    WallTime copied = file ? file->mapping->facts.changed : 0;
    if (origin->key.generation || (copied > recording->ended - time_to_copy && copied > recording->began &&
                                   copied < recording->ended + time_to_copy))
        return file;
    elf_file_close(file);
    return NULL;
}
