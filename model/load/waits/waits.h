/* Derives off-cpu, wall-time, woken-by and latency. docs/reference/waits.md has their meanings. */
#pragma once

#include "model/load/perf/threads.h"

/* As far as the first pass over it tells. */
bool recording_has_waits(const Recording *recording);

typedef struct Deriver Deriver;

/* What waits are derived from. */
typedef struct {
    const Samples *samples; /* single ones, in time order */
    const StackTree *stacks;
    Interner *layouts;
    IndexVec *mark_stacks; /* empty at first; it keeps a builder that is derived for again from getting them twice */
} WaitTables;

/* Deriving adds at most so many stacks, each with a location of its own. */
enum { MOST_WAIT_MARKS = 32 };

/* The first half, which needs no names and so can run while they are read. It adds those events that the recording has
 * the data for, with their rows. The builder holds one run, with the recording's events and threads. The log must be
 * sorted, and its switches are used up. NULL if there is nothing to derive. */
Deriver *derive_rows(ProfileBuilder *builder, WaitTables tables, const Recording *recording, SwitchLog *log,
                     const Ancestry *ancestry);

/* The second, once the builder has the tables and their names. `samples` are the same, where they are now. Frees the
 * deriver. */
void finish_derived_rows(Deriver *deriver, const Samples *samples);

/* Removes the rows that only bring the stack of a blocked thread, and so serve nothing but deriving. They are added to
 * `taken` unless that is NULL. */
void take_blocked_stacks(Samples *samples, const Recording *recording, Samples *taken);
