/* Derives off-cpu, wall-time, woken-by and latency. docs/waits.md has their meanings. */
#pragma once

#include "model/load/threads.h"

/* As far as the first pass over it tells. */
bool recording_has_waits(const Recording *recording);

typedef struct Deriver Deriver;

/* The first half, which needs no names and so can run while they are read. It adds those events that the recording has
 * the data for, and appends their rows to the tables, which hold single samples in time order. The builder holds one
 * run, with the recording's events and threads. The log must be sorted, and its switches are used up. NULL if there is
 * nothing to derive. */
Deriver *derive_rows(ProfileBuilder *builder, SampleTables *tables, const Recording *recording, SwitchLog *log,
                     const Ancestry *ancestry);

/* The second, once the builder has the tables and their names. Frees the deriver. */
void finish_derived_rows(Deriver *deriver);
