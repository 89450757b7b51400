#include "model/load/collector.h"

#include "base/sort.h"

/* From a worker's numbers to the final ones. */
typedef struct {
    uint32_t *stacks, *layouts, *threads;
} Renumbering;

typedef struct {
    const Collector *collector;
    Tables tables;
    Renumbering *renumberings;
} Joiner;

static void add_merged(const Merger *merger, Sample *sample, SampleTables *joined)
{
    bool stands_for_others = merger->event == sample->event;
    sample->period = stands_for_others ? merger->periods : sample->period;
    vec_push(&joined->merged_counts, stands_for_others ? merger->count : 1);
}

/* A worker's stacks are first met in the order of their numbers. */
static uint32_t join_stack(StackSet *joined, const StackSet *own, uint32_t *numbers, uint32_t stack)
{
    enum { AHEAD = 16 };
    if (numbers[stack] != NONE)
        return numbers[stack];
    if (stack + AHEAD < own->hashes.count)
        stack_set_expect(joined, own->hashes.items[stack + AHEAD]);
    return numbers[stack] = stack_set_adopt(joined, &own->stacks.items[stack], own->hashes.items[stack]);
}

/* The samples may lie in the final table already, at or past their final place. */
static void join_chunk(Joiner *joiner, ChunkSamples *collected, SampleTables *joined)
{
    const Tables *own = &joiner->collector->tables[collected->worker];
    const Renumbering numbers = joiner->renumberings[collected->worker];

    RawDataKeeper *raw_data = joiner->collector->raw_data;
    uint32_t details = raw_data ? raw_data_join(raw_data, (size_t)(collected - joiner->collector->chunks), joined) : 0;

    Sample *out = joined->samples.items + joined->samples.count;
    const uint64_t *counters = collected->counters.items;
    for (size_t i = 0, count = collected->samples.count; i < count; i++) {
        if (out != &collected->samples.items[i])
            *out = collected->samples.items[i];
        out->thread = reintern(&joiner->tables.threads, &own->threads, numbers.threads, out->thread);
        if (counters && counters[i] && !out->period)
            continue;
        if (own->mergers.count)
            add_merged(&own->mergers.items[out->stack], out, joined);
        out->stack = join_stack(&joiner->tables.stacks, &own->stacks, numbers.stacks, out->stack);
        out->layout = reintern(&joiner->tables.layouts, &own->layouts, numbers.layouts, out->layout);
        out->detail += out->detail ? details : 0;
        out++;
    }
    joined->samples.count = (size_t)(out - joined->samples.items);
    if (!collector_shares_table(joiner->collector))
        vec_free(&collected->samples);
    vec_free(&collected->counters);
    vec_free(&collected->traces);
}

static void tables_free(Tables *tables)
{
    stack_set_free(&tables->stacks);
    interner_free(&tables->layouts);
    interner_free(&tables->threads);
    vec_free(&tables->mergers);
    vec_free(&tables->is_used);
}

/* The stacks stay in the workers' memory, unless that mostly holds second copies. */
static void take_stack_memory(const Collector *collector, StackSet *joined, size_t copies)
{
    if (joined->stacks.count * 2 > copies)
        for (size_t i = 0; i < collector->worker_count; i++)
            arena_absorb(&joined->memory, &collector->tables[i].stacks.memory);
    else
        vec_foreach (stack, &joined->stacks)
            stack->locations = arena_copy(&joined->memory, stack->locations, stack->depth * sizeof(uint32_t));
}

static void hand_over_tables(Tables *tables, Loader *loader)
{
    vec_foreach (entry, &tables->threads.entries)
        vec_push(&loader->threads, thread_of_key(entry->data, &loader->machine->names));
    loader->tables.stacks = tables->stacks.stacks;
    loader->tables.stack_memory = tables->stacks.memory;
    loader->tables.layouts = tables->layouts;
    tables->stacks = (StackSet){0};
    tables->layouts = (Interner){0};
    tables_free(tables);
}

void join_samples(Collector *collector)
{
    if (collector->has_counters)
        subtract_counters(collector);
    Loader *loader = collector->loader;
    SampleTables *joined = &loader->tables;
    AUTO_FREE Renumbering *renumberings = xcalloc(collector->worker_count, sizeof *renumberings);
    size_t copies = 0;
    for (size_t i = 0; i < collector->worker_count; i++) {
        const Tables *own = &collector->tables[i];
        copies += own->stacks.stacks.count;
        renumberings[i] = (Renumbering){indices_new(own->stacks.stacks.count), indices_new(own->layouts.entries.count),
                                        indices_new(own->threads.entries.count)};
    }
    size_t total = 0;
    for (size_t chunk = 0; chunk < collector->recording->chunks.count; chunk++)
        total += collector->chunks[chunk].samples.count;
    vec_reserve(&joined->samples, total);
    Joiner joiner = {.collector = collector, .renumberings = renumberings};
    stack_set_reserve(&joiner.tables.stacks, copies);
    for (size_t chunk = 0; chunk < collector->recording->chunks.count; chunk++)
        join_chunk(&joiner, &collector->chunks[chunk], joined);
    stack_set_close(&joiner.tables.stacks);
    take_stack_memory(collector, &joiner.tables.stacks, copies);
    for (size_t i = 0; i < collector->worker_count; i++) {
        tables_free(&collector->tables[i]);
        free(renumberings[i].stacks);
        free(renumberings[i].layouts);
        free(renumberings[i].threads);
    }
    raw_data_keeper_free(collector->raw_data);
    free(collector->tables);
    free(collector->chunks);
    free(collector);
    hand_over_tables(&joiner.tables, loader);
    if (!joined->merged_counts.count)
        sort_by_leading_key(joined->samples.items, joined->samples.count, sizeof(Sample));
}

bool mark_used_locations(const Collector *collector, bool *location_is_used)
{
    /* Only subtracting tells which samples gained nothing, and so which stacks are left out. */
    if (collector->has_counters)
        return false;
    for (const Tables *own = collector->tables; own < collector->tables + collector->worker_count; own++)
        for (size_t i = 0; i < own->is_used.count; i++)
            location_is_used[i] |= own->is_used.items[i];
    return true;
}
