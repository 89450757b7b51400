/* A file that is opened once and then read through memory. No descriptor is kept, so any number can be mapped.
 *
 * Replacing or deleting the file leaves the bytes as they were. Overwriting it in place changes them. */
#pragma once

#include "base/file_key.h"

#include <sys/stat.h>

typedef struct {
    uint8_t *bytes; /* private and writable */
    size_t size;
    uint64_t offset;    /* of the bytes in the file */
    struct stat status; /* when it was mapped */
    FileFacts facts;
} MappedFile;

/* Maps all from `offset`, a multiple of the page size, to the end. NULL with errno set; ENODATA if that is nothing. */
MappedFile *mapped_file_new(int fd, uint64_t offset);
void mapped_file_free(MappedFile *file);

typedef enum {
    FILE_UNTOUCHED,
    FILE_WRITTEN,
    FILE_IN_DOUBT, /* moved, replaced or deleted, or its attributes were set: only the bytes can tell */
} MappedFileState;

MappedFileState mapped_file_fate(const MappedFile *file, const char *path);
