/* Unwinds the samples of each chunk. */
#include "model/load/collector.h"

#include "model/load/chain_memo.h"
#include "model/load/idle_loop.h"
#include "model/load/stitch.h"
#include "model/load/unwind_input.h"
#include "perfdata/chunks.h"

#include <inttypes.h>

/* A trace is interned as this and then its frames. */
typedef struct {
    uint64_t task, end;
} TraceHead;

/* What is true of a thread between two changes. */
typedef struct {
    int32_t pid, tid;
    Interval interval;
    Space space, kernel_space;
    uint32_t thread;
} TaskState;

enum { KNOWN_TASKS = 256 };

typedef struct Worker {
    Unwinder *unwinder;
    TaskState tasks[KNOWN_TASKS];
    UnwindInputStorage storage;
    ChainMemo memo;
    uint32_t *drafted, *free_room; /* the locations of a batch's drafts */
    Placement placements[LIMIT_STACK_DEPTH];
    Tables tables;
    Interner traces;
    Buffer trace;
    size_t first_trace;
} Worker;

/* A stack that is yet to be looked up. */
typedef struct {
    Stack stack;
    uint32_t hash, layout;
} Draft;

static Draft draft_stack(Worker *worker, const StackFrame *frames, size_t depth, size_t inferred_from, StackEnd end)
{
    uint32_t *locations = worker->free_room;
    worker->free_room += depth;
    size_t placed = 0;
    uint64_t bias = 0, hash = 0;
    for (size_t i = 0; i < depth; i++) {
        const RawLocation *location = frames[i].location;
        hash = stack_hash_step(hash, locations[i] = location->id);
        if (frames[i].address - location->address != bias) {
            bias = frames[i].address - location->address;
            worker->placements[placed++] = (Placement){i, bias};
        }
    }
    stack_set_expect(&worker->tables.stacks, stack_hash_end(hash));
    return (Draft){{locations, (uint32_t)depth, (uint32_t)inferred_from, (uint8_t)end},
                   stack_hash_end(hash),
                   intern(&worker->tables.layouts, worker->placements, placed * sizeof(Placement))};
}

static void mark_used(Worker *worker, const Stack *stack)
{
    __typeof__(worker->tables.is_used) *is_used = &worker->tables.is_used;
    while (is_used->count < worker->unwinder->machine->locations.count)
        vec_push(is_used, false);
    stack_mark_locations(stack, is_used->items);
}

static StackNumbers add_stack(Worker *worker, const Draft *draft)
{
    StackSet *set = &worker->tables.stacks;
    size_t known = set->stacks.count;
    uint32_t stack = stack_set_add(set, &draft->stack, draft->hash);
    if (stack == known)
        mark_used(worker, &draft->stack);
    return (StackNumbers){stack, draft->layout};
}

static uint32_t intern_trace(Worker *worker, const RawSample *raw)
{
    const Unwinder *unwinder = worker->unwinder;
    if (unwinder->end != END_COMPLETE && unwinder->end != END_DUMP_EXHAUSTED)
        return NONE;
    TraceHead head = {(uint64_t)(uint32_t)raw->pid << 32 | (uint32_t)raw->tid, unwinder->end};
    worker->trace.count = 0;
    vec_append(&worker->trace, &head, sizeof head);
    vec_append(&worker->trace, unwinder->frames, unwinder->depth * sizeof(StackFrame));
    return intern(&worker->traces, worker->trace.items, worker->trace.count);
}

static TaskState find_task(const Collector *collector, Worker *worker, const RawSample *raw)
{
    const Machine *machine = collector->loader->machine;
    const BatchState *batch_state = collector->loader->batch_state;
    Moment own = sample_moment(collector->recording, raw), moment = own + (batch_state ? batch_state->first_moment : 0);
    ThreadKey thread = {raw->pid, raw->tid, machine_comm(machine, raw->tid, moment)};
    return (TaskState){raw->pid,
                       raw->tid,
                       moment_interval(collector->recording, own),
                       machine_space(machine, raw->pid, moment),
                       machine_kernel_space(machine, moment),
                       intern(&worker->tables.threads, &thread, sizeof thread)};
}

