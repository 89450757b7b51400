/* Workers number stacks, layouts and threads on their own. The chunks are then joined in file order, which gives the
 * same final numbers for any count of workers. */
#include "model/load/loader.h"

#include "base/sort.h"
#include "model/load/chain_memo.h"
#include "model/load/evidence.h"
#include "model/load/stitch.h"
#include "perfdata/chunks.h"

#include <inttypes.h>

/* A stack is interned as these words and then its sites. */
enum { WORD_END, WORD_INFERRED_FROM, STACK_HEAD };

typedef struct {
    int32_t pid, tid;
    uint32_t comm;
} ThreadKey;

/* A trace is interned as this and then its frames. */
typedef struct {
    uint64_t task, stack;
} TraceHead;

typedef struct {
    Interner stacks, layouts, threads;
} Tables;

/* What is true of a thread at one moment. */
typedef struct {
    int32_t pid, tid;
    Moment moment;
    Space space, kernel_space;
    uint32_t thread;
    bool is_known;
} TaskState;

enum { KNOWN_TASKS = 256 };

typedef struct {
    Unwinder *unwinder;
    TaskState tasks[KNOWN_TASKS];
    Moment moment; /* of the latest sample */
    EvidenceStorage storage;
    ChainMemo memo;
    uint32_t words[STACK_HEAD + LIMIT_STACK_DEPTH];
    Placement placements[LIMIT_STACK_DEPTH];
    Tables tables;
    Interner traces;
    Buffer trace;
    size_t first_trace;
    uint32_t *final_stacks, *final_layouts, *final_threads;
} Worker;

/* Neighbours are filled by different workers, so each has cache lines of its own. */
typedef struct {
    char apart[64];
    size_t worker;
    VEC(Sample) samples;
    WordVec counters; /* only for events that read counters: whose total each sample's period still is, or 0 */
    IndexVec traces;  /* only when stitching */
} Harvest;

typedef struct {
    const Recording *recording;
    Machine *machine;
    bool stitch, has_counters;
    Worker *workers;
    size_t worker_count;
    Harvest *harvests;
    Tables tables;
    Map last_totals;
    VEC(Trace) traces;
} Collector;

static void intern_stack(Worker *worker, const StackFrame *frames, size_t depth, size_t inferred_from, StackEnd end,
                         Sample *sample)
{
    size_t placed = 0;
    uint64_t bias = 0;
    for (size_t i = 0; i < depth; i++) {
        const Site *site = frames[i].site;
        worker->words[STACK_HEAD + i] = site->id;
        if (frames[i].address - site->address != bias) {
            bias = frames[i].address - site->address;
            worker->placements[placed++] = (Placement){i, bias};
        }
    }
    worker->words[WORD_END] = end;
    worker->words[WORD_INFERRED_FROM] = (uint32_t)inferred_from;
    sample->stack = intern(&worker->tables.stacks, worker->words, (STACK_HEAD + depth) * sizeof(uint32_t));
    sample->layout = intern(&worker->tables.layouts, worker->placements, placed * sizeof(Placement));
}

static uint32_t intern_trace(Worker *worker, const RawSample *raw, const Sample *sample)
{
    const Unwinder *unwinder = worker->unwinder;
    if (unwinder->end != END_COMPLETE && unwinder->end != END_DUMP_EXHAUSTED)
        return NONE;
    TraceHead head = {(uint64_t)(uint32_t)raw->pid << 32 | (uint32_t)raw->tid, sample->stack};
    worker->trace.count = 0;
    vec_append(&worker->trace, &head, sizeof head);
    vec_append(&worker->trace, unwinder->frames, unwinder->depth * sizeof(StackFrame));
    return intern(&worker->traces, worker->trace.items, worker->trace.count);
}

/* Counts in the sample that lies just past the harvest's last. */
static inline void keep(const Collector *collector, Harvest *harvest, uint64_t counter, uint32_t trace)
{
    harvest->samples.count++;
    if (collector->has_counters)
        vec_push(&harvest->counters, counter);
    if (collector->stitch)
        vec_push(&harvest->traces, trace);
}

