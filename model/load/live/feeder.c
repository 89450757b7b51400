#include "model/load/live/feeder.h"

#include "base/mishaps.h"
#include "base/text.h"
#include "model/load/live/cpu_budget.h"
#include "model/load/live/deferred_chains.h"
#include "model/load/live/growing_code.h"
#include "model/load/load_warnings.h"
#include "model/load/perf/collect.h"
#include "model/load/perf/parse_formats.h"
#include "model/load/perf/replay.h"
#include "model/load/record/runtime_folder.h"

#include <malloc.h>

enum { MOST_WARNINGS = 32, FEW_SPACE_NODES = 1 << 17 };

static const double seconds_between_moves = 0.5, seconds_between_sweeps = 15;
/* An address that is met again within this time need not be looked up again. */
static const double seconds_to_keep_addresses = 45;
/* A task still runs for a moment after its exit record. */
static const uint64_t time_to_keep_tasks = 2 * SECOND;
/* A sample may get a stack that Python had so long ago. */
static const uint64_t time_to_keep_python = 20ULL * SECOND;

struct Feeder {
    const LiveSource *source;
    const LoadOptions *options;
    Warnings fresh_warnings, warnings;
    Rounds rounds;
    Machine *machine; /* NULL until the first batch */
    BatchState batch_state;
    GrowingCode growing_code;
    CpuBudget for_growing_code;
    Lives lives;
    IndexVec address_of_raw;
    AddressCache addresses;
    Store store;

    double seconds, idle_seconds, swept_at, compacted_at;
    uint64_t first, latest, now, start; /* in the stream's time; the last is the window's */
    size_t swept_nodes;
    uint64_t dropped, shown_losses;
    bool has_news, has_waits, has_ended;
    bool is_clocked; /* `first` is from our own clock, and no record's */
};

Feeder *feeder_new(const LiveSource *source, const LoadOptions *options)
{
    Feeder *feeder = xcalloc(1, sizeof *feeder);
    /* Left to itself, malloc soon takes the tables of each generation from the heap, which then grows by its holes. */
    if (source->window > 0)
        mallopt(M_MMAP_THRESHOLD, HUGE_PAGE / 2);
    feeder->source = source;
    feeder->options = options;
    feeder->addresses = (AddressCache){LIMIT_KEPT_DWARF, .joins_builds = true};
    feeder->store = store_new(source->name, options->needs, &feeder->addresses);
    feeder->for_growing_code = (CpuBudget){.share = 0.02, .most = 0.2};
    rounds_init(&feeder->rounds, &feeder->fresh_warnings);
    feeder->rounds.recording.switch_log.is_wanted = true;
    return feeder;
}

void feeder_free(Feeder *feeder)
{
    store_free(&feeder->store);
    address_cache_free(&feeder->addresses);
    vec_free(&feeder->address_of_raw);
    lives_free(&feeder->lives);
    growing_code_free(&feeder->growing_code);
    unwinder_free(feeder->batch_state.unwinder);
    map_free(&feeder->batch_state.counters);
    vec_free(&feeder->batch_state.totals);
    vec_free(&feeder->batch_state.deferred);
    python_samples_free(&feeder->batch_state.python);
    machine_free(feeder->machine);
    rounds_free(&feeder->rounds);
    warnings_free(&feeder->warnings);
    warnings_free(&feeder->fresh_warnings);
    free(feeder);
}

static void renew_growing_code(Feeder *feeder)
{
    if (!cpu_budget_is_left(&feeder->for_growing_code, feeder->seconds) ||
        !growing_code_renew(&feeder->growing_code, feeder->machine, &feeder->rounds.recording))
        return;
    vec_foreach (dso, &feeder->machine->dsos)
        if ((*dso)->read_size)
            address_cache_renew(&feeder->addresses, (*dso)->files);
    feeder->has_news = true;
}