static inline const TaskState *task_of(const Collector *collector, Worker *worker, const RawSample *raw)
{
    TaskState *task = &worker->tasks[(uint32_t)raw->tid % KNOWN_TASKS];
    if (task->tid != raw->tid || task->pid != raw->pid || !interval_holds(task->interval, collector->recording, raw))
        *task = find_task(collector, worker, raw);
    return task;
}

/* A sample of a batch, before it is unwound. */
typedef struct {
    Space space, kernel_space;
    uint32_t thread, detail;
    uint32_t trace; /* or NONE */
    bool has_key;
    StackNumbers known; /* its stack is NONE unless the memo had it */
    ChainKey key;
    Draft draft; /* otherwise */
} Pending;

static void unwind_sample(const Collector *collector, Worker *worker, const RawSample *raw, Pending *pending)
{
    UnwindInput input =
        unwind_input_of(collector->recording, raw, pending->space, pending->kernel_space, &worker->storage);
    Unwinder *unwinder = worker->unwinder;
    unwinder_run(unwinder, &input);
    BatchState *batch_state = collector->loader->batch_state;
    uint64_t cookie = worker->storage.missing_cookie;
    if (cookie && unwinder->end == END_RECORDED) {
        unwinder->end = END_DEFERRED;
        if (batch_state)
            vec_push(&batch_state->deferred, (DeferredSample){raw->time, cookie, raw->pid, raw->tid});
    }
    pending->draft = draft_stack(worker, unwinder->frames, unwinder->depth, unwinder->depth, unwinder->end);
    pending->trace = collector->stitch ? intern_trace(worker, raw) : NONE;
    pending->has_key &= !worker->storage.has_deferred_part && pending->trace == NONE;
}

/* Many stacks come only once, and would push those that repeat out of the memo. */
static void number_stack(Worker *worker, Pending *pending)
{
    size_t known = worker->tables.stacks.stacks.count;
    pending->known = add_stack(worker, &pending->draft);
    if (pending->has_key && pending->known.stack < known)
        chain_memo_add(&worker->memo, &pending->key, pending->known);
}

/* Filled in where it lies: copying a sample that has just been written field by field stalls the CPU. */
static inline Sample *keep(const Collector *collector, ChunkSamples *collected, const RawSample *raw,
                           const Pending *pending, uint64_t counter)
{
    if (collector->has_counters)
        vec_push(&collected->counters, counter);
    if (collector->stitch)
        vec_push(&collected->traces, pending->trace);
    vec_reserve(&collected->samples, 1);
    Sample *sample = memset(&collected->samples.items[collected->samples.count++], 0, sizeof *sample);
    sample->time = raw->time;
    sample->period = raw->period;
    sample->stack = pending->known.stack;
    sample->thread = pending->thread;
    sample->layout = pending->known.layout;
    sample->cpu = (uint16_t)MIN((uint32_t)raw->cpu, NO_CPU);
    sample->event = (uint16_t)raw->event;
    sample->detail = pending->detail;
    return sample;
}

static void keep_counters(const Collector *collector, ChunkSamples *collected, const RawSample *raw,
                          const Pending *pending)
{
    for (size_t i = 0; i < raw->counters.count; i++) {
        CounterReading reading = sample_counter(raw, i);
        uint32_t event = events_find_id(&collector->recording->events, reading.id);
        if (event == NONE)
            continue;
        Sample *sample = keep(collector, collected, raw, pending, reading.id + 1);
        sample->event = (uint16_t)event;
        sample->period = reading.value;
        sample->detail = event == raw->event ? pending->detail : 0;
    }
}

/* False if the sample has to be kept. */
static inline bool merge(Tables *tables, uint32_t stack, const RawSample *raw)
{
    if (stack == tables->mergers.count) {
        vec_push(&tables->mergers, (Merger){raw->period, 1, raw->event});
        return false;
    }
    Merger *merger = &tables->mergers.items[stack];
    if (merger->event != raw->event)
        return false;
    merger->periods = (merger->periods | raw->period) > INT64_MAX ? UINT64_MAX : merger->periods + raw->period;
    merger->count++;
    return true;
}

static inline void collect_sample(const Collector *collector, Worker *worker, ChunkSamples *collected,
                                  const RawSample *raw, Pending *pending)
{
    if (pending->known.stack == NONE)
        number_stack(worker, pending);
    if (collector->merges && merge(&worker->tables, pending->known.stack, raw))
        return;
    if (raw->counters.count)
        keep_counters(collector, collected, raw, pending);
    else
        keep(collector, collected, raw, pending, 0);
}

