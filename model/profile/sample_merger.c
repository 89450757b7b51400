#include "model/profile/sample_merger.h"

static void add_one(SampleMerger *merger, Samples *samples, const Sample *sample)
{
    while (merger->latest.count <= sample->stack)
        vec_push(&merger->latest, NONE);
    uint32_t row = merger->latest.items[sample->stack];
    while (row != NONE && samples_get(samples, row).event != sample->event)
        row = merger->earlier.items[row];
    if (row == NONE) {
        while (merger->earlier.count <= samples->count)
            vec_push(&merger->earlier, merger->latest.items[sample->stack]);
        merger->latest.items[sample->stack] = vec_next_index(samples);
        samples_add(samples, sample);
        return;
    }
    /* From 2^63 on a sum stays too big, for the profile's summary to see. */
    uint64_t *weight = &samples->weight[row];
    *weight = (*weight | sample->weight) > INT64_MAX ? UINT64_MAX : *weight + sample->weight;
    if (!samples->merged)
        samples->merged = xcalloc(samples->capacity, sizeof *samples->merged);
    samples->merged[row] += 1 + sample->merged;
}

/* Each line asks for what the next will read. */
void sample_merger_add(SampleMerger *merger, Samples *samples, const Sample *more, size_t count)
{
    enum { AHEAD = 8 };
    for (size_t i = 0; i < count; i++) {
        const uint32_t later = more[MIN(i + (size_t)2 * AHEAD, count - 1)].stack,
                       soon = more[MIN(i + AHEAD, count - 1)].stack;
        if (later < merger->latest.count)
            __builtin_prefetch(&merger->latest.items[later]);
        if (soon < merger->latest.count && merger->latest.items[soon] != NONE && samples->merged) {
            __builtin_prefetch(&samples->weight[merger->latest.items[soon]]);
            __builtin_prefetch(&samples->merged[merger->latest.items[soon]]);
        }
        add_one(merger, samples, &more[i]);
    }
}

void sample_merger_free(SampleMerger *merger)
{
    vec_free(&merger->latest);
    vec_free(&merger->earlier);
}
