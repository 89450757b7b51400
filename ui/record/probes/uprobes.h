/* One group of probes in the kernel's list, which everyone shares and which outlives whoever adds to it. So a process
 * of its own removes them, once we and all that we have forked are gone or done, however that comes about. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

typedef struct {
    char name[32];
    char *list;        /* the path of uprobe_events */
    WordVec event_ids; /* for perf_event_open */
    pid_t remover;     /* or 0 */
    int line;          /* to the remover, while there is one */
} UprobeGroup;

/* Finds the list, or says why we may not add to it. */
bool uprobe_group_open(UprobeGroup *group, Error *error);

/* Call it before any thread is started. `place` is the rest of the probe's line. False with errno set. */
bool uprobe_group_add(UprobeGroup *group, bool is_return_probe, const char *event, const char *place);

/* Returns whether they are gone. If not, another tool still uses them, and they go when it stops. */
bool uprobe_group_close(UprobeGroup *group);
