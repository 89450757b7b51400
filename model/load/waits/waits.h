/* Derives off-cpu, wall-time, woken-by and latency. docs/waits.md has their meanings. */
#pragma once

#include "model/profile/builder.h"
#include "perfdata/recording.h"

/* As far as the first pass over it tells. */
bool recording_has_waits(const Recording *recording);

typedef Thread DescribeThread(void *context, int32_t tid, uint64_t time);

typedef struct Deriver Deriver;

/* The first half, which needs no names and so can run while they are read. It adds those events that the recording has
 * the data for, and appends their rows to the tables, which hold single samples in time order. The builder holds one
 * run, with the recording's events and threads. `describe` is asked for threads that have no sample, and at exits. The
 * log must be sorted, and its switches are used up. NULL if there is nothing to derive. */
Deriver *derive_rows(ProfileBuilder *builder, SampleTables *tables, const Recording *recording, SwitchLog *log,
                     DescribeThread *describe, void *context);

/* The second, once the builder has the tables and their names. Frees the deriver. */
void finish_derived_rows(Deriver *deriver);
