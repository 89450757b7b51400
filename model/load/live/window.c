#include "model/load/live/window.h"

#include "base/sort.h"
#include "model/load/loader.h"

static uint32_t copy_stack(StackTree *to, const Stack *stack, const uint32_t *numbers)
{
    uint32_t places[LIMIT_STACK_DEPTH];
    const CallChain chain = stack_chain(stack, places);
    for (uint32_t i = 0; numbers && i < chain.depth; i++)
        places[i] = numbers[places[i]];
    return stack_tree_add(to, &chain);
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
    for (size_t i = 0; samples->raw_data && i < samples->count; i++) {
        uint32_t *detail = &samples->raw_data[i];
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
        stacks[i] = copy_stack(&window->stacks, &tables->stacks.items[i], numbers);
    for (size_t i = 0; i < loader->threads.count; i++)
        threads[i] = add_thread(window, &loader->threads.items[i]);
    copy_raw_data(&tables->samples, &tables->raw_data, &window->raw_data, &window->raw_memory);
    Samples *samples = &window->samples;
    size_t in_order = samples->count;
    for (size_t row = 0; row < tables->samples.count; row++) {
        Sample sample = samples_get(&tables->samples, row);
        while (in_order && samples->time[in_order - 1] > sample.time)
            in_order--;
        sample.stack = stacks[sample.stack];
        sample.thread = threads[sample.thread];
        sample.layout = reintern(&window->layouts, &tables->layouts, layouts, sample.layout);
        samples_add(samples, &sample);
    }
    samples_sort(samples, (Range){in_order, samples->count});
    stack_tree_free(&tables->stacks);
    interner_free(&tables->layouts);
    samples_free(&tables->samples);
    vec_free(&tables->raw_data);
    arena_free(&tables->raw_memory);
    vec_free(&loader->threads);
}

void window_copy(const Window *window, Loader *loader, uint32_t *numbers)
{
    SampleTables *tables = &loader->tables;
    AUTO_FREE uint32_t *stacks = indices_new(window->stacks.count),
                       *threads = indices_new(window->threads.entries.count),
                       *layouts = indices_new(window->layouts.entries.count);
    for (size_t row = 0; row < window->samples.count; row++) {
        Sample sample = samples_get(&window->samples, row);
        if (stacks[sample.stack] == NONE)
            stacks[sample.stack] = copy_stack(&tables->stacks, &window->stacks.items[sample.stack], NULL);
        if (threads[sample.thread] == NONE) {
            threads[sample.thread] = vec_next_index(&loader->threads);
            vec_push(&loader->threads, thread_of_key(interned(&window->threads, sample.thread), &window->comms));
        }
        sample.stack = stacks[sample.stack];
        sample.thread = threads[sample.thread];
        sample.layout = reintern(&tables->layouts, &window->layouts, layouts, sample.layout);
        samples_add(&tables->samples, &sample);
    }
    copy_raw_data(&tables->samples, &window->raw_data, &tables->raw_data, &tables->raw_memory);
    vec_foreach (stack, &tables->stacks)
        for (uint32_t node = 0; node < stack->depth - stack->shared; node++)
            numbers[stack->own[node]] = 0;
}

void window_free(Window *window)
{
    samples_free(&window->samples);
    stack_tree_free(&window->stacks);
    interner_free(&window->layouts);
    interner_free(&window->threads);
    interner_free(&window->comms);
    vec_free(&window->raw_data);
    arena_free(&window->raw_memory);
}
