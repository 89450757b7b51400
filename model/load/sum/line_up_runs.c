#include "model/load/sum/line_up_runs.h"

#include "base/text.h"
#include "perfdata/perf_options.h"

/* perf empties the CPUs' buffers one after another, so neighbouring slices overlap a little. */
static const uint64_t most_overlap = 500000000;

static int compare_origins(const Run *a, const Run *b)
{
    const int orders[] = {COMPARE(a->is_baseline, b->is_baseline), text_compare(a->host, b->host),
                          text_compare(a->kernel_release, b->kernel_release)};
    for (size_t i = 0; i < ARRAY_LENGTH(orders); i++)
        if (orders[i])
            return orders[i];
    return text_compare(a->command, b->command);
}

static int compare_slices(const void *left, const void *right, void *runs)
{
    const Run *a = (const Run *)runs + *(const uint32_t *)left, *b = (const Run *)runs + *(const uint32_t *)right;
    int order = compare_origins(a, b);
    return order ? order : a->start_time != b->start_time ? COMPARE(a->start_time, b->start_time) : COMPARE(a, b);
}

static bool continues(const Run *before, const Run *run)
{
    uint64_t since = run->start_time - before->start_time;
    return compare_origins(before, run) == 0 && before->start_time && since &&
           since >= before->duration - MIN(before->duration / 2, most_overlap);
}

/* Until they are numbered, a session goes by its earliest run. */
static void find_sessions(Run *runs, uint32_t count)
{
    IndexVec slices = {0};
    for (uint32_t i = 0; i < count; i++) {
        runs[i].session = i;
        if (perf_writes_slices(runs[i].command))
            vec_push(&slices, i);
    }
    vec_sort_with(&slices, compare_slices, runs);
    for (size_t i = 1; i < slices.count; i++)
        if (continues(&runs[slices.items[i - 1]], &runs[slices.items[i]]))
            runs[slices.items[i]].session = runs[slices.items[i - 1]].session;
    /* Those without samples come first, and have no time to go by. */
    for (size_t i = slices.count; i-- > 1;)
        if (!runs[slices.items[i - 1]].start_time &&
            compare_origins(&runs[slices.items[i - 1]], &runs[slices.items[i]]) == 0)
            runs[slices.items[i - 1]].session = runs[slices.items[i]].session;
    vec_free(&slices);
}

static void shift(uint64_t *time, uint64_t by)
{
    *time += time_is_real(*time) ? by : 0;
}

static void shift_samples(Samples *samples, const Thread *threads, const uint64_t *shift_of_run)
{
    for (size_t row = 0; row < samples->count; row++)
        shift(&samples->time[row], shift_of_run[threads[samples->thread[row]].run]);
}

/* By their first samples, from which times count whether or not waits were derived. */
static void start_sessions_together(Profile *profile)
{
    AUTO_FREE uint64_t *changes = xcalloc(profile->runs.count, sizeof *changes);
    uint64_t start = 0;
    for (size_t i = 0; i < profile->runs.count; i++) {
        Run *run = &profile->runs.items[i];
        const uint64_t own = profile->runs.items[run->session].sampled.start;
        start = start ? start : own;
        changes[i] = (run->start_time ? start - own : 0) - run->time_shift;
        run->time_shift += changes[i];
    }
    vec_foreach (thread, &profile->threads)
        shift(&thread->start_time, changes[thread->run]);
    shift_samples(&profile->samples, profile->threads.items, changes);
    shift_samples(&profile->derived, profile->threads.items, changes);
    vec_foreach (wait, &profile->waits)
        shift(&wait->start, changes[profile->threads.items[wait->thread].run]);
}

static void number_sessions(Run *runs, uint32_t count)
{
    AUTO_FREE uint32_t *firsts = indices_new(count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *first = &firsts[runs[i].session];
        runs[i].session = *first = MIN(*first, i);
    }
}

static void tell_names_apart(Run *runs, uint32_t count, Interner *strings)
{
    Map repeats = {0};
    for (Run *run = runs; run < runs + count; run++) {
        const char *name = run->name;
        uint32_t repeat = map_intern(&repeats, (uintptr_t)name, 0, 0);
        while (map_intern(&repeats, (uintptr_t)run->name, 0, 0)) {
            AUTO_FREE char *numbered = xprintf("%s #%u", name, ++repeat);
            run->name = intern_string(strings, numbered);
        }
        map_set(&repeats, (uintptr_t)run->name, 0, 1);
        map_set(&repeats, (uintptr_t)name, 0, MAX(repeat, 1));
    }
    map_free(&repeats);
}

void line_up_runs(Profile *draft)
{
    const uint32_t count = vec_next_index(&draft->runs);
    find_sessions(draft->runs.items, count);
    start_sessions_together(draft);
    number_sessions(draft->runs.items, count);
    tell_names_apart(draft->runs.items, count, &draft->strings);
}
