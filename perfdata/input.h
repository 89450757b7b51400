/* Turns what the user named into a file that can be read at any offset, and says what a wrong file is. */
#pragma once

#include "base/error.h"
#include "base/opened_input.h"
#include "base/progress.h"

#include <sys/types.h>

typedef struct {
    int fd;
    uint64_t size;
    uint64_t start;  /* of the recording that is read, where several were joined into one file */
    char *directory; /* set when the recording is a directory, whose `data` file is open */
    char *folder;    /* that the recording lies in, or NULL for standard input */
    uid_t owner;
} Input;

/* `path` may be "-", a pipe, a directory or a compressed file. Streams are copied to a nameless temporary file.
 * `opened` is NULL unless the path has been opened already. */
bool input_open(Input *input, const char *path, const OpenedInput *opened, Progress *progress, Warnings *warnings,
                Error *error);
void input_close(Input *input);

/* Explains why a file that does not start as a recording is none. Returns false. */
bool input_refuse(const Input *input, Error *error);
