#include "model/load/collector.h"

#include "base/sort.h"

typedef struct {
    uint64_t time;
    Sample *sample;
    uint64_t counter;
} Reading;

typedef struct {
    uint64_t latest_time, total, greatest_gain;
    Sample *first, *second;
    uint32_t kept_at;    /* where a stream keeps its total between batches */
    bool runs_backwards; /* as in the file of an --overwrite recording */
} Counter;

/* An overwritten buffer has lost the reading before its oldest, which therefore holds all since the start. */
static void limit_first_gain(const Counter *counter)
{
    enum { PLAUSIBLE_FACTOR = 4 };
    if (counter->runs_backwards && counter->second &&
        counter->first->period / PLAUSIBLE_FACTOR > counter->greatest_gain)
        counter->first->period = counter->second->period;
}

static void take_gain(Counter *counter, Sample *sample)
{
    uint64_t total = sample->period;
    sample->period -= MIN(total, counter->total);
    counter->total = total;
    if (!counter->first) {
        counter->first = sample;
    } else if (sample->period) {
        counter->second = counter->second ? counter->second : sample;
        counter->greatest_gain = MAX(counter->greatest_gain, sample->period);
    }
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
void subtract_counters(const Collector *collector)
{
    VEC(Reading) readings = {0};
    VEC(Counter) counters = {0};
    Map index = {0};
    BatchState *batch_state = collector->loader->batch_state;
    for (size_t chunk = 0; chunk < collector->recording->chunks.count; chunk++) {
        const ChunkSamples *collected = &collector->chunks[chunk];
        for (size_t i = 0; i < collected->counters.count; i++) {
            Sample *sample = &collected->samples.items[i];
            if (!collected->counters.items[i])
                continue;
            const ThreadKey *thread = interned(&collector->tables[collected->worker].threads, sample->thread);
            bool is_inherited = collector->recording->events.attrs.items[sample->event].inherit;
            uint32_t tid = is_inherited ? (uint32_t)thread->tid : 0;
            uint32_t id = map_intern(&index, collected->counters.items[i], tid, vec_next_index(&counters));
            if (id == counters.count)
                vec_push(&counters, start_counter(batch_state, collected->counters.items[i], tid));
            counters.items[id].runs_backwards |= sample->time < counters.items[id].latest_time;
            counters.items[id].latest_time = sample->time;
            vec_push(&readings, (Reading){sample->time, sample, id});
        }
    }
    sort_by_leading_key(readings.items, readings.count, sizeof(Reading));
    vec_foreach (reading, &readings)
        take_gain(&counters.items[reading->counter], reading->sample);
    vec_foreach (counter, &counters) {
        limit_first_gain(counter);
        if (batch_state)
            batch_state->totals.items[counter->kept_at] = counter->total;
    }
    vec_free(&readings);
    vec_free(&counters);
    map_free(&index);
}