static const TaskState *task_of(const Collector *collector, Worker *worker, const RawSample *raw)
{
    Moment moment = worker->moment = sample_moment(collector->recording, raw, worker->moment);
    TaskState *task = &worker->tasks[(uint32_t)raw->tid % KNOWN_TASKS];
    if (task->is_known && task->moment == moment && task->tid == raw->tid && task->pid == raw->pid)
        return task;
    const Machine *machine = collector->machine;
    ThreadKey thread = {raw->pid, raw->tid, machine_comm(machine, raw->tid, moment)};
    *task = (TaskState){raw->pid,
                        raw->tid,
                        moment,
                        machine_space(machine, raw->pid, moment),
                        machine_kernel_space(machine, moment),
                        intern(&worker->tables.threads, &thread, sizeof thread),
                        true};
    return task;
}

/* A sample of a batch, before it is unwound. */
typedef struct {
    Space space, kernel_space;
    uint32_t thread;
    bool has_key;
    ChainKey key;
} Pending;

/* Sets the sample's stack and layout. Returns its trace, or NONE. */
static uint32_t unwind_sample(const Collector *collector, Worker *worker, const RawSample *raw, const Pending *pending,
                              Sample *sample)
{
    Evidence evidence = evidence_of(collector->recording, raw, pending->space, pending->kernel_space, &worker->storage);
    Unwinder *unwinder = worker->unwinder;
    unwinder_run(unwinder, &evidence);
    intern_stack(worker, unwinder->frames, unwinder->depth, unwinder->depth, unwinder->end, sample);
    uint32_t trace = collector->stitch ? intern_trace(worker, raw, sample) : NONE;
    if (pending->has_key && !worker->storage.has_deferred_part && trace == NONE)
        chain_memo_add(&worker->memo, &pending->key, (ChainResult){sample->stack, sample->layout});
    return trace;
}

static void keep_counters(const Collector *collector, Harvest *harvest, const RawSample *raw, Sample sample,
                          uint32_t trace)
{
    for (size_t i = 0; i < raw->counters.count; i++) {
        CounterReading reading = sample_counter(raw, i);
        uint32_t event = events_find_id(&collector->recording->events, reading.id);
        sample.event = (uint16_t)event;
        sample.period = reading.value;
        if (event == NONE)
            continue;
        vec_reserve(&harvest->samples, 1);
        harvest->samples.items[harvest->samples.count] = sample;
        keep(collector, harvest, reading.id + 1, trace);
    }
}

static void collect_sample(const Collector *collector, Worker *worker, Harvest *harvest, const RawSample *raw,
                           const Pending *pending)
{
    ChainResult known = {0};
    bool is_known = pending->has_key && chain_memo_find(&worker->memo, &pending->key, &known);
    vec_reserve(&harvest->samples, 1);
    Sample *sample = &harvest->samples.items[harvest->samples.count];
    *sample = (Sample){raw->time,           raw->period,  known.stack,
                       pending->thread,     known.layout, (uint16_t)MIN((uint32_t)raw->cpu, NO_CPU),
                       (uint16_t)raw->event};
    uint32_t trace = is_known ? NONE : unwind_sample(collector, worker, raw, pending, sample);
    if (raw->counters.count)
        keep_counters(collector, harvest, raw, *sample, trace);
    else
        keep(collector, harvest, 0, trace);
}

/* Memory is slow, so each step asks for what the next will read. */
static void collect_batch(void *context, size_t chunk, size_t worker_index, const RawSample *batch, size_t count)
{
    enum { TOP_OF_DUMP = 1024 };
    const Collector *collector = context;
    Worker *worker = &collector->workers[worker_index];
    Harvest *harvest = &collector->harvests[chunk];
    harvest->worker = worker_index;
    Pending pending[SAMPLE_BATCH];
    for (size_t i = 0; i < count; i++) {
        const TaskState *task = task_of(collector, worker, &batch[i]);
        pending[i].space = task->space;
        pending[i].kernel_space = task->kernel_space;
        pending[i].thread = task->thread;
        pending[i].has_key = chain_key_make(&worker->memo, &batch[i], task->space, task->kernel_space, &pending[i].key);
    }
    for (size_t i = 0; i < count; i++)
        if (pending[i].has_key)
            chain_memo_expect(&worker->memo, &pending[i].key);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count)
            prefetch(batch[i + 1].dump.bytes, 0, MIN(batch[i + 1].dump.count, TOP_OF_DUMP));
        collect_sample(collector, worker, harvest, &batch[i], &pending[i]);
    }
}

