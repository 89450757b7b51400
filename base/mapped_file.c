#include "base/mapped_file.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

static void *map_privately(const MappedFile *file, int fd)
{
    void *bytes = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, (off_t)file->offset);
    return bytes == MAP_FAILED ? NULL : bytes;
}

MappedFile *mapped_file_new(int fd, uint64_t offset)
{
    MappedFile file = {.offset = offset};
    if (fstat(fd, &file.status) != 0)
        return NULL;
    if ((uint64_t)file.status.st_size <= offset) {
        errno = ENODATA;
        return NULL;
    }
    file.size = (size_t)((uint64_t)file.status.st_size - offset);
    file.facts = file_facts_of(fd, &file.status);
    file.bytes = map_privately(&file, fd);
    return file.bytes ? xmemdup(&file, sizeof file) : NULL;
}

void mapped_file_free(MappedFile *file)
{
    if (!file)
        return;
    munmap(file->bytes, file->size);
    for (size_t i = 0; i < MOST_SPARE_MAPPINGS; i++)
        if (file->spares[i])
            munmap(file->spares[i], file->size);
    free(file);
}

void mapped_file_add_spare(MappedFile *file, int fd)
{
    for (size_t i = 0; i < MOST_SPARE_MAPPINGS; i++) {
        if (!file->spares[i]) {
            file->spares[i] = map_privately(file, fd);
            return;
        }
    }
}

/* Since Linux 5.13 a private mapping of a file can be duplicated. Before that, each spare serves once. */
static void *take_spare(MappedFile *file)
{
    for (size_t i = 0; i < MOST_SPARE_MAPPINGS; i++) {
        void *spare = atomic_exchange(&file->spares[i], NULL);
        if (!spare)
            continue;
        void *twin = mremap(spare, file->size, file->size, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
        if (twin == MAP_FAILED)
            return spare;
        file->spares[i] = spare;
        return twin;
    }
    return NULL;
}

bool mapped_file_map_again(MappedFile *file, void *place)
{
    void *spare = take_spare(file);
    if (!spare)
        return memcpy(place, file->bytes, file->size);
    if (mremap(spare, file->size, file->size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED)
        return true;
    munmap(spare, file->size);
    return false;
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

FileFate mapped_file_fate(const MappedFile *file, const char *path)
{
    const struct stat *then = &file->status;
    struct stat now;
    if (stat(path, &now) != 0 || now.st_dev != then->st_dev || now.st_ino != then->st_ino)
        return FILE_IN_DOUBT;
    if (now.st_size != then->st_size || !is_same_time(now.st_mtim, then->st_mtim))
        return FILE_WRITTEN;
    return is_same_time(now.st_ctim, then->st_ctim) ? FILE_UNTOUCHED : FILE_IN_DOUBT;
}
