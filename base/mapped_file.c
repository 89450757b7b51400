#include "base/mapped_file.h"

#include <errno.h>
#include <sys/mman.h>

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
    file.bytes = mmap(NULL, file.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, (off_t)offset);
    return file.bytes != MAP_FAILED ? xmemdup(&file, sizeof file) : NULL;
}

void mapped_file_free(MappedFile *file)
{
    if (!file)
        return;
    munmap(file->bytes, file->size);
    free(file);
}

static bool is_same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

MappedFileState mapped_file_fate(const MappedFile *file, const char *path)
{
    const struct stat *then = &file->status;
    struct stat now;
    if (stat(path, &now) != 0 || now.st_dev != then->st_dev || now.st_ino != then->st_ino)
        return FILE_IN_DOUBT;
    if (now.st_size != then->st_size || !is_same_time(now.st_mtim, then->st_mtim))
        return FILE_WRITTEN;
    return is_same_time(now.st_ctim, then->st_ctim) ? FILE_UNTOUCHED : FILE_IN_DOUBT;
}
