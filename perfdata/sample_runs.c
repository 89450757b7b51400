#include "perfdata/sample_runs.h"

#include "base/limits.h"
#include "base/workers.h"
#include "perfdata/stream.h"

/* A search covers little enough for the page cache to still hold it when the pass follows. */
enum { PIECE_BYTES = 2 * CHUNK_BYTES, PIECES = 32, ALIGNMENT = 8, LONGEST_RECORD = 1 << 16 };

typedef VEC(SampleRun) FoundRuns;

typedef struct {
    const SampleRuns *runs;
    uint64_t start;
    FoundRuns found[PIECES];
} ReadAhead;

static bool starts_records(Cursor bytes)
{
    enum { CONVINCING = 4, TYPES = 128 };
    Record record;
    for (int i = 0; i < CONVINCING; i++)
        if (!record_take(&bytes, &record) || !record.type || record.type >= TYPES ||
            cursor_left(&record.body) % ALIGNMENT)
            return false;
    return true;
}

SampleRun sample_run_take(Cursor *bytes, uint64_t offset, uint64_t limit)
{
    Cursor rest = *bytes;
    uint64_t room = limit - MIN(limit, offset);
    uint32_t samples = 0, records = 0;
    const uint8_t *first = rest.at;
    for (Record record; (uint64_t)(rest.at - first) < room && record_take_frequent(&rest, &record, RECORD_HEADER_SIZE);
         records++)
        samples += record.type == RECORD_SAMPLE;
    *bytes = rest;
    return (SampleRun){offset, offset + (uint64_t)(rest.at - first), samples, records - samples};
}

/* `bytes` start at `offset`. No record is taken that starts at `limit` or later. */
static void find_runs(Cursor bytes, uint64_t offset, uint64_t limit, FoundRuns *found)
{
    enum { FEWEST_WORTH_KEEPING = 4 };
    const uint8_t *first = bytes.at;
    while (bytes.at - first < LONGEST_RECORD && cursor_left(&bytes) && !starts_records(bytes))
        cursor_take(&bytes, ALIGNMENT);
    for (uint64_t start; (start = offset + (uint64_t)(bytes.at - first)) < limit;) {
        SampleRun run = sample_run_take(&bytes, start, start - start % CHUNK_BYTES + CHUNK_BYTES);
        Record other;
        if (run.sample_count + run.switch_count >= FEWEST_WORTH_KEEPING)
            vec_push(found, run);
        if (run.end == start && !record_take(&bytes, &other))
            break;
    }
}

static void search_piece(void *context, size_t piece, size_t worker)
{
    (void)worker;
    ReadAhead *ahead = context;
    const SampleRuns *runs = ahead->runs;
    uint64_t aligned = ahead->start - ahead->start % CHUNK_BYTES + piece * PIECE_BYTES,
             limit = MIN(aligned + PIECE_BYTES, runs->end);
    uint64_t start = piece ? aligned + ahead->start % ALIGNMENT : ahead->start;
    FileWindow window = {0};
    if (start < limit && !progress_cancelled(runs->progress) &&
        file_window_move(&window, runs->fd, start, (size_t)(MIN(limit + LONGEST_RECORD, runs->end) - start)) &&
        start < window.end)
        find_runs(cursor_over(window.bytes + (start - window.start), (size_t)(window.end - start), runs->big_endian),
                  start, limit, &ahead->found[piece]);
    file_window_close(&window);
}

static void search_from(SampleRuns *runs, uint64_t offset)
{
    ReadAhead ahead = {.runs = runs, .start = offset};
    workers_run(runs->workers, PIECES, search_piece, &ahead);
    runs->found.count = runs->next = 0;
    for (FoundRuns *found = ahead.found; found < ahead.found + PIECES; found++) {
        vec_append(&runs->found, found->items, found->count);
        vec_free(found);
    }
    runs->searched = offset - offset % CHUNK_BYTES + (uint64_t)PIECES * PIECE_BYTES;
}

const SampleRun *sample_run_at(SampleRuns *runs, uint64_t offset)
{
    if (offset >= runs->searched && runs->workers > 1 && runs->end - offset > PIECE_BYTES)
        search_from(runs, offset);
    while (runs->next < runs->found.count && runs->found.items[runs->next].start < offset)
        runs->next++;
    return runs->next < runs->found.count && runs->found.items[runs->next].start == offset
               ? &runs->found.items[runs->next]
               : NULL;
}

void sample_runs_free(SampleRuns *runs)
{
    vec_free(&runs->found);
}
