/* The process that reads the stacks of blocked threads, as soon as perf records: perf sees a stack only when its thread
 * leaves a CPU. It is a process of its own because reading from a process that hangs may hang too. It also notes
 * the children that were born while perf started. */
#pragma once

#include "model/load/record/added_records.h"
#include "ui/record/plan.h"

#include <sys/types.h>

typedef struct {
    AddedRecords records;
    int unready; /* the other end of their pipe */
    int hold;    /* the reader waits until this is closed */
    pid_t pid;
} BlockedStacks;

#define NO_BLOCKED_STACKS ((BlockedStacks){{-1, -1}, -1, -1, 0})

/* Makes the files, if the plan has any use for them. */
void blocked_stacks_prepare(BlockedStacks *stacks, const RecordPlan *plan, Warnings *notes);

/* The next three are for the parent of perf. */
void blocked_stacks_start(BlockedStacks *stacks, RecordPlan *plan);

/* Call it once perf records. It notes which threads live, and lets the process read. It may be called again. */
void blocked_stacks_release(BlockedStacks *stacks, const RecordPlan *plan);

/* Ends the process, appends its records, and returns the number of stacks among them. */
size_t blocked_stacks_finish(BlockedStacks *stacks, Buffer *records);

void blocked_stacks_close(BlockedStacks *stacks);
