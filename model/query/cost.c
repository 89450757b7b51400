#include "model/query/cost.h"

#include "base/text.h"
#include "model/profile/events.h"

StackValues values_of_event(const Profile *profile, uint32_t index)
{
    if (!profile_run_without(profile, RUN_COUNTS))
        return VALUES_NONE;
    const char *event =
        profile->events.count ? profile->events.items[index < profile->events.count ? index : 0].name : NULL;
    return text_equal(event, FOLDED_EVENT)    ? VALUES_UNDECLARED
           : text_equal(event, SAMPLES_EVENT) ? VALUES_ARE_SAMPLES
                                              : VALUES_ARE_PERIODS;
}

static void add_batches(SeriesList *list, uint32_t side)
{
    Series batch = list->items[side];
    for (uint32_t runs = batch.run_count, left = MIN(runs, MOST_BATCHES); left; left--) {
        batch.run_count = runs / left;
        list->items[list->count++] = batch;
        batch.first_run += batch.run_count;
        runs -= batch.run_count;
    }
}

/* The runs of each side lie together. */
static void add_sides(SeriesList *list, const Profile *profile, uint32_t event)
{
    Unit unit = event == NONE ? UNIT_COUNT : profile->events.items[event].unit;
    unsigned decimals = event == NONE ? 0 : profile->events.items[event].decimals;
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        if (!run || profile->runs.items[run].is_baseline != profile->runs.items[run - 1].is_baseline)
            list->items[list->count++] = (Series){.first_run = run, .event = event, .unit = unit, .decimals = decimals};
        list->items[list->count - 1].run_count++;
    }
}

SeriesList series_of_events(const Profile *profile, const EventChoice *events)
{
    SeriesList list = {.is_diff = profile_baseline(profile), .ratio = events->ratio};
    for (uint32_t i = 0; i < events->count; i++)
        add_sides(&list, profile, profile->events.count == 1 ? 0 : events->items[i]);
    list.values = values_of_event(profile, list.items->event);
    for (uint32_t i = 1; i < list.count; i++)
        if (values_of_event(profile, list.items[i].event) != list.values)
            list.values = VALUES_ARE_PERIODS;
    Derivation first = list.items->event == NONE ? RECORDED : profile->events.items[list.items->event].derivation;
    list.has_waits = first != RECORDED;
    list.has_states = !list.is_diff && (first == DERIVED_OFF_CPU || first == DERIVED_WALL_TIME);
    for (State state = STATE_BLOCKED; list.has_states && state < STATES; state++) {
        list.items[list.count] = list.items[0];
        list.items[list.count++].only_waits = state;
    }
    for (uint32_t side = 0; list.is_diff && side < SIDES; side++) {
        list.scales[side] = 1.0 / list.items[side].run_count;
        if (profile->runs.count > SIDES)
            add_batches(&list, side);
    }
    return list;
}

bool series_weigh_the_same(const SeriesList *a, const SeriesList *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(Series)) == 0;
}

uint64_t cost_in_state(const SeriesList *series, const Cost *cost, State state)
{
    const Cost *blocked = cost + series_whole_count(series), *preempted = blocked + 1;
    return state == STATE_BLOCKED     ? blocked->weight
           : state == STATE_PREEMPTED ? preempted->weight
                                      : cost->weight - blocked->weight - preempted->weight;
}

double cost_ratio(const SeriesList *series, const Cost *cost)
{
    const Cost *over = &cost[series->ratio.numerator], *under = &cost[series->ratio.denominator];
    return MIN(over->count, under->count) < FEWEST_FOR_RATIO || !under->weight
               ? -1
               : (double)over->weight / (double)under->weight;
}
