#include "model/query/stack_costs.h"

#include "model/query/parts.h"

#include <limits.h>

/* A bit for each series. */
typedef uint16_t SeriesSet;
_Static_assert(MOST_SERIES <= sizeof(SeriesSet) * CHAR_BIT, "each needs a bit");

typedef struct {
    const Profile *profile;
    const SeriesList *series;
    Cancel *cancel;
    Range rows;
    SeriesSet *of_kind, *of_thread; /* a sample is in the series that both give; a kind is an event and a state */
    Cost *whole;
} Summing;

static void find_series(Summing *summing)
{
    const Profile *profile = summing->profile;
    summing->of_kind = xcalloc(profile->events.count * STATES, sizeof(SeriesSet));
    summing->of_thread = xcalloc(profile->threads.count, sizeof(SeriesSet));
    for (uint32_t i = 0; i < summing->series->count; i++) {
        const Series *series = &summing->series->items[i];
        for (size_t kind = 0; kind < profile->events.count * STATES; kind++) {
            Sample sample = {.event = (uint16_t)(kind / STATES), .state = (uint8_t)(kind % STATES)};
            if (!series_holds_kind(series, profile, &sample))
                continue;
            summing->of_kind[kind] |= (SeriesSet)(1U << i);
            summing->rows = range_around(summing->rows, profile->events.items[sample.event].rows);
        }
        for (uint32_t thread = 0; thread < profile->threads.count; thread++)
            if (series_holds_thread(series, profile, thread))
                summing->of_thread[thread] |= (SeriesSet)(1U << i);
    }
}

static void *sum_part(void *context, uint32_t first, uint32_t end)
{
    const Summing summing = *(const Summing *)context;
    const Sample *samples = summing.profile->sample_rows.items;
    size_t width = summing.series->count;
    Cost *costs = costs_new(summing.series, summing.profile->stacks.count);
    for (size_t row = summing.rows.start + first; row < summing.rows.start + end && !is_cancelled(summing.cancel);
         row++) {
        const Sample *sample = &samples[row];
        Cost own = {0}, *sums = costs + sample->stack * width;
        cost_add_weight(&own, sample, sample->period, profile_row_count(summing.profile, row));
        for (unsigned set = summing.of_kind[sample->event * STATES + sample->state] & summing.of_thread[sample->thread];
             set; set &= set - 1)
            cost_add_one(&sums[__builtin_ctz(set)], &own);
    }
    return costs;
}

static void take_part(void *context, void *found)
{
    Summing *summing = context;
    const SeriesList *series = summing->series;
    Cost *part = found;
    if (!summing->whole) {
        summing->whole = part;
        return;
    }
    for (size_t stack = 0; stack < summing->profile->stacks.count; stack++)
        cost_add(series, cost_row(series, summing->whole, stack), cost_row(series, part, stack));
    free(part);
}

StackCosts *analysis_stack_costs(Analysis *analysis, const Profile *profile, const SeriesList *series)
{
    enum { DEARNESS = 48 }; /* of a row of a part's table, as a sample takes so little */
    StackCosts *latest = analysis->stack_costs;
    if (latest && series_weigh_the_same(&latest->series, series) && latest->samples == profile->sample_rows.items) {
        latest->users++;
        return latest;
    }
    Summing summing = {profile, series, .cancel = analysis->cancel};
    find_series(&summing);
    work_in_parts(analysis, summing.rows.end - summing.rows.start, DEARNESS * profile->stacks.count * series->count,
                  sum_part, take_part, &summing);
    free(summing.of_kind);
    free(summing.of_thread);
    if (is_cancelled(analysis->cancel)) {
        free(summing.whole);
        return NULL;
    }
    stack_costs_release(latest);
    return analysis->stack_costs = xmemdup(
               &(StackCosts){summing.whole, *series, profile->sample_rows.items, .users = 2}, sizeof(StackCosts));
}
