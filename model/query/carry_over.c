#include "model/query/carry_over.h"

typedef void CostChange(const SeriesList *series, Cost *sum, const Cost *part);

static void change_costs(StackCosts *costs, const uint32_t *ranks, const Profile *profile, Range rows,
                         CostChange *change)
{
    for (size_t row = rows.start; row < rows.end; row++) {
        Sample sample = samples_get(&profile->samples, row);
        sample.weight = costs->column.is_one ? 1 : sample.weight;
        Cost own[MOST_SERIES];
        cost_add_sample(&costs->series, memset(own, 0, costs->series.count * sizeof *own), profile, &sample);
        change(&costs->series, cost_row(&costs->series, costs->rows, ranks[sample.stack]), own);
        change(&costs->series, costs->all, own);
    }
}

/* A field's weights are of one profile, and derived events are worked out anew for each. */
static bool are_of_recorded_weights(const StackCosts *costs, const Profile *profile)
{
    for (const Series *series = costs->series.items; series < costs->series.items + costs->series.count; series++)
        if (series->event != NONE &&
            (series->event >= profile->events.count || profile->events.items[series->event].derivation))
            return false;
    return !costs->column.of_recorded;
}

/* No row changes while a snapshot has it. */
void carry_costs_over(Analysis *analysis, const Analysis *earlier)
{
    const Profile *old = earlier->profile, *new = analysis->profile;
    const StackCosts *known = &earlier->stack_costs;
    const size_t gone = ((uintptr_t) new->samples.time - (uintptr_t)old->samples.time) / sizeof(uint64_t);
    if (!known->rows || gone >= old->samples.count || old->samples.count - gone > new->samples.count ||
        !are_of_recorded_weights(known, old) || !are_of_recorded_weights(known, new))
        return;
    const SeriesList *series = &known->series;
    const uint32_t *ranks = analysis_ordered_stacks(analysis)->ranks;
    StackCosts *costs = &analysis->stack_costs;
    *costs = *known;
    costs->rows = costs_new(series, new->stacks.count);
    for (size_t rank = 0; rank < old->stacks.count; rank++)
        cost_add(series, cost_row(series, costs->rows, ranks[earlier->ordered_stacks.numbers[rank]]),
                 cost_row(series, known->rows, rank));
    change_costs(costs, ranks, old, (Range){0, gone}, cost_subtract);
    change_costs(costs, ranks, new, (Range){old->samples.count - gone, new->samples.count}, cost_add);
}