/* The file may also be the part that several debug files share, which has an id of its own. */
static bool may_gain_from(Feeder *feeder, DsoFiles *files, const BuildId *id)
{
    if ((files->recorded.kind != DSO_FILE && files->recorded.kind != DSO_VDSO) || !dso_is_open(files))
        return false;
    return build_id_equal(files->file ? &files->file->build_id : &files->recorded.build_id, id) ||
           (files->file && address_cache_knows_flaw(&feeder->addresses, files));
}

void feeder_use_download(Feeder *feeder, const BuildId *id)
{
    feeder->has_news = true;
    for (size_t i = 0; id->size && feeder->machine && i < feeder->machine->dsos.count; i++) {
        MappedDso *dso = feeder->machine->dsos.items[i];
        if (!may_gain_from(feeder, dso->files, id))
            continue;
        machine_renew_dso(feeder->machine, dso);
        if (dso_open(dso->files))
            address_cache_renew(&feeder->addresses, dso->files);
    }
}

static void replay_batch(Feeder *feeder)
{
    Recording *recording = &feeder->rounds.recording;
    Machine *machine = feeder->machine;
    Identities identities = identities_find(recording, &feeder->options->search, &machine->files->strings.arena);
    Warnings unwanted = {0};
    JitDumps dumps = jit_dumps_read(recording, &identities, machine, &unwanted);
    growing_code_list_steps(&feeder->growing_code, &dumps, feeder->rounds.released);
    feeder->batch_state.first_moment = machine->now;
    replay_more(machine, recording, &identities, &dumps);
    unwinder_forget_ranges(feeder->batch_state.unwinder);
    warnings_free(&unwanted);
    jit_dumps_free(&dumps);
    identities_free(&identities);
}

/* A DSO's new locations are the last in its list. */
static void number_new_locations(Feeder *feeder)
{
    IndexVec *numbers = &feeder->address_of_raw;
    size_t known = numbers->count;
    vec_reserve(numbers, feeder->machine->locations.count - known);
    numbers->count = feeder->machine->locations.count;
    vec_foreach (entry, &feeder->machine->dsos) {
        const MappedDso *mapped = *entry;
        uint32_t dso = NONE;
        for (size_t i = mapped->locations.count; i-- && mapped->locations.items[i]->id >= known;) {
            const RawLocation *raw = mapped->locations.items[i];
            dso = dso == NONE ? address_cache_dso(&feeder->addresses, mapped->files) : dso;
            numbers->items[raw->id] = address_cache_find(&feeder->addresses, dso, raw->address, feeder->seconds);
        }
    }
}

static void join_user_parts(Feeder *feeder)
{
    UserParts parts = user_parts_take(&feeder->batch_state, &feeder->rounds.recording);
    number_new_locations(feeder);
    feeder->has_news |= parts.count != 0;
    user_parts_join(&parts, &feeder->store, feeder->address_of_raw.items);
}

static void collect_batch(Feeder *feeder)
{
    Loader loader = {&feeder->rounds.recording, feeder->options, feeder->store.draft, feeder->machine,
                     .batch_state = &feeder->batch_state};
    collect_samples(&loader, 0);
    number_new_locations(feeder);
    SampleTables *tables = &loader.tables;
    samples_sort(&tables->samples, (Range){0, tables->samples.count});
    threads_split_by_life(&loader.threads, &feeder->lives, &tables->samples);
    Samples blocked = take_blocked_stacks(&tables->samples, loader.recording);
    const SampleSource source = {&tables->samples,  &tables->stacks, &tables->layouts,
                                 &tables->raw_data, &loader.threads, feeder->address_of_raw.items};
    store_append(&feeder->store, &source, &blocked);
    samples_free(&blocked);
    stack_tree_free(&tables->stacks);
    interner_free(&tables->layouts);
    samples_free(&tables->samples);
    vec_free(&tables->raw_data);
    arena_free(&tables->raw_memory);
    vec_free(&loader.threads);
    feeder->has_news = true;
}

