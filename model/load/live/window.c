#include "model/load/live/window.h"

#include "base/sort.h"
#include "model/load/collector.h"

uint32_t window_add_stack(Window *window, Stack stack)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < stack.depth; i++)
        hash = stack_hash_step(hash, stack.locations[i]);
    return stack_set_add(&window->stacks, &stack, stack_hash_end(hash));
}

static uint32_t add_stack(Window *window, Stack stack, const uint32_t *numbers)
{
    uint32_t places[LIMIT_STACK_DEPTH];
    for (uint32_t i = 0; i < stack.depth; i++)
        places[i] = numbers[stack.locations[i]];
    stack.locations = places;
    return window_add_stack(window, stack);
}

static uint32_t add_thread(Window *window, const Thread *thread)
{
    ThreadKey key = {thread->pid, thread->tid,
                     thread->comm ? intern(&window->comms, thread->comm, strlen(thread->comm)) : NONE};
    return intern(&window->threads, &key, sizeof key);
}

/* Copies the raw data that the samples use, and renumbers their details. */
static void copy_raw_data(Samples *samples, const RawDataTable *from, RawDataTable *to, Arena *memory)
{
    AUTO_FREE uint32_t *details = xcalloc(1 + from->count, sizeof *details);
    for (size_t i = 0; from->count && i < samples->count; i++) {
        uint32_t *detail = &samples->items[i].detail;
        if (*detail && !details[*detail]) {
            RawData data = from->items[*detail - 1];
            data.bytes = arena_copy(memory, data.bytes, data.size);
            vec_push(to, data);
            details[*detail] = vec_next_index(to);
        }
        *detail = details[*detail];
    }
}

void window_add(Window *window, Loader *loader, const uint32_t *numbers)
{
    SampleTables *tables = &loader->tables;
    AUTO_FREE uint32_t *stacks = indices_new(tables->stacks.count), *threads = indices_new(loader->threads.count),
                       *layouts = indices_new(tables->layouts.entries.count);
    for (size_t i = 0; i < tables->stacks.count; i++)
        stacks[i] = add_stack(window, tables->stacks.items[i], numbers);
    for (size_t i = 0; i < loader->threads.count; i++)
        threads[i] = add_thread(window, &loader->threads.items[i]);
    copy_raw_data(&tables->samples, &tables->raw_data, &window->raw_data, &window->raw_memory);
    Samples *samples = &window->samples;
    size_t in_order = tables->samples.count ? vec_count_up_to(samples, time, tables->samples.items->time) : 0;
    vec_foreach (sample, &tables->samples) {
        sample->stack = stacks[sample->stack];
        sample->thread = threads[sample->thread];
        sample->layout = reintern(&window->layouts, &tables->layouts, layouts, sample->layout);
        vec_push(samples, *sample);
    }
    if (tables->samples.count)
        sort_by_leading_key(samples->items + in_order, samples->count - in_order, sizeof(Sample));

    vec_free(&tables->stacks);
    arena_free(&tables->stack_memory);
    interner_free(&tables->layouts);
    vec_free(&tables->samples);
    vec_free(&tables->raw_data);
    arena_free(&tables->raw_memory);
    vec_free(&loader->threads);
}

static uint32_t copy_stack(Stack stack, SampleTables *tables, uint32_t *numbers)
{
    stack.locations = arena_copy(&tables->stack_memory, stack.locations, stack.depth * sizeof(uint32_t));
    for (uint32_t i = 0; i < stack.depth; i++)
        numbers[stack.locations[i]] = 0;
    vec_push(&tables->stacks, stack);
    return vec_next_index(&tables->stacks) - 1;
}

void window_copy(const Window *window, Loader *loader, uint32_t *numbers)
{
    SampleTables *tables = &loader->tables;
    AUTO_FREE uint32_t *stacks = indices_new(window->stacks.stacks.count),
                       *threads = indices_new(window->threads.entries.count),
                       *layouts = indices_new(window->layouts.entries.count);
    vec_append(&tables->samples, window->samples.items, window->samples.count);
    copy_raw_data(&tables->samples, &window->raw_data, &tables->raw_data, &tables->raw_memory);
    vec_foreach (sample, &tables->samples) {
        if (stacks[sample->stack] == NONE)
            stacks[sample->stack] = copy_stack(window->stacks.stacks.items[sample->stack], tables, numbers);
        if (threads[sample->thread] == NONE) {
            threads[sample->thread] = vec_next_index(&loader->threads);
            vec_push(&loader->threads, thread_of_key(interned(&window->threads, sample->thread), &window->comms));
        }
        sample->stack = stacks[sample->stack];
        sample->thread = threads[sample->thread];
        sample->layout = reintern(&tables->layouts, &window->layouts, layouts, sample->layout);
    }
}

void window_free(Window *window)
{
    vec_free(&window->samples);
    stack_set_free(&window->stacks);
    interner_free(&window->layouts);
    interner_free(&window->threads);
    interner_free(&window->comms);
    vec_free(&window->raw_data);
    arena_free(&window->raw_memory);
}