/* Memory is slow, so each loop over the batch asks for what the next will read. */
static void recall_chains(const Collector *collector, Worker *worker, const RawSample *batch, Pending *pending,
                          size_t count)
{
    if (!worker->memo.slots)
        worker->memo = chain_memo_new(collector->worker_count);
    const ChainMemo memo = worker->memo;
    for (size_t i = 0; i < count; i++) {
        if (!pending[i].has_key)
            continue;
        chain_key_set(&pending[i].key, &batch[i], pending[i].space, pending[i].kernel_space);
        __builtin_prefetch(chain_memo_first_slot(&memo, &pending[i].key));
    }
    for (const Pending *next = pending; next < pending + count; next++) {
        if (!next->has_key)
            continue;
        const KnownChain *entry = chain_memo_entry(&memo, chain_memo_first_slot(&memo, &next->key));
        __builtin_prefetch(entry);
        __builtin_prefetch((const char *)entry + CACHE_LINE);
    }
    for (Pending *next = pending; next < pending + count; next++) {
        const ChainSlot *slot = next->has_key ? chain_memo_find(&memo, &next->key) : NULL;
        if (!slot || !slot->start)
            continue;
        next->known = chain_memo_entry(&memo, slot)->result;
        if (collector->merges)
            __builtin_prefetch(&worker->tables.mergers.items[next->known.stack]);
    }
}

static inline void expect_dump(const RawSample *raw)
{
    enum { TOP_OF_DUMP = 1024 };
    prefetch(raw->registers.bytes, 0, raw->registers.count * sizeof(uint64_t));
    prefetch(raw->dump.bytes, 0, MIN(raw->dump.count, TOP_OF_DUMP));
}

static void collect_batch(void *context, size_t chunk, size_t worker_index, const RawSample *batch, size_t count)
{
    const Collector *collector = context;
    Worker *worker = &collector->workers[worker_index];
    ChunkSamples *collected = &collector->chunks[chunk];
    collected->worker = worker_index;
    Pending pending[SAMPLE_BATCH];
    bool has_keys = false;
    for (size_t i = 0; i < count; i++) {
        const TaskState *task = task_of(collector, worker, &batch[i]);
        pending[i].space = task->space;
        pending[i].kernel_space = task->kernel_space;
        pending[i].thread = task->thread;
        pending[i].detail =
            collector->raw_data ? raw_data_keep(collector->raw_data, chunk, worker_index, &batch[i]) : 0;
        pending[i].known.stack = pending[i].trace = NONE;
        has_keys |= pending[i].has_key = chain_decides_stack(&batch[i]);
    }
    if (has_keys)
        recall_chains(collector, worker, batch, pending, count);
    worker->free_room = worker->drafted;
    for (size_t i = 0; i < count; i++) {
        if (!pending[i].has_key && i + 1 < count)
            expect_dump(&batch[i + 1]);
        if (pending[i].known.stack == NONE)
            unwind_sample(collector, worker, &batch[i], &pending[i]);
    }
    for (size_t i = 0; i < count; i++)
        collect_sample(collector, worker, collected, &batch[i], &pending[i]);
}

static void stitch(Collector *collector)
{
    VEC(Trace) traces = {0};
    for (Worker *worker = collector->workers; worker < collector->workers + collector->worker_count; worker++) {
        worker->first_trace = traces.count;
        vec_foreach (entry, &worker->traces.entries) {
            const TraceHead *head = entry->data;
            vec_push(&traces, (Trace){.frames = (const StackFrame *)(head + 1),
                                      .depth = (entry->size - sizeof *head) / sizeof(StackFrame),
                                      .task = head->task,
                                      .is_whole = head->end == END_COMPLETE});
        }
    }
    stitch_traces(traces.items, traces.count);
    for (size_t chunk = 0; chunk < collector->recording->chunks.count; chunk++) {
        ChunkSamples *collected = &collector->chunks[chunk];
        Worker *worker = &collector->workers[collected->worker];
        StackFrame *frames = worker->unwinder->frames;
        for (size_t i = 0; i < collected->traces.count; i++) {
            const Trace *trace = collected->traces.items[i] == NONE
                                     ? NULL
                                     : &traces.items[worker->first_trace + collected->traces.items[i]];
            size_t depth = trace ? stitch_frames(trace, frames) : 0;
            if (!depth)
                continue;
            worker->free_room = worker->drafted;
            Draft draft = draft_stack(worker, frames, depth, trace->depth, END_STITCHED);
            StackNumbers stitched = add_stack(worker, &draft);
            collected->samples.items[i].stack = stitched.stack;
            collected->samples.items[i].layout = stitched.layout;
        }
    }
    vec_free(&traces);
}