/* Names in a JIT's files hold only for the version that the address was found in, so they cannot wait. */
static void name_generated_code(Feeder *feeder)
{
    if (!address_cache_has_unasked(&feeder->addresses, true))
        return;
    AddressLookup *lookup = address_cache_ask(&feeder->addresses, true);
    lookup_run(lookup, NULL);
    address_cache_learn(&feeder->addresses, lookup);
}

/* With the losses of our own, and without derived events. */
static void describe_stream(Feeder *feeder)
{
    Recording recording = feeder->rounds.recording;
    if (feeder->dropped)
        recording.lost_records = MAX(recording.lost_records, recording.lost_samples) + feeder->dropped;
    feeder->store.draft->events.count = 0;
    describe_recording(&(Loader){&recording, feeder->options, feeder->store.draft, .machine = feeder->machine});
}

static void load_batch(Feeder *feeder)
{
    if (!feeder->machine) {
        feeder->machine = replay_start(&feeder->rounds.recording, &feeder->options->search);
        feeder->machine->files->target.is_live = true;
        feeder->batch_state.unwinder = unwinder_new(feeder->machine);
        describe_stream(feeder);
        /* They come before any record that a batch holds. */
        if (feeder->options->needs & NEEDS_FIELDS)
            parse_formats(&feeder->rounds.recording, feeder->store.draft);
    }
    lives_add_changes(&feeder->lives, &feeder->rounds.recording);
    vec_foreach (exit, &feeder->rounds.exits)
        lives_add_exit(&feeder->lives, exit->tid, exit->time);
    double before = thread_cpu_seconds();
    renew_growing_code(feeder);
    feeder->for_growing_code.spent += thread_cpu_seconds() - before;
    replay_batch(feeder);
    join_user_parts(feeder);
    if (feeder->rounds.recording.sample_count || feeder->rounds.recording.switch_count)
        collect_batch(feeder);
    before = thread_cpu_seconds();
    name_generated_code(feeder);
    feeder->for_growing_code.spent += thread_cpu_seconds() - before;
}

/* Each batch may say the same again. */
static void keep_if_new(Feeder *feeder, Warnings *fresh)
{
    vec_foreach (warning, fresh) {
        bool is_new = feeder->warnings.count < MOST_WARNINGS;
        vec_foreach (known, &feeder->warnings)
            is_new = is_new && !text_equal(*known, *warning);
        if (is_new)
            warnings_add(&feeder->warnings, "%s", *warning);
        feeder->has_news |= is_new;
    }
    warnings_free(fresh);
}

static void keep_new_warnings(Feeder *feeder)
{
    mishaps_collect(&feeder->fresh_warnings);
    keep_if_new(feeder, &feeder->fresh_warnings);
    keep_if_new(feeder, &feeder->store.draft->warnings);
}

/* A perf that we started uses our clock. If it attaches, it may never have a record with a time. */
static void find_first_time(Feeder *feeder)
{
    const EventAttr *attr = feeder->rounds.recording.events.attrs.items;
    if (feeder->first || !feeder->lives.all.count)
        return;
    feeder->is_clocked =
        !feeder->rounds.latest && feeder->source->stop && attr->clock == EVENT_CLOCK_MONOTONIC && !attr->starts_at_exec;
    feeder->first = feeder->is_clocked ? (uint64_t)(monotonic_seconds() * 1e9) : feeder->rounds.released;
}

/* A target that is idle sends nothing, and its time goes on all the same. Records that are held show that it is the
 * stream that is slow, and nothing is known yet of the time since. */
static void follow_time(Feeder *feeder, double elapsed, bool is_last)
{
    find_first_time(feeder);
    uint64_t latest = MAX(feeder->rounds.released, feeder->first);
    bool is_ours = feeder->source->stop;
    if (latest != feeder->latest || (is_last && !is_ours))
        feeder->idle_seconds = 0;
    else if (!feeder->rounds.held.count)
        feeder->idle_seconds += elapsed;
    feeder->latest = latest;
    feeder->now = feeder->latest ? feeder->latest + (uint64_t)(feeder->idle_seconds * 1e9) : 0;
    feeder->has_ended = is_last;
}

