#include "model/load/perf/collect.h"

#include "model/load/perf/counters.h"

#include "model/load/perf/idle_loop.h"
#include "model/load/perf/python_stacks.h"
#include "model/load/perf/stack_hash.h"
#include "model/load/perf/stitch.h"
#include "model/load/perf/unwind_input.h"
#include "perfdata/chunks.h"

#include <inttypes.h>

/* A trace is interned as this and then its frames. */
typedef struct {
    uint64_t task, end;
} TraceHead;

/* What is true of a thread between two changes. */
typedef struct {
    int32_t pid, tid;
    MomentBounds bounds;
    Space space, kernel_space;
    uint32_t thread;
    const PythonThread *python; /* or NULL */
} TaskState;

enum { KNOWN_TASKS = 256 };

typedef struct {
    Unwinder *unwinder;
    TaskState tasks[KNOWN_TASKS];
    UnwindInputStorage storage;
    uint32_t *drafted, *free_room; /* the locations of a batch's drafts */
    bool keeps_layouts;            /* only single samples have runtime addresses */
    Placement placements[LIMIT_STACK_DEPTH];
    Map stacks;             /* its own numbers, by their hashes. A stack may have several */
    IndexVec first_layouts; /* for each of those */
    Interner layouts, threads;
    size_t offered_layouts, offered_threads;
    Interner traces;
    Buffer trace;
    size_t first_trace;
} Worker;

typedef struct {
    const Recording *recording;
    Loader *loader;
    bool stitch, has_counters;
    size_t worker_count;
    Worker *workers;
    RawDataKeeper *raw_data; /* NULL unless fields are kept */
    ChunkJoin *join;
    PythonSamples *python;
    MappedDso *python_dso; /* NULL if there are none */
} Collector;

/* A stack that is yet to be looked up. */
typedef struct {
    CallChain chain;
    uint32_t layout;
} SampleDraft;

static SampleDraft draft_stack(Worker *worker, const StackFrame *frames, size_t depth, size_t inferred_from,
                               StackEnd end)
{
    uint32_t *locations = worker->free_room;
    worker->free_room += depth;
    for (size_t i = 0; i < depth; i++)
        locations[i] = frames[i].location->id;
    size_t placed = 0;
    uint64_t bias = 0;
    for (size_t i = 0; worker->keeps_layouts && i < depth; i++) {
        const RawLocation *location = frames[i].location;
        if (frames[i].address - location->address != bias) {
            bias = frames[i].address - location->address;
            worker->placements[placed++] = (Placement){i, bias};
        }
    }
    return (SampleDraft){{locations, (uint32_t)depth, (uint32_t)inferred_from, (uint8_t)end},
                         intern(&worker->layouts, worker->placements, placed * sizeof(Placement))};
}

static uint32_t intern_trace(Worker *worker, const RawSample *raw)
{
    const Unwinder *unwinder = worker->unwinder;
    if ((unwinder->end != END_COMPLETE && unwinder->end != END_DUMP_EXHAUSTED) || unwinder->inferred_from != SIZE_MAX)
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
                       moment_bounds(collector->recording, own),
                       machine_space(machine, raw->pid, moment),
                       machine_kernel_space(machine, moment),
                       intern(&worker->threads, &thread, sizeof thread),
                       python_thread_of(collector->python, raw->tid)};
}

static inline const TaskState *task_of(const Collector *collector, Worker *worker, const RawSample *raw)
{
    TaskState *task = &worker->tasks[(uint32_t)raw->tid % KNOWN_TASKS];
    if (task->tid != raw->tid || task->pid != raw->pid || !moment_holds(task->bounds, collector->recording, raw))
        *task = find_task(collector, worker, raw);
    return task;
}

/* A sample of a batch, before it is unwound. */
typedef struct {
    Space space, kernel_space;
    const PythonThread *python;
    uint32_t thread, raw_data;
    uint32_t trace;           /* or NONE */
    bool is_decided_by_chain; /* which its hash is then of */
    StackHash hash;
    uint32_t stack;    /* NONE until it is known */
    SampleDraft draft; /* of a stack that was known, just the layout */
} PendingSample;

