/* Keeps the probes in each recorded process. The kernel plants a probe in the processes for which it was opened. But
 * tasks that have inherited the same events swap them at a switch, so one that exits may close another's, and that one
 * then loses its probes without a sign. A pin is the same event once more, not inherited and never enabled: it stays
 * with its process, and keeps that process's later children from swapping. */
#pragma once

#include "ui/record/probes/uprobes.h"
#include "ui/record/record_options.h"
#include "ui/record/runtimes/members.h"

typedef struct {
    int32_t pid;
    int fd;
} Pin;

typedef struct {
    const UprobeGroup *probes; /* NULL if none needs a pin */
    bool is_of_command;
    pid_t perf;
    Members members;
    VEC(Pin) pins;
    double next_look;
} ProbePins;

/* In the process that starts perf. */
void probe_pins_start(ProbePins *pins, const UprobeGroup *probes, const RecordOptions *options);

/* Pins the processes that are new. Returns how many seconds may pass until the next call. */
double probe_pins_watch(ProbePins *pins, pid_t perf);
void probe_pins_free(ProbePins *pins);
