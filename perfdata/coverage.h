/* What a recording covers: which time, which threads and which CPUs. */
#pragma once

#include "base/range.h"
#include "perfdata/events.h"
#include "perfdata/notes.h"

/* A zeroed one knows nothing. */
typedef struct {
    Range time_range; /* by CLOCK_MONOTONIC, from the record that `cgbrowse record` adds; either end is 0 if unknown */
    Map threads;      /* that perf opened its events for, by tid; -1 stands for all */
    Map living;       /* by tid, just after perf began to record; empty if unknown */
    uint32_t online_cpus;
} RecordingCoverage;

/* Any record that is no note of these things is passed over. */
void coverage_read_note(RecordingCoverage *coverage, const Record *record);
/* Takes the body of a THREAD_MAP. */
void coverage_read_threads(RecordingCoverage *coverage, Cursor body);

/* These go by the records, and ask perf's command line only for what those do not tell. */
bool covers_all_threads(const RecordingCoverage *coverage, const char *command);
bool covers_all_cpus(const RecordingCoverage *coverage, const Events *events, const char *command);
/* Of a thread that perf listed when it started. */
bool covers_thread(const RecordingCoverage *coverage, int32_t tid);
bool was_absent_at_start(const RecordingCoverage *coverage, int32_t tid);

void coverage_free(RecordingCoverage *coverage);
