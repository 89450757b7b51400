/* Writes the folder that model/load/record/runtime_folder.h reads. It is made when the first file comes. Any thread may
 * call these. */
#pragma once

#include "base/error.h"

#include <pthread.h>

typedef struct {
    const char *path;
    bool exists; /* and is ours */
    pthread_mutex_t lock;
} KeptFiles;

/* Copies an open file there, in place of any of that name. */
bool kept_files_copy(KeptFiles *kept, int fd, const char *name);

/* Makes the name lead to an open file, for as long as this process holds it. */
bool kept_files_link(KeptFiles *kept, int fd, const char *name);

/* Makes a new file, and returns its descriptor or -1. */
int kept_files_open(KeptFiles *kept, const char *name);

/* Makes an empty file, unless there is one of that name. */
void kept_files_touch(KeptFiles *kept, const char *name);

/* Adds a line to a file. */
void kept_files_add_line(KeptFiles *kept, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Appends all of one file to another. */
bool append_file(int to, int from);
