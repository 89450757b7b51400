/* One run of perf, from choosing its command line to saying how it ended. */
#pragma once

#include "model/load/record/binary_keeper.h"
#include "ui/record/guardian.h"
#include "ui/record/probes/span_setup.h"

#include <pthread.h>

typedef struct {
    const RecordOptions *options;
    const char *name; /* of the file, or NULL for none */
    Host host;
    const SearchOptions *search;
    bool is_watched, has_started;
    Warnings notes; /* of what is not recorded */
    Buffer preamble;
    DataFile file;
    char *runtime_folder; /* or NULL */
    Error why_no_perf;    /* empty unless JFR records alone */
    Transcript *transcript;
    Guardian guardian;
    BlockedStacks blocked_stacks;
    SpanSetup spans;
    BinaryKeeper *keeper;
    Warnings lost_binaries;

    int stream;       /* where the browser reads the records */
    int relayed;      /* the other end, if we write them there */
    int perfs_stream; /* where we then read them, if there is no file */
    pthread_t relay_thread;

    bool has_ended, has_failed;
    Outcome outcome;
    int status;
    Error ending; /* one line; may be empty */
} Recorder;

/* Prints perf's command line, and starts it. Returns an exit status. Call recorder_free even if this fails. */
int recorder_start(Recorder *recorder, const RecordOptions *options, const SearchOptions *search, const char *name,
                   bool is_watched, Error *error);

/* Asks perf to finish, and closes the stream. */
void recorder_stop_watching(Recorder *recorder);

/* Waits for perf to end, and sets the last group of members. It may be called again. */
void recorder_await(Recorder *recorder);

/* Prints the command's output, if that was kept off the screen, and what was written. */
void recorder_report(const Recorder *recorder);
void recorder_free(Recorder *recorder);