static bool has_window(const Feeder *feeder)
{
    return feeder->source->window > 0 && feeder->machine && feeder->rounds.recording.is_timed;
}

/* A stream that is all there is read like a file. */
static WaitInput wait_input(Feeder *feeder)
{
    const Store *store = &feeder->store;
    Recording *recording = &feeder->rounds.recording;
    const bool goes_by_clock = feeder->start > feeder->first || !feeder->has_ended ||
                               (feeder->source->stop && !recording->switch_log.coverage.time_range.end);
    return (WaitInput){recording,
                       store->draft,
                       store_window(store),
                       &store->draft->stacks,
                       &store->threads,
                       &feeder->lives,
                       goes_by_clock ? (Range){feeder->is_clocked ? feeder->first : 0, feeder->now} : (Range){0}};
}

/* A move costs as much as there are threads, so it is put off until it is at least `step` seconds. */
static void move_window(Feeder *feeder, double step)
{
    uint64_t start = MAX(feeder->start, feeder->now - MIN(feeder->now, (uint64_t)(feeder->source->window * 1e9)));
    if (!has_window(feeder) || start < feeder->start + (uint64_t)(step * 1e9))
        return;
    feeder->start = start;
    describe_stream(feeder);
    const WaitInput input = wait_input(feeder);
    stream_waits_move_window(feeder->store.waits, &input, start);
    feeder->has_news |= store_drop_before(&feeder->store, start);
}

/* Then the files of runtimes are temporary, and nothing will read them again. */
static bool is_of_top(const Feeder *feeder)
{
    return feeder->source->stop && !feeder->source->saved_path && feeder->source->window > 0;
}

/* Lets the machine and the other tables of the unwinding forget their past. The store's numbers stay. */
static void sweep(Feeder *feeder)
{
    uint64_t oldest = MIN(feeder->start, feeder->latest);
    Map gone = lives_forget(&feeder->lives, oldest - MIN(oldest, time_to_keep_tasks));
    growing_code_forget(&feeder->growing_code, &gone);
    user_parts_forget(&feeder->batch_state, &gone);
    python_samples_forget(&feeder->batch_state.python, time_to_keep_python);
    if (is_of_top(feeder))
        python_samples_discard_read(&feeder->batch_state.python, feeder->options->search.runtime_folder);
    unwinder_free(feeder->batch_state.unwinder);
    machine_forget_past(feeder->machine, &gone);
    feeder->batch_state.unwinder = unwinder_new(feeder->machine);
    map_free(&gone);
    vec_free(&feeder->address_of_raw);
    feeder->swept_at = feeder->seconds;
    feeder->swept_nodes = machine_space_nodes(feeder->machine);
    malloc_trim(0);
}

void feeder_compact(Feeder *feeder)
{
    if (!feeder->machine)
        return;
    keep_new_warnings(feeder);
    store_compact(&feeder->store, feeder->seconds - seconds_to_keep_addresses);
    feeder->compacted_at = feeder->seconds;
    sweep(feeder);
}

/* It costs as much as the window holds, so it waits until all of that is new. */
static bool is_time_to_compact(const Feeder *feeder)
{
    return store_has_outgrown_window(&feeder->store) ||
           feeder->seconds - feeder->compacted_at >= MAX(feeder->source->window, seconds_between_sweeps);
}

static bool is_time_to_sweep(const Feeder *feeder)
{
    return feeder->seconds - feeder->swept_at >= seconds_between_sweeps ||
           machine_space_nodes(feeder->machine) > 4 * MAX(feeder->swept_nodes, FEW_SPACE_NODES);
}

