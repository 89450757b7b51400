#include "perfdata/coverage.h"

#include "perfdata/perf_options.h"

enum { ALL_THREADS = -1, THREAD_NAME_SIZE = 16 };

void coverage_read_note(RecordingCoverage *coverage, const Record *record)
{
    const NoteKind kind = note_kind(record);
    Cursor note = note_contents(record);
    if (kind == NOTE_TIME_RANGE && cursor_left(&note) >= sizeof(Range)) {
        coverage->time_range.start = cursor_u64(&note);
        coverage->time_range.end = cursor_u64(&note);
    }
    while (kind == NOTE_LIVING_THREADS && cursor_left(&note) >= sizeof(uint64_t))
        map_set(&coverage->living, (uint32_t)cursor_u64(&note), 0, true);
}

void coverage_read_threads(RecordingCoverage *coverage, Cursor body)
{
    for (uint64_t left = cursor_u64(&body); left && !body.overrun; left--) {
        uint32_t tid = (uint32_t)cursor_u64(&body);
        if (cursor_take(&body, THREAD_NAME_SIZE))
            map_set(&coverage->threads, tid, 0, true);
    }
}

static bool lists(const RecordingCoverage *coverage, int32_t tid)
{
    return map_get(&coverage->threads, (uint32_t)tid, 0) != NONE;
}

bool covers_all_threads(const RecordingCoverage *coverage, const char *command)
{
    return coverage->threads.count ? lists(coverage, ALL_THREADS) : perf_was_given(command, 'a', "all-cpus");
}

bool covers_all_cpus(const RecordingCoverage *coverage, const Events *events, const char *command)
{
    if (events->sampled_cpus.count && coverage->online_cpus)
        return events->sampled_cpus.count >= coverage->online_cpus;
    return !perf_was_given(command, 'C', "cpu");
}

bool covers_thread(const RecordingCoverage *coverage, int32_t tid)
{
    return !coverage->threads.count || lists(coverage, ALL_THREADS) || lists(coverage, tid);
}

bool was_absent_at_start(const RecordingCoverage *coverage, int32_t tid)
{
    return coverage->living.count && map_get(&coverage->living, (uint32_t)tid, 0) == NONE;
}

void coverage_free(RecordingCoverage *coverage)
{
    map_free(&coverage->threads);
    map_free(&coverage->living);
}