static void unwind_sample(const Collector *collector, Worker *worker, const RawSample *raw, PendingSample *pending)
{
    UnwindInput input =
        unwind_input_of(collector->recording, raw, pending->space, pending->kernel_space, &worker->storage);
    Unwinder *unwinder = worker->unwinder;
    if (pending->python)
        input.watched_code = python_interpreter_at(pending->python, raw->time);
    unwinder_run(unwinder, &input);
    if (pending->python)
        add_python_frames(&(PythonJoin){collector->python, collector->python_dso, pending->python}, &input, unwinder);
    BatchState *batch_state = collector->loader->batch_state;
    uint64_t cookie = worker->storage.missing_cookie;
    if (cookie && unwinder->end == END_RECORDED) {
        unwinder->end = END_DEFERRED;
        if (batch_state)
            vec_push(&batch_state->deferred, (DeferredSample){raw->time, cookie, raw->pid, raw->tid});
    }
    pending->draft = draft_stack(worker, unwinder->frames, unwinder->depth,
                                 MIN(unwinder->inferred_from, unwinder->depth), unwinder->end);
    pending->trace = collector->stitch && !pending->python ? intern_trace(worker, raw) : NONE;
    if (pending->is_decided_by_chain && !worker->storage.has_deferred_part && pending->trace == NONE)
        return;
    pending->hash = hash_stack(pending->draft.chain);
    map_expect(&worker->stacks, pending->hash.high, pending->hash.low);
}

static void number_stack(Worker *worker, ChunkSamples *collected, PendingSample *pending)
{
    const SampleDraft *draft = &pending->draft;
    const uint32_t fresh = vec_next_index(&worker->first_layouts);
    pending->stack = map_intern(&worker->stacks, pending->hash.high, pending->hash.low, fresh);
    if (pending->stack != fresh)
        return;
    vec_push(&worker->first_layouts, draft->layout);
    vec_push(&collected->stacks, draft->chain);
    vec_append(&collected->locations, draft->chain.locations, draft->chain.depth);
}

/* Filled in where it lies: copying a sample that has just been written field by field stalls the CPU. */
static inline Sample *keep(const Collector *collector, ChunkSamples *collected, const RawSample *raw,
                           const PendingSample *pending, uint64_t counter)
{
    if (collector->has_counters)
        vec_push(&collected->counters, counter);
    if (collector->stitch)
        vec_push(&collected->traces, (uint64_t)collected->worker << 32 | pending->trace);
    vec_reserve(&collected->samples, 1);
    Sample *sample = memset(&collected->samples.items[collected->samples.count++], 0, sizeof *sample);
    sample->time = raw->time;
    sample->weight = raw->period;
    sample->stack = pending->stack;
    sample->thread = pending->thread;
    sample->layout = pending->draft.layout;
    sample->cpu = (uint16_t)MIN((uint32_t)raw->cpu, NO_CPU);
    sample->event = (uint16_t)raw->event;
    sample->raw_data = pending->raw_data;
    return sample;
}

static void keep_counters(const Collector *collector, ChunkSamples *collected, const RawSample *raw,
                          const PendingSample *pending)
{
    for (size_t i = 0; i < raw->counters.count; i++) {
        CounterReading reading = sample_counter(raw, i);
        uint32_t event = events_find_id(&collector->recording->events, reading.id);
        if (event == NONE)
            continue;
        Sample *sample = keep(collector, collected, raw, pending, reading.id + 1);
        sample->event = (uint16_t)event;
        sample->weight = reading.value;
        sample->raw_data = event == raw->event ? pending->raw_data : 0;
    }
}

static inline void collect_sample(const Collector *collector, Worker *worker, ChunkSamples *collected,
                                  const RawSample *raw, PendingSample *pending)
{
    if (pending->stack == NONE)
        number_stack(worker, collected, pending);
    if (raw->counters.count)
        keep_counters(collector, collected, raw, pending);
    else
        keep(collector, collected, raw, pending, 0);
}

