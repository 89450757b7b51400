/* Where a command's result goes. A named file appears whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "ui/output_files.h"

typedef struct {
    Buffer text; /* append here, and call output_drain now and then */
    int fd;
    int problem;  /* the errno of the first failed write */
    char *path;   /* NULL for what is no regular file */
    NewFile file; /* only with a path */
} Output;

/* NULL or "-" is standard output. output_may_replace is asked now, and again at the end, when all has been read. */
bool output_open(Output *output, const char *path, OutputKind kind, Error *error);

/* Writes the text out once there is enough. False when writing has failed, so that the caller can stop. */
bool output_drain(Output *output);

/* Moves `text` to the end of the output, without a copy if it is long. False when writing has failed. */
bool output_write(Output *output, Buffer *text);

/* A reader that has left, as `head` does, is no failure. */
bool output_finish(Output *output, Error *error);
void output_abandon(Output *output);

/* Writes cgbrowse.N.EXTENSION, with the first number that is free. Returns that name in new memory, or NULL. */
char *output_save(const Buffer *bytes, const char *extension, OutputKind kind, Error *error);

/* Prints "cgbrowse: KIND TEXT" on standard error, made safe for a terminal. */
void tell_user(const char *kind, const char *text);
/* The first few. */
void tell_warnings(const Warnings *warnings);