static void stitch(Collector *collector)
{
    for (Worker *worker = collector->workers; worker < collector->workers + collector->worker_count; worker++) {
        worker->first_trace = collector->traces.count;
        vec_foreach (entry, &worker->traces.entries) {
            const TraceHead *head = entry->data;
            const uint32_t *words = interned(&worker->tables.stacks, (uint32_t)head->stack);
            vec_push(&collector->traces, (Trace){.frames = (const StackFrame *)(head + 1),
                                                 .depth = (entry->size - sizeof *head) / sizeof(StackFrame),
                                                 .task = head->task,
                                                 .is_whole = words[WORD_END] == END_COMPLETE});
        }
    }
    stitch_traces(collector->traces.items, collector->traces.count);
    for (size_t chunk = 0; chunk < collector->recording->chunks.count; chunk++) {
        Harvest *harvest = &collector->harvests[chunk];
        Worker *worker = &collector->workers[harvest->worker];
        StackFrame *frames = worker->unwinder->frames;
        for (size_t i = 0; i < harvest->traces.count; i++) {
            const Trace *trace = harvest->traces.items[i] == NONE
                                     ? NULL
                                     : &collector->traces.items[worker->first_trace + harvest->traces.items[i]];
            size_t depth = trace ? stitch_frames(trace, frames) : 0;
            if (depth)
                intern_stack(worker, frames, depth, trace->depth, END_STITCHED, &harvest->samples.items[i]);
        }
    }
}

static uint32_t final_id(Interner *final, const Interner *own, uint32_t *memo, uint32_t id)
{
    if (memo[id] == NONE)
        memo[id] = intern(final, own->entries.items[id].data, own->entries.items[id].size);
    return memo[id];
}

/* Turns a counter's total into what it gained. An inherited counter keeps a total for each thread. */
static void take_gain(Collector *collector, WordVec *totals, uint64_t counter, Sample *sample)
{
    const EventAttr *attr = &collector->recording->events.attrs.items[sample->event];
    const ThreadKey *thread = interned(&collector->tables.threads, sample->thread);
    uint32_t index =
        map_intern(&collector->last_totals, counter, attr->inherit ? (uint32_t)thread->tid : 0, vec_next_index(totals));
    if (index == totals->count)
        vec_push(totals, 0);
    uint64_t total = sample->period;
    sample->period = total >= totals->items[index] ? total - totals->items[index] : 0;
    totals->items[index] = total;
}

static void join_chunks(Collector *collector, Profile *profile)
{
    for (Worker *worker = collector->workers; worker < collector->workers + collector->worker_count; worker++) {
        worker->final_stacks = indices_new(worker->tables.stacks.entries.count);
        worker->final_layouts = indices_new(worker->tables.layouts.entries.count);
        worker->final_threads = indices_new(worker->tables.threads.entries.count);
    }
    WordVec totals = {0};

    for (Harvest *harvest = collector->harvests; harvest < collector->harvests + collector->recording->chunks.count;
         harvest++) {
        const Worker *worker = &collector->workers[harvest->worker];
        for (size_t i = 0; i < harvest->samples.count; i++) {
            Sample sample = harvest->samples.items[i];
            uint64_t counter = collector->has_counters ? harvest->counters.items[i] : 0;
            sample.thread =
                final_id(&collector->tables.threads, &worker->tables.threads, worker->final_threads, sample.thread);
            if (counter)
                take_gain(collector, &totals, counter, &sample);
            if (counter && !sample.period)
                continue;
            sample.stack =
                final_id(&collector->tables.stacks, &worker->tables.stacks, worker->final_stacks, sample.stack);
            sample.layout =
                final_id(&collector->tables.layouts, &worker->tables.layouts, worker->final_layouts, sample.layout);
            vec_push(&profile->samples, sample);
        }
        if (collector->has_counters)
            vec_free(&harvest->samples);
        vec_free(&harvest->counters);
        vec_free(&harvest->traces);
    }
    vec_free(&totals);
}

