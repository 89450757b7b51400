/* The binaries in which the probes of `record --spans` are looked for. */
#pragma once

#include "model/code/probes/sites.h"
#include "ui/record/record_options.h"

/* Each is held open, and its path goes through that descriptor. So a probe lands in the very file that was searched,
 * even if that is deleted, lies in a container or has a blank in its name. */
#define HELD_FILES "/proc/self/fd/"

typedef struct {
    ProbeBinaries binaries;
    IndexVec descriptors;
    Interner strings;
} ProbeTargets;

/* False with errno set. A file is listed once. */
bool probe_targets_add(ProbeTargets *targets, const char *path, const char *name);

/* What the processes of -p and their descendants have mapped, or else the command's programs and their libraries. */
void probe_targets_find(ProbeTargets *targets, const RecordOptions *options);
void probe_targets_free(ProbeTargets *targets);
