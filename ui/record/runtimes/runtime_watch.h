/* A thread of the guardian that finds the runtimes among the recorded processes, and gathers what names their code. */
#pragma once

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
    bool has_set_up_python;
    size_t jvms; /* that something was kept of */
} RuntimeOutcome;

typedef struct RuntimeWatch RuntimeWatch;

/* Returns when the JVMs of -p are being recorded. May return NULL. */
RuntimeWatch *runtime_watch_start(const RuntimeWatchOptions *options);

/* Call it when the command's processes have ended. It frees the watch, which may be NULL. Without perf, what JFR has
 * recorded goes to the file `recording`. */
RuntimeOutcome runtime_watch_finish(RuntimeWatch *watch, const char *recording);