/* Memory is slow, so each loop over the batch asks for what the next will read. */
static void recall_chains(Worker *worker, const RawSample *batch, PendingSample *pending, size_t count)
{
    enum { MOST_REMEMBERED = 1 << 20 };
    if (worker->stacks.count > MOST_REMEMBERED)
        map_free(&worker->stacks);
    for (size_t i = 0; i < count; i++) {
        if (!pending[i].is_decided_by_chain)
            continue;
        pending[i].hash = hash_recorded_chain(&batch[i], pending[i].space, pending[i].kernel_space);
        map_expect(&worker->stacks, pending[i].hash.high, pending[i].hash.low);
    }
    for (PendingSample *next = pending; next < pending + count; next++)
        next->stack = next->is_decided_by_chain ? map_get(&worker->stacks, next->hash.high, next->hash.low) : NONE;
    for (PendingSample *next = pending; next < pending + count; next++)
        if (next->stack != NONE)
            next->draft.layout = worker->first_layouts.items[next->stack];
}

static void offer_chunk(const Collector *collector, Worker *worker, size_t chunk)
{
    ChunkSamples *collected = chunk_join_slot(collector->join, chunk);
    while (worker->offered_layouts < worker->layouts.entries.count)
        vec_push(&collected->layouts, worker->layouts.entries.items[worker->offered_layouts++]);
    while (worker->offered_threads < worker->threads.entries.count)
        vec_push(&collected->threads, worker->threads.entries.items[worker->offered_threads++]);
    chunk_join_offer(collector->join, chunk);
}

static void collect_batch(void *context, size_t chunk, size_t worker_index, const RawSample *batch, size_t count)
{
    const Collector *collector = context;
    Worker *worker = &collector->workers[worker_index];
    ChunkSamples *collected = chunk_join_slot(collector->join, chunk);
    if (count && !collected->samples.items) {
        chunk_join_begin(collector->join, chunk);
        vec_reserve(&collected->samples, collector->recording->chunks.items[chunk].sample_count);
    }
    collected->worker = worker_index;
    if (!count) {
        offer_chunk(collector, worker, chunk);
        return;
    }
    PendingSample pending[SAMPLE_BATCH];
    for (size_t i = 0; i < count; i++) {
        const TaskState *task = task_of(collector, worker, &batch[i]);
        pending[i].space = task->space;
        pending[i].kernel_space = task->kernel_space;
        pending[i].thread = task->thread;
        pending[i].python = task->python;
        pending[i].raw_data =
            collector->raw_data ? raw_data_keep(collector->raw_data, chunk, worker_index, &batch[i]) : 0;
        pending[i].trace = NONE;
        pending[i].is_decided_by_chain = chain_decides_stack(&batch[i]) && !task->python;
    }
    recall_chains(worker, batch, pending, count);
    for (size_t i = 0; i < count; i++)
        if (pending[i].stack == NONE && batch[i].mode == MISC_USER)
            unwinder_expect(worker->unwinder, pending[i].space, batch[i].ip);
    worker->free_room = worker->drafted;
    for (size_t i = 0; i < count; i++) {
        if (!pending[i].is_decided_by_chain && i + 1 < count)
            expect_dump(worker->unwinder, &batch[i + 1]);
        if (pending[i].stack == NONE)
            unwind_sample(collector, worker, &batch[i], &pending[i]);
    }
    for (size_t i = 0; i < count; i++)
        collect_sample(collector, worker, collected, &batch[i], &pending[i]);
}

static void stitch(const Collector *collector, const JoinedChunks *joined)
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
    SampleTables *tables = joined->tables;
    for (size_t row = 0; row < joined->traces.count; row++) {
        Worker *worker = &collector->workers[joined->traces.items[row] >> 32];
        const uint32_t own = (uint32_t)joined->traces.items[row];
        const Trace *trace = own == NONE ? NULL : &traces.items[worker->first_trace + own];
        size_t depth = trace ? stitch_frames(trace, worker->unwinder->frames) : 0;
        if (!depth)
            continue;
        worker->free_room = worker->drafted;
        SampleDraft draft = draft_stack(worker, worker->unwinder->frames, depth, trace->depth, END_STITCHED);
        const Interned layout = worker->layouts.entries.items[draft.layout];
        Sample sample = samples_get(&tables->samples, row);
        sample.stack = stack_tree_add(&tables->stacks, &draft.chain);
        sample.layout = intern(&tables->layouts, layout.data, layout.size);
        samples_set(&tables->samples, row, &sample);
    }
    vec_free(&traces);
}

