/* The files that this process has read, so that no output replaces one or shows it to more people. Any thread may call
 * these. */
#pragma once

#include "base/memory.h"

#include <sys/stat.h>

/* For a descriptor that was just opened. A pipe counts as private. */
void files_read_add(int fd, const char *path);

/* For a stream. */
void files_read_add_private(void);

bool files_read_include(const struct stat *file);

/* Which of the bits for the group and for others a file of that group may have in that folder, without anyone getting
 * to read it who could not read all of these. */
mode_t files_read_shared_mode(const char *folder, gid_t group);
