/* A reader knows one input format by its content, and feeds the builder from it. Each has a folder here, and a row in
 * the table of model/load/readers.c. */
#pragma once

#include "base/input_file.h"
#include "base/search_options.h"
#include "model/code/binaries.h"
#include "model/profile/builder.h"
#include "readers/unnamed_code.h"

/* So much of its start tells a file's format. */
enum { FILE_START_BYTES = 1 << 20 };

/* Already unpacked. It is all of the file if it is shorter than FILE_START_BYTES. A zero byte follows it. */
typedef struct {
    const char *bytes;
    size_t size;
} FileStart;

typedef struct ReadJob {
    const Input *input; /* unpacked, and a file even if it came through a pipe */
    uint64_t end;       /* of the input; a reader lowers it if another recording or archive may follow its own */
    Profile *draft;     /* its `has` says what the command needs */
    const SearchOptions *search;
    Progress *progress; /* begun for the input's size. Once it is cancelled, keep what has been read and return true */
    const char *event;  /* that will be shown, or NULL */
    const char *span_event; /* whose samples are the spans, or NULL */
    bool shows_one_event;   /* of the others, only their numbers of samples will be read */
    size_t workers;
    Binaries *binaries;                /* takes the files whose machine code may be read later */
    const struct LoadOptions *options; /* the rest, for recordings */
    /* Makes locations of addresses, with the binaries that it finds. It must be the first to feed the builder. */
    void (*resolve)(const struct ReadJob *job, UnnamedCode *code);
} ReadJob;

typedef struct {
    const char *name; /* of the format, for messages and for Run.format: "JFR" */
    /* Whether cgbrowse may have written it, so that a command that is run again may replace it. NULL for never. */
    bool (*may_be_ours)(FileStart start);
    bool (*recognizes)(FileStart start);
    /* False if nothing can be used. Of a file that is cut off, it keeps what is whole and adds a warning. */
    bool (*read)(ReadJob *job, Error *error);
} Reader;
