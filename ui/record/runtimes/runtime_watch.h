/* A thread of the guardian that finds the runtimes among the recorded processes, and gathers what names their code. */
#pragma once

#include "ui/record/runtimes/jvm_follower.h"
#include "ui/record/runtimes/setup.h"

typedef struct {
    const RecordOptions *options;
    const RuntimeSetup *setup;
    const char *folder; /* for what is gathered; NULL leaves the runtimes alone */
    bool is_temporary;  /* the folder exists, and serves only the browser, which cannot follow JFR */
    bool has_perf;
} RuntimeWatchOptions;

typedef struct {
    bool has_folder;
    JvmTally jvms;
    size_t pythons; /* that had stacks */
} RuntimeOutcome;

typedef struct RuntimeWatch RuntimeWatch;

/* Returns when the JVMs of -p are being recorded. May return NULL. */
RuntimeWatch *runtime_watch_start(const RuntimeWatchOptions *options);

/* Tells it which process is perf. The watch may be NULL. */
void runtime_watch_spare_perf(RuntimeWatch *watch, int32_t pid);

/* Call it when the command's processes have ended. It frees the watch, which may be NULL. Without perf, what JFR has
 * recorded goes to the file `recording`. */
RuntimeOutcome runtime_watch_finish(RuntimeWatch *watch, const char *recording);
