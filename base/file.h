/* Paths and files. A path that comes from a recording may name anything, so only regular files are opened. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <dirent.h>
#include <sys/types.h>

const char *path_base(const char *path);

/* These return new strings. */
char *path_directory(const char *path);
char *path_join(const char *directory, const char *name); /* `name` goes below `directory` even if it is absolute */
char *path_below(const char *root, const char *path);     /* the same, and ".." stops at `root`, which may be NULL */
char *path_without_deleted_mark(const char *path);        /* the kernel adds " (deleted)" */

/* Drops ".", "x/.." and doubled slashes, in place and without asking the file system. */
char *path_normalize(char *path);

bool is_regular_file(const char *path);
bool is_directory(const char *path);

/* A read-only descriptor, or -1 with errno set: EISDIR or EINVAL for what is not a regular file. Running out of
 * descriptors is also noted as a mishap, as callers that try many paths would take it for "not found". */
int file_open_regular(const char *path);

/* The same for a listing, or NULL. */
DIR *directory_open(const char *path);

/* Whether that is what the error number says. */
bool file_lacks_descriptors(int number);

/* Like strerror, for the errors of file_open_regular and file_read_whole. */
const char *file_problem(int number);

/* Reads until `size` bytes or the end of the file. Returns how many, or -1. */
ssize_t file_read_at(int fd, void *data, size_t size, uint64_t offset);
bool file_write_all(int fd, const void *data, size_t size);

/* Appends a whole regular file. False with errno set; EFBIG if it is longer than `limit`. */
bool file_read_whole(const char *path, uint64_t limit, Buffer *contents);

/* A file without a name in $TMPDIR, or -1. */
int file_open_temporary(void);

/* From now on, pages of a mapped file that has shrunk read as zeros instead of raising SIGBUS. */
void file_tolerate_shrinking(void);
