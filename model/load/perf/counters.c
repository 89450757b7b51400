#include "model/load/perf/counters.h"

#include "base/sort.h"

typedef struct {
    uint64_t time;
    uint64_t *weight;
    uint64_t counter;
} CounterValue;

typedef struct {
    uint64_t latest_time, total, greatest_gain;
    uint64_t *first, *second; /* weights */
    uint32_t kept_at;         /* where a stream keeps its total between batches */
    bool runs_backwards;      /* as in the file of an --overwrite recording */
} Counter;

/* An overwritten buffer has lost the reading before its oldest, which therefore holds all since the start. */
static void limit_first_gain(const Counter *counter)
{
    enum { PLAUSIBLE_FACTOR = 4 };
    if (counter->runs_backwards && counter->second && *counter->first / PLAUSIBLE_FACTOR > counter->greatest_gain)
        *counter->first = *counter->second;
}

static void take_gain(Counter *counter, uint64_t *weight)
{
    uint64_t total = *weight;
    *weight -= MIN(total, counter->total);
    counter->total = total;
    if (!counter->first) {
        counter->first = weight;
    } else if (*weight) {
        counter->second = counter->second ? counter->second : weight;
        counter->greatest_gain = MAX(counter->greatest_gain, *weight);
    }
}

static bool has_gained(void *next_counter, Sample *sample)
{
    return !*(*(const uint64_t **)next_counter)++ || sample->weight;
}

static Counter start_counter(BatchState *batch_state, uint64_t id, uint32_t tid)
{
    if (!batch_state)
        return (Counter){0};
    uint32_t place = map_intern(&batch_state->counters, id, tid, vec_next_index(&batch_state->totals));
    if (place == batch_state->totals.count)
        vec_push(&batch_state->totals, 0);
    return (Counter){.total = batch_state->totals.items[place], .kept_at = place};
}

/* An inherited counter keeps a total for each thread. */
void subtract_counters(const Loader *loader, const JoinedChunks *joined)
{
    VEC(CounterValue) readings = {0};
    VEC(Counter) counters = {0};
    Map index = {0};
    BatchState *batch_state = loader->batch_state;
    Samples *samples = &joined->tables->samples;
    for (size_t row = 0; row < samples->count; row++) {
        const uint64_t counter = joined->counters.items[row];
        if (!counter)
            continue;
        const Sample sample = samples_get(samples, row);
        const ThreadKey *thread = interned(&joined->threads, sample.thread);
        uint32_t tid = loader->recording->events.attrs.items[sample.event].inherit ? (uint32_t)thread->tid : 0;
        uint32_t id = map_intern(&index, counter, tid, vec_next_index(&counters));
        if (id == counters.count)
            vec_push(&counters, start_counter(batch_state, counter, tid));
        counters.items[id].runs_backwards |= sample.time < counters.items[id].latest_time;
        counters.items[id].latest_time = sample.time;
        vec_push(&readings, (CounterValue){sample.time, &samples->weight[row], id});
    }
    sort_by_leading_key(readings.items, readings.count, sizeof(CounterValue));
    vec_foreach (reading, &readings)
        take_gain(&counters.items[reading->counter], reading->weight);
    vec_foreach (counter, &counters) {
        limit_first_gain(counter);
        if (batch_state)
            batch_state->totals.items[counter->kept_at] = counter->total;
    }
    samples_edit(samples, has_gained, &(const uint64_t *){joined->counters.items});
    vec_free(&readings);
    vec_free(&counters);
    map_free(&index);
}