bool feeder_feed(Feeder *feeder, Delivery *delivery, double seconds, bool is_last, Error *error)
{
    double elapsed = seconds - feeder->seconds;
    feeder->seconds = seconds;
    if (!feeder->machine)
        feeder->swept_at = feeder->compacted_at = seconds;
    if (!rounds_advance(&feeder->rounds, delivery, seconds, is_last, error))
        return false;
    if (feeder->rounds.recording.parts.count)
        load_batch(feeder);
    keep_new_warnings(feeder);
    follow_time(feeder, elapsed, is_last);
    move_window(feeder, seconds_between_moves);
    if (has_window(feeder) && is_time_to_compact(feeder))
        feeder_compact(feeder);
    else if (has_window(feeder) && is_time_to_sweep(feeder))
        sweep(feeder);
    return true;
}

void feeder_count_dropped(Feeder *feeder, uint64_t samples)
{
    feeder->dropped += samples;
}

Warnings *feeder_warnings(Feeder *feeder)
{
    return &feeder->fresh_warnings;
}

AddressCache *feeder_addresses(Feeder *feeder)
{
    return &feeder->addresses;
}

bool feeder_knows_events(const Feeder *feeder)
{
    return feeder->rounds.recording.events.attrs.count;
}

bool feeder_has_samples(const Feeder *feeder)
{
    return store_has_stacks(&feeder->store);
}

static uint64_t losses(const Feeder *feeder)
{
    return feeder->dropped + feeder->rounds.recording.lost_records + feeder->rounds.recording.lost_samples;
}

bool feeder_has_news(const Feeder *feeder)
{
    return feeder->has_news || feeder->has_waits || losses(feeder) != feeder->shown_losses;
}

static void add_warnings(Profile *draft, const Warnings *warnings)
{
    for (size_t i = 0; warnings && i < warnings->count; i++)
        warnings_add(&draft->warnings, "%s", warnings->items[i]);
}

static void derive_waits(Feeder *feeder, const Ancestry *ancestry)
{
    Store *store = &feeder->store;
    shared_draft_make_room(store->shared, TABLE_LAYOUTS, 1);
    shared_draft_make_room(store->shared, TABLE_STACKS, MOST_WAIT_MARKS);
    shared_draft_make_room(store->shared, TABLE_LOCATIONS, MOST_WAIT_MARKS);
    shared_draft_make_room(store->shared, TABLE_FRAMES, 2 * (size_t)MOST_WAIT_MARKS);
    const WaitInput input = wait_input(feeder);
    stream_waits_publish(store->waits, &input, store->draft, ancestry);
    feeder->has_waits = store->draft->events.count > input.recording->events.attrs.count;
}

Snapshot *feeder_snapshot(Feeder *feeder)
{
    Store *store = &feeder->store;
    move_window(feeder, 0);
    /* The last one is to be like the profile of a file, without the frames that later knowledge has replaced. */
    if (feeder->has_ended || !store_update_code(store, &feeder->options->search)) {
        feeder_compact(feeder);
        store_update_code(store, &feeder->options->search);
    }
    describe_stream(feeder);
    Ancestry ancestry = store_settle(store, &feeder->rounds.recording, &feeder->lives);
    keep_new_warnings(feeder);
    add_warnings(store->draft, feeder->options->notes);
    runtime_folder_add_notes(feeder->options->search.runtime_folder, &store->draft->warnings);
    add_warnings(store->draft, &feeder->warnings);
    derive_waits(feeder, &ancestry);
    ancestry_free(&ancestry);
    warn_of_recording(store->draft);
    complete_draft(store->draft, feeder->options);

    Snapshot *snapshot = xcalloc(1, sizeof *snapshot);
    snapshot->profile = store_snapshot(store, &snapshot->binaries);
    snapshot->generation = store->generation;
    snapshot->waits = store->waits;
    feeder->has_news = false;
    feeder->shown_losses = losses(feeder);
    return snapshot;
}