static void start_workers(Collector *collector)
{
    const Loader *loader = collector->loader;
    collector->workers = xcalloc(collector->worker_count, sizeof(Worker));
    for (Worker *worker = collector->workers; worker < collector->workers + collector->worker_count; worker++) {
        worker->unwinder = loader->batch_state ? loader->batch_state->unwinder : unwinder_new(loader->machine);
        worker->keeps_layouts = loader->options->needs & NEEDS_SINGLE_SAMPLES;
        worker->drafted = xmalloc(sizeof(uint32_t[SAMPLE_BATCH][LIMIT_STACK_DEPTH])); /* few of its pages are touched */
    }
}

static void free_workers(Collector *collector)
{
    for (Worker *worker = collector->workers; worker < collector->workers + collector->worker_count; worker++) {
        free(worker->drafted);
        unwinder_free(collector->loader->batch_state ? NULL : worker->unwinder);
        vec_free(&worker->first_layouts);
        map_free(&worker->stacks);
        interner_free(&worker->layouts);
        interner_free(&worker->threads);
        interner_free(&worker->traces);
        vec_free(&worker->trace);
    }
    free(collector->workers);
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

static void note_sampled_events(Recording *recording, const Samples *samples)
{
    EventAttr *attrs = recording->events.attrs.items;
    for (size_t row = 0; row < (samples->event ? samples->count : MIN(samples->count, 1)); row++)
        attrs[samples_get(samples, row).event].was_sampled = true;
}

void collect_samples(Loader *loader, double deadline)
{
    const Recording *recording = loader->recording;
    const LoadOptions *options = loader->options;
    Warnings *warnings = &loader->draft->warnings;
    const size_t workers = CLAMP(recording->chunks.count, 1, options->workers);
    Collector collector = {recording, loader, options->stitch, .worker_count = workers,
                           .raw_data = raw_data_keeper_new(loader->draft, recording->chunks.count, workers)};
    PythonSamples python = {0};
    collector.python = loader->batch_state ? &loader->batch_state->python : &python;
    python_samples_read(collector.python, options->search.runtime_folder);
    if (collector.python->threads.count)
        collector.python_dso = machine_python_code(loader->machine);
    vec_foreach (attr, &recording->events.attrs)
        collector.has_counters |= (attr->sample_type & SAMPLE_READ) != 0;
    const bool merges =
        !(options->needs & NEEDS_SINGLE_SAMPLES) && !collector.has_counters && !recording_hides_idle_loop(recording);
    if (!merges)
        samples_reserve(&loader->tables.samples, (size_t)recording->sample_count);
    JoinedChunks joined = {.tables = &loader->tables};
    collector.join = chunk_join_new(&joined, recording->chunks.count, workers, collector.raw_data, merges);
    start_workers(&collector);
    ChunkLosses losses = recording_read_samples(loader->recording, workers, options->search.progress, deadline,
                                                collect_batch, &collector);
    chunk_join_finish(collector.join);
    if (losses.stopped)
        loader->draft->is_partial = true;
    warn_of_losses(&losses, warnings);
    if (collector.raw_data)
        raw_data_keeper_finish(collector.raw_data, &loader->tables, warnings);
    if (options->stitch)
        stitch(&collector, &joined);
    free_workers(&collector);
    python_samples_free(&python);
    stack_tree_rest(&loader->tables.stacks);
    if (collector.has_counters)
        subtract_counters(loader, &joined);
    if (recording->switch_log.is_wanted)
        note_sampled_events(loader->recording, &loader->tables.samples);
    vec_foreach (entry, &joined.threads.entries)
        vec_push(&loader->threads, thread_of_key(entry->data, &loader->machine->names));
    interner_free(&joined.threads);
    vec_free(&joined.counters);
    vec_free(&joined.traces);
}
