/* The process that reads the stacks of blocked threads, as soon as perf records: perf sees a stack only when its thread
 * leaves a CPU. It is a process of its own because reading from a process that hangs may hang too. It also notes
 * the children that were born while perf started. */
#pragma once

#include "model/load/record/added_records.h"
#include "ui/record/plan.h"
#include "ui/record/recorded_time.h"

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
void blocked_stacks_start(BlockedStacks *stacks, const RecordPlan *plan);

/* Call it often while perf starts. Returns how many seconds may pass until the next call. `path` is NULL for a pipe. */
double blocked_stacks_watch(BlockedStacks *stacks, const RecordedTime *time, const RecordOptions *options, pid_t perf,
                            const char *path);

/* Ends the process, appends its records, and returns the number of stacks among them. */
size_t blocked_stacks_finish(BlockedStacks *stacks, Buffer *records);

void blocked_stacks_close(BlockedStacks *stacks);
