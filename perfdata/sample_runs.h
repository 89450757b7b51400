/* Lets all workers help the first pass. Each record's place depends on the one before, so a worker guesses where one
 * starts, and counts the samples and switches that follow. A guess counts only if the pass itself arrives at that very
 * offset. */
#pragma once

#include "base/cursor.h"
#include "base/file_window.h"
#include "base/vec.h"

/* Chunks end just past multiples of this in the file, so that each lies in one huge page. No run starts a record on
 * both sides of one. */
enum { CHUNK_BYTES = HUGE_PAGE, LONGEST_RECORD = 1 << 16, RECORD_ALIGNMENT = 8 };

typedef struct {
    uint64_t start, end;
    uint32_t sample_count, switch_count;
    bool has_kernel_sample;
} SampleRun;

/* Takes samples and switches off `bytes`, which start at `offset`, but none that starts at `limit` or later. */
SampleRun sample_run_take(Cursor *bytes, uint64_t offset, uint64_t limit);

typedef struct {
    VEC(SampleRun) found;
    size_t next;
} SampleRuns;

/* Those that start in the window, from about `offset` up to `limit`. */
void sample_runs_find(SampleRuns *runs, const FileWindow *window, bool big_endian, uint64_t offset, uint64_t limit);

/* The run that starts at the offset, or NULL. Offsets must not go back. */
const SampleRun *sample_run_at(SampleRuns *runs, uint64_t offset);
