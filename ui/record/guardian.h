/* A small process between us and perf. It wakes perf, keeps the command's output and watches the disk, whatever the
 * browser is doing. However we end, it stops perf and all that the command has started, and settles the file. */
#pragma once

#include "ui/record/blocked_stacks.h"
#include "ui/record/data_file.h"
#include "ui/record/probes/uprobes.h"
#include "ui/record/runtimes/runtime_watch.h"
#include "ui/record/spawn.h"
#include "ui/record/transcript.h"

typedef struct {
    RecordPlan *plan;
    const char *output; /* for perf's -o */
    DataFile *file;
    const char *runtime_folder; /* or NULL; without a file it is a temporary one, which exists */
    BlockedStacks *blocked_stacks;
    const UprobeGroup *probes;
    Transcript *transcript; /* or NULL, which leaves perf and the command our terminal and files */
    int stream[2];          /* the pipe that perf writes its records to, or -1 */
    bool keeps_output;      /* perf writes them to our own standard output */
    int control[2];         /* the pipe that perf reads pings from, or -1 */
    bool runs_command;
    double duration; /* of the command, or 0 */
} PerfLaunch;

typedef enum { STOP_NONE, STOP_ASKED, STOP_IN_TIME, STOP_FOR_DISK } StopReason;

typedef struct {
    int status; /* perf's, as from waitpid */
    StopReason stop;
    FileOutcome file;
    RuntimeOutcome runtimes;
    bool cannot_attach;     /* every start has failed */
    bool missed_thread;     /* the last of them, for all that perf has said */
    bool has_log;           /* with all that the transcript got */
    size_t leftovers;       /* processes of the command that outlived perf, and were ended */
    size_t blocked_threads; /* whose stacks were read from /proc */
} Outcome;

typedef struct {
    pid_t pid;
    int line; /* after the start, can be read once perf has ended and the file is settled */
} Guardian;

/* Call it before any thread is started. */
bool guardian_start(Guardian *guardian, PerfLaunch *launch, Error *error);

/* Does not wait, and may be called from a signal handler. */
void guardian_stop(const Guardian *guardian);

/* Call it once, before anything of perf's is read. With -p it waits until perf records or has given up. Returns how
 * many running threads had to be left out. */
size_t guardian_await_start(const Guardian *guardian);

/* Waits for perf's end. False if the guardian was killed. */
bool guardian_await(Guardian *guardian, Outcome *outcome);
