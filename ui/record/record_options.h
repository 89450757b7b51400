/* What `record` and `top` were asked to record. Zero leaves the choice to us. */
#pragma once

#include "base/vec.h"

typedef struct {
    StringVec command, events;
    const char *pids; /* with commas between them */
    const char *call_graph;
    const char *spans; /* the value of --spans */
    uint32_t frequency;
    double duration;
    bool all_cpus, waits, uses_ptrace;
    bool no_setup;
    const struct Transcript *transcript; /* of the command, while the browser has the terminal */
} RecordOptions;

static inline bool record_attaches(const RecordOptions *options)
{
    return options->pids || options->all_cpus;
}

static inline bool record_options_are_given(const RecordOptions *options)
{
    return record_attaches(options) || options->events.count || options->call_graph || options->frequency ||
           options->duration > 0 || options->no_setup || options->waits || options->uses_ptrace;
}

bool is_pid_list(const char *text);

/* Appends those of such a list, which may be NULL. */
void pid_list_parse(const char *text, IndexVec *pids);

/* Whether a value of --call-graph is one of perf record's, and not of perf report's. */
bool is_recording_mode(const char *text);