static void tables_free(Tables *tables)
{
    interner_free(&tables->stacks);
    interner_free(&tables->layouts);
    interner_free(&tables->threads);
}

static void hand_over_tables(Tables *tables, Profile *profile)
{
    vec_foreach (entry, &tables->stacks.entries) {
        const uint32_t *words = entry->data;
        vec_push(&profile->stacks, (Stack){words + STACK_HEAD, (uint32_t)(entry->size / sizeof *words - STACK_HEAD),
                                           words[WORD_INFERRED_FROM], (uint8_t)words[WORD_END]});
    }
    vec_foreach (entry, &tables->threads.entries) {
        const ThreadKey *key = entry->data;
        const char *comm = key->comm == NONE ? NULL : interned(&profile->machine->names, key->comm);
        vec_push(&profile->threads,
                 (Thread){.pid = key->pid, .tid = key->tid, .comm = intern_name(&profile->strings, comm)});
    }
    profile->stack_memory = tables->stacks.arena;
    profile->layouts = tables->layouts;
    tables->stacks.arena = (Arena){0};
    tables->layouts = (Interner){0};
    tables_free(tables);
}

static void free_workers(Collector *collector)
{
    for (Worker *worker = collector->workers; worker < collector->workers + collector->worker_count; worker++) {
        unwinder_free(worker->unwinder);
        chain_memo_free(&worker->memo);
        tables_free(&worker->tables);
        interner_free(&worker->traces);
        vec_free(&worker->trace);
        free(worker->final_stacks);
        free(worker->final_layouts);
        free(worker->final_threads);
    }
    free(collector->workers);
}

/* Where each record is one sample, chunks are harvested straight into their places in the profile's table. */
static void share_out_table(const Collector *collector, Profile *profile)
{
    vec_reserve(&profile->samples, (size_t)collector->recording->sample_count);
    Sample *next = profile->samples.items;
    for (size_t i = 0; i < collector->recording->chunks.count; i++) {
        collector->harvests[i].samples.items = next;
        next += collector->harvests[i].samples.capacity = collector->recording->chunks.items[i].sample_count;
    }
}

void collect_samples(const Recording *recording, const LoadOptions *options, double deadline, Profile *profile)
{
    AUTO_FREE Harvest *harvests = xcalloc(recording->chunks.count, sizeof *harvests);
    size_t workers = CLAMP(recording->chunks.count, 1, options->workers);
    Collector collector = {.recording = recording,
                           .machine = profile->machine,
                           .stitch = options->stitch,
                           .workers = xcalloc(workers, sizeof(Worker)),
                           .worker_count = workers,
                           .harvests = harvests};
    vec_foreach (attr, &recording->events.attrs)
        collector.has_counters |= (attr->sample_type & SAMPLE_READ) != 0;
    if (!collector.has_counters)
        share_out_table(&collector, profile);
    for (size_t i = 0; i < workers; i++) {
        collector.workers[i].unwinder = unwinder_new(profile->machine);
        collector.workers[i].memo = chain_memo_new(workers);
    }

    ChunkLosses losses =
        recording_read_samples(recording, workers, options->search.progress, deadline, collect_batch, &collector);
    profile->is_partial |= losses.stopped;
    if (losses.undecodable)
        warnings_add(&profile->warnings,
                     "%" PRIu64
                     " damaged samples fit no event's layout and are left out, the first near offset %" PRIu64,
                     losses.undecodable, losses.first_offset);
    if (losses.vanished)
        warnings_add(&profile->warnings, "the file changed while it was read: %" PRIu64 " samples are lost",
                     losses.vanished);

    if (options->stitch)
        stitch(&collector);
    profile->is_stitched = options->stitch;
    join_chunks(&collector, profile);
    free_workers(&collector);
    hand_over_tables(&collector.tables, profile);
    map_free(&collector.last_totals);
    vec_free(&collector.traces);
    sort_by_leading_key(profile->samples.items, profile->samples.count, sizeof(Sample));
}
