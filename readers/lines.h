/* Reads text a line at a time, with any line ends and with or without a byte-order mark. */
#pragma once

#include "readers/reader.h"

typedef struct {
    int fd;
    FileStart memory; /* is read instead, if it has bytes */
    uint64_t offset;
    Progress *progress;
    bool is_preview; /* which is no progress */
    Buffer bytes;
    size_t whole;    /* how many of the bytes are whole lines */
    char *rest;      /* of those */
    bool is_plain;   /* none of those has a CR, a zero byte or a byte-order mark */
    uint64_t number; /* of the last line */
    size_t length;   /* of the last line */
    bool lacks_end;  /* the last line has none, so it may have been cut */
    const char *problem;
} Lines;

static inline Lines lines_of_input(const ReadJob *job)
{
    return (Lines){job->input->fd, .progress = job->progress};
}

static inline Lines lines_of_start(FileStart start)
{
    return (Lines){-1, .memory = start};
}

/* Without its line end, and free to be cut up until the next call. NULL at the end, when cancelled, or with a problem.
 */
char *lines_next(Lines *lines);

/* Frees them. Unless all was `good` and there was no problem, it puts the line's number into the error. */
bool lines_finish(Lines *lines, bool good, Error *error);