/* What is left of the workers is their tables. */
static void retire_workers(Collector *collector)
{
    collector->tables = xcalloc(collector->worker_count, sizeof(Tables));
    for (size_t i = 0; i < collector->worker_count; i++) {
        Worker *worker = &collector->workers[i];
        stack_set_close(&worker->tables.stacks);
        collector->tables[i] = worker->tables;
        free(worker->drafted);
        unwinder_free(collector->loader->batch_state ? NULL : worker->unwinder);
        chain_memo_free(&worker->memo);
        interner_free(&worker->traces);
        vec_free(&worker->trace);
    }
    free(collector->workers);
    collector->workers = NULL;
}

static void share_out_table(const Collector *collector, Samples *table)
{
    const Recording *recording = collector->recording;
    const SwitchLog *log = &recording->switch_log;
    bool may_derive = log->is_wanted && (log->record_count || events_trace_scheduler(&recording->events));
    uint64_t derived = may_derive ? MAX(2 * recording->sample_count, recording->switch_count) : 0;
    /* Pages that stay untouched cost nothing, and moving the table to append derived rows would. */
    vec_reserve(table, (size_t)(recording->sample_count + derived));
    Sample *next = table->items;
    for (size_t i = 0; i < recording->chunks.count; i++) {
        collector->chunks[i].samples.items = next;
        next += collector->chunks[i].samples.capacity = recording->chunks.items[i].sample_count;
    }
}

static void warn_of_losses(const ChunkLosses *losses, Warnings *warnings)
{
    if (losses->undecodable)
        warnings_add(warnings,
                     "%" PRIu64
                     " damaged samples fit no event's layout and are left out, the first near offset %" PRIu64,
                     losses->undecodable, losses->first_offset);
    if (losses->vanished)
        warnings_add(warnings, "the file changed while it was read: %" PRIu64 " samples are lost", losses->vanished);
}

Collector *collect_samples(Loader *loader, double deadline)
{
    const Recording *recording = loader->recording;
    const LoadOptions *options = loader->options;
    size_t workers = CLAMP(recording->chunks.count, 1, options->workers);
    Collector *collector = xmalloc(sizeof *collector);
    *collector = (Collector){.recording = recording,
                             .loader = loader,
                             .stitch = options->stitch,
                             .workers = xcalloc(workers, sizeof(Worker)),
                             .worker_count = workers,
                             .chunks = xcalloc(recording->chunks.count, sizeof(ChunkSamples))};
    vec_foreach (attr, &recording->events.attrs)
        collector->has_counters |= (attr->sample_type & SAMPLE_READ) != 0;
    collector->merges = !(options->needs & NEEDS_SINGLE_SAMPLES) && !collector->has_counters && !collector->stitch &&
                        !recording_hides_idle_loop(recording);
    collector->raw_data = raw_data_keeper_new(builder_draft(loader->builder), recording->chunks.count, workers);
    if (collector_shares_table(collector))
        share_out_table(collector, &loader->tables.samples);
    for (Worker *worker = collector->workers; worker < collector->workers + workers; worker++) {
        worker->unwinder = loader->batch_state ? loader->batch_state->unwinder : unwinder_new(loader->machine);
        worker->drafted = xmalloc(sizeof(uint32_t[SAMPLE_BATCH][LIMIT_STACK_DEPTH])); /* few of its pages are touched */
    }

    ChunkLosses losses = recording_read_samples(loader->recording, workers, options->search.progress, deadline,
                                                collect_batch, collector);
    if (losses.stopped)
        builder_mark_partial(loader->builder);
    warn_of_losses(&losses, builder_warnings(loader->builder));
    if (collector->raw_data)
        raw_data_warn(collector->raw_data, builder_warnings(loader->builder));
    if (options->stitch)
        stitch(collector);
    retire_workers(collector);
    return collector;
}
