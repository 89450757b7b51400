#include "perfdata/sample_runs.h"

#include "perfdata/stream.h"

static bool starts_records(Cursor bytes)
{
    enum { CONVINCING = 4, TYPES = 128 };
    Record record;
    for (int i = 0; i < CONVINCING; i++)
        if (!record_take(&bytes, &record) || !record.type || record.type >= TYPES ||
            cursor_left(&record.body) % RECORD_ALIGNMENT)
            return false;
    return true;
}

SampleRun sample_run_take(Cursor *bytes, uint64_t offset, uint64_t limit)
{
    Cursor rest = *bytes;
    uint64_t room = limit - MIN(limit, offset);
    uint32_t samples = 0, records = 0;
    bool has_kernel_sample = false;
    const uint8_t *first = rest.at;
    for (Record record; (uint64_t)(rest.at - first) < room && record_take_frequent(&rest, &record, RECORD_HEADER_SIZE);
         records++) {
        samples += record.type == RECORD_SAMPLE;
        has_kernel_sample |= record_is_kernel_sample(&record);
    }
    *bytes = rest;
    return (SampleRun){offset, offset + (uint64_t)(rest.at - first), samples, records - samples, has_kernel_sample};
}

void sample_runs_find(SampleRuns *runs, const FileWindow *window, bool big_endian, uint64_t offset, uint64_t limit)
{
    enum { FEWEST_WORTH_KEEPING = 4 };
    if (offset >= window->end)
        return;
    Cursor bytes = cursor_over(window->bytes + (offset - window->start), (size_t)(window->end - offset), big_endian);
    const uint8_t *first = bytes.at;
    while (bytes.at - first < LONGEST_RECORD && cursor_left(&bytes) && !starts_records(bytes))
        cursor_take(&bytes, RECORD_ALIGNMENT);
    for (uint64_t start; (start = offset + (uint64_t)(bytes.at - first)) < limit;) {
        SampleRun run = sample_run_take(&bytes, start, start - start % CHUNK_BYTES + CHUNK_BYTES);
        Record other;
        if (run.sample_count + run.switch_count >= FEWEST_WORTH_KEEPING)
            vec_push(&runs->found, run);
        if (run.end == start && !record_take(&bytes, &other))
            break;
    }
}

const SampleRun *sample_run_at(SampleRuns *runs, uint64_t offset)
{
    while (runs->next < runs->found.count && runs->found.items[runs->next].start < offset)
        runs->next++;
    return runs->next < runs->found.count && runs->found.items[runs->next].start == offset
               ? &runs->found.items[runs->next]
               : NULL;
}
