/* An input as a file that can be read at any offset, whatever the user named. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int fd;
    uint64_t size;
    uint64_t start;  /* of the recording that is read, where several were joined into one file */
    char *directory; /* set when the recording is a directory, whose `data` file is open */
    char *folder;    /* that the recording lies in, or NULL for standard input */
    uid_t owner;
    bool is_cut; /* it was compressed, and could not be unpacked to its end */
} Input;
