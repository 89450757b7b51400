#include "model/load/live/feeder.h"

#include "base/mishaps.h"
#include "base/text.h"
#include "model/load/idle_loop.h"
#include "model/load/live/allowance.h"
#include "model/load/live/deferred_chains.h"
#include "model/load/live/growing_code.h"
#include "model/load/live/window_start.h"
#include "model/load/load_warnings.h"
#include "model/load/loader.h"
#include "model/load/parse_formats.h"
#include "model/load/replay.h"
#include "model/load/runtime_folder.h"
#include "model/load/waits/waits.h"

#include <malloc.h>

enum { MOST_WARNINGS = 32, FEW_SPACE_NODES = 1 << 17 };

static const double seconds_between_moves = 0.5, seconds_between_sweeps = 15;
/* An address that is met again within this time need not be looked up again. */
static const double seconds_to_keep_places = 45;
/* A task still runs for a moment after its exit record. */
static const uint64_t time_to_keep_tasks = 2 * SECOND;

struct Feeder {
    const LiveSource *source;
    const LoadOptions *options;
    ProfileBuilder *batch_builder; /* it has only warnings, and the events with their formats */
    Warnings warnings;
    Rounds rounds;
    Machine *machine; /* NULL until the first batch */
    BatchState batch_state;
    GrowingCode growing_code;
    Allowance for_growing_code;
    Lives lives;
    IndexVec place_of_raw;
    Places places;
    Window window;
    Interner demangled_names;
    Demangling demangling;

    double seconds, idle_seconds, swept_at;
    uint64_t first, latest, now, start; /* in the stream's time; the last is the window's */
    size_t swept_nodes;
    uint64_t dropped, shown_losses;
    bool has_news, has_waits, has_ended;
    bool is_clocked; /* `first` is from our own clock, and no record's */
};

Feeder *feeder_new(const LiveSource *source, const LoadOptions *options)
{
    Feeder *feeder = xcalloc(1, sizeof *feeder);
    /* Left to itself, malloc soon takes each snapshot's tables from the heap, which then grows by its holes. */
    if (source->window > 0)
        mallopt(M_MMAP_THRESHOLD, HUGE_PAGE / 2);
    feeder->source = source;
    feeder->options = options;
    feeder->batch_builder = builder_new(source->name, options->needs);
    feeder->for_growing_code = (Allowance){.share = 0.02, .most = 0.2};
    feeder->demangling.strings = &feeder->demangled_names;
    rounds_init(&feeder->rounds, builder_warnings(feeder->batch_builder));
    feeder->rounds.recording.switch_log.is_wanted = true;
    return feeder;
}

static void forget_demangled_names(Feeder *feeder)
{
    demangling_free(&feeder->demangling);
    interner_free(&feeder->demangled_names);
    feeder->demangling = (Demangling){.strings = &feeder->demangled_names};
}

void feeder_free(Feeder *feeder)
{
    forget_demangled_names(feeder);
    window_free(&feeder->window);
    places_free(&feeder->places);
    vec_free(&feeder->place_of_raw);
    lives_free(&feeder->lives);
    growing_code_free(&feeder->growing_code);
    unwinder_free(feeder->batch_state.unwinder);
    map_free(&feeder->batch_state.counters);
    vec_free(&feeder->batch_state.totals);
    vec_free(&feeder->batch_state.deferred);
    machine_free(feeder->machine);
    rounds_free(&feeder->rounds);
    warnings_free(&feeder->warnings);
    builder_abandon(feeder->batch_builder);
    free(feeder);
}

static void renew_growing_code(Feeder *feeder)
{
    if (!allowance_is_left(&feeder->for_growing_code, feeder->seconds) ||
        !growing_code_renew(&feeder->growing_code, feeder->machine, &feeder->rounds.recording))
        return;
    vec_foreach (dso, &feeder->machine->dsos)
        if ((*dso)->read_size)
            places_renew(&feeder->places, (*dso)->files);
    feeder->has_news = true;
}

/* The file may also be the part that several debug files share, which has an id of its own. */
static bool may_gain_from(Feeder *feeder, DsoFiles *files, const BuildId *id)
{
    if ((files->recorded.kind != DSO_FILE && files->recorded.kind != DSO_VDSO) || !dso_is_open(files))
        return false;
    return build_id_equal(files->file ? &files->file->build_id : &files->recorded.build_id, id) ||
           (files->file && places_know_flaw(&feeder->places, files));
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
            places_renew(&feeder->places, dso->files);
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
static void place_new_locations(Feeder *feeder)
{
    IndexVec *numbers = &feeder->place_of_raw;
    size_t known = numbers->count;
    vec_reserve(numbers, feeder->machine->locations.count - known);
    numbers->count = feeder->machine->locations.count;
    vec_foreach (entry, &feeder->machine->dsos) {
        const MappedDso *mapped = *entry;
        uint32_t dso = NONE;
        for (size_t i = mapped->locations.count; i-- && mapped->locations.items[i]->id >= known;) {
            const RawLocation *raw = mapped->locations.items[i];
            dso = dso == NONE ? places_dso(&feeder->places, mapped->files) : dso;
            numbers->items[raw->id] = places_find(&feeder->places, dso, raw->address, feeder->seconds);
        }
    }
}

static void join_user_parts(Feeder *feeder)
{
    UserParts parts = user_parts_take(&feeder->batch_state, &feeder->rounds.recording);
    place_new_locations(feeder);
    feeder->has_news |= parts.count != 0;
    user_parts_join(&parts, &feeder->window, feeder->place_of_raw.items, &feeder->places);
}

static void collect_batch(Feeder *feeder)
{
    Loader loader = {&feeder->rounds.recording, feeder->options, feeder->batch_builder, feeder->machine,
                     .batch_state = &feeder->batch_state};
    collect_samples(&loader, 0);
    place_new_locations(feeder);
    for (size_t row = 0; row < loader.tables.samples.count; row++)
        loader.recording->events.attrs.items[samples_get(&loader.tables.samples, row).event].was_sampled = true;
    window_add(&feeder->window, &loader, feeder->place_of_raw.items);
    feeder->has_news = true;
}

/* Names in a JIT's files hold only for the version that the address was found in, so they cannot wait. */
static void name_generated_code(Feeder *feeder)
{
    Lookup *lookup = places_ask(&feeder->places, true);
    if (!lookup)
        return;
    lookup_run(lookup, NULL);
    places_learn(&feeder->places, lookup);
}

/* They come before any record that a batch holds. */
static void learn_formats(Feeder *feeder)
{
    Loader loader = {&feeder->rounds.recording, feeder->options, .builder = feeder->batch_builder};
    describe_recording(&loader);
    parse_formats(loader.recording, loader.builder);
}

static void load_batch(Feeder *feeder)
{
    if (!feeder->machine) {
        feeder->machine = replay_start(&feeder->rounds.recording, &feeder->options->search);
        feeder->machine->files->target.is_live = true;
        feeder->batch_state.unwinder = unwinder_new(feeder->machine);
        if (feeder->options->needs & NEEDS_FIELDS)
            learn_formats(feeder);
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
static void keep_new_warnings(Feeder *feeder)
{
    Warnings *fresh = feeder_warnings(feeder);
    mishaps_collect(fresh);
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

/* A move costs as much as the window holds, so it is put off until it is at least `step` seconds. */
static void move_window(Feeder *feeder, double step)
{
    uint64_t start = MAX(feeder->start, feeder->now - MIN(feeder->now, (uint64_t)(feeder->source->window * 1e9)));
    if (!has_window(feeder) || start < feeder->start + (uint64_t)(step * 1e9))
        return;
    feeder->start = start;
    feeder->has_news |= window_start_at(&feeder->window, &feeder->rounds.recording, &feeder->lives, start);
}

void feeder_sweep(Feeder *feeder)
{
    if (!feeder->machine)
        return;
    Loader kept = {0};
    Window fresh = {0};
    AUTO_FREE uint32_t *numbers = indices_new(feeder->places.all.count);
    window_copy(&feeder->window, &kept, numbers);
    places_forget(&feeder->places, numbers, feeder->seconds - seconds_to_keep_places);
    window_add(&fresh, &kept, numbers);
    window_free(&feeder->window);
    feeder->window = fresh;
    if (feeder->demangling.names.count > 2 * feeder->places.all.count)
        forget_demangled_names(feeder);

    uint64_t oldest = MIN(feeder->start, feeder->latest);
    Map gone = lives_forget(&feeder->lives, oldest - MIN(oldest, time_to_keep_tasks));
    growing_code_forget(&feeder->growing_code, &gone);
    user_parts_forget(&feeder->batch_state, &gone);
    unwinder_free(feeder->batch_state.unwinder);
    machine_forget_past(feeder->machine, &gone);
    feeder->batch_state.unwinder = unwinder_new(feeder->machine);
    map_free(&gone);
    vec_free(&feeder->place_of_raw);
    feeder->swept_at = feeder->seconds;
    feeder->swept_nodes = machine_space_nodes(feeder->machine);
    malloc_trim(0);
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
    feeder->swept_at = feeder->machine ? feeder->swept_at : seconds;
    if (!rounds_advance(&feeder->rounds, delivery, seconds, is_last, error))
        return false;
    if (feeder->rounds.recording.parts.count)
        load_batch(feeder);
    keep_new_warnings(feeder);
    follow_time(feeder, elapsed, is_last);
    move_window(feeder, seconds_between_moves);
    if (has_window(feeder) && is_time_to_sweep(feeder))
        feeder_sweep(feeder);
    return true;
}

void feeder_count_dropped(Feeder *feeder, uint64_t samples)
{
    feeder->dropped += samples;
}

Warnings *feeder_warnings(Feeder *feeder)
{
    return builder_warnings(feeder->batch_builder);
}

Places *feeder_places(Feeder *feeder)
{
    return &feeder->places;
}

bool feeder_knows_events(const Feeder *feeder)
{
    return feeder->rounds.recording.events.attrs.count;
}

bool feeder_has_samples(const Feeder *feeder)
{
    return feeder->window.samples.count;
}

static uint64_t losses(const Feeder *feeder)
{
    return feeder->dropped + feeder->rounds.recording.lost_records + feeder->rounds.recording.lost_samples;
}

bool feeder_has_news(const Feeder *feeder)
{
    return feeder->has_news || feeder->has_waits || losses(feeder) != feeder->shown_losses;
}

static void add_warnings(ProfileBuilder *builder, const Warnings *warnings)
{
    for (size_t i = 0; warnings && i < warnings->count; i++)
        warnings_add(builder_warnings(builder), "%s", warnings->items[i]);
}

/* The recording with the losses of our own. */
static Recording recording_of_window(const Feeder *feeder)
{
    Recording recording = feeder->rounds.recording;
    memset(&recording.changes, 0, sizeof recording.changes);
    if (feeder->dropped)
        recording.lost_records = MAX(recording.lost_records, recording.lost_samples) + feeder->dropped;
    return recording;
}

/* Deriving uses the log up, so it gets a copy. A stream that is all there is read like a file. */
static SwitchLog copy_log(const Feeder *feeder)
{
    const SwitchLog *kept = &feeder->rounds.recording.switch_log;
    SwitchLog log = {
        .record_count = kept->record_count, .damaged = kept->damaged, .coverage.span = kept->coverage.span};
    bool is_cut = feeder->start > feeder->first;
    if (is_cut)
        log.coverage.span.start = 0;
    if (is_cut || !feeder->has_ended || (feeder->source->stop && !log.coverage.span.end))
        log.window = (Range){is_cut ? feeder->start : feeder->is_clocked ? feeder->first : 0, feeder->now};
    vec_append(&log.switches, kept->switches.items, kept->switches.count);
    vec_append(&log.losses, kept->losses.items, kept->losses.count);
    vec_append(&log.tid_pairs, kept->tid_pairs.items, kept->tid_pairs.count);
    switch_log_sort(&log);
    return log;
}

Snapshot *feeder_snapshot(Feeder *feeder)
{
    Snapshot *snapshot = xcalloc(1, sizeof *snapshot);
    move_window(feeder, 0);
    Recording recording = recording_of_window(feeder);
    ProfileBuilder *builder = builder_new(feeder->source->name, feeder->options->needs);
    Loader loader = {&recording, feeder->options, builder, .machine = feeder->machine};
    add_warnings(builder, feeder->options->notes);
    runtime_folder_add_notes(feeder->options->search.runtime_folder, builder_warnings(builder));
    add_warnings(builder, &feeder->warnings);
    describe_recording(&loader);
    vec_foreach (format, &builder_draft(feeder->batch_builder)->formats)
        builder_add_format(builder, *format);

    AUTO_FREE uint32_t *numbers = indices_new(feeder->places.all.count);
    window_copy(&feeder->window, &loader, numbers);
    Ancestry ancestry = add_threads(builder, &feeder->lives, &loader.threads, &loader.tables.samples);
    SwitchLog log = copy_log(feeder);
    Deriver *deriver = derive_rows(builder, &loader.tables, &recording, &log, &ancestry);
    Lookup *known = places_list(&feeder->places, numbers);
    add_resolved(&loader, numbers, known->requests.items, known->requests.count, &feeder->demangling,
                 &snapshot->binaries);
    vec_foreach (files, &snapshot->binaries.of_dso)
        (*files)->holders++;
    lookup_free(known);
    finish_derived_rows(deriver);
    switch_log_free(&log);
    feeder->has_waits = builder_draft(builder)->events.count > recording.events.attrs.count;
    samples_drop_front(builder_samples(builder), samples_before(builder_samples(builder), feeder->start));
    drop_idle_loop(&recording, builder);
    warn_of_recording(builder);
    snapshot->profile = finish_profile(builder, feeder->options);

    ancestry_free(&ancestry);
    vec_free(&loader.threads);
    feeder->has_news = false;
    feeder->shown_losses = losses(feeder);
    return snapshot;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    vec_foreach (files, &snapshot->binaries.of_dso)
        (*files)->holders -= !snapshot->binaries.sets.count;
    binaries_free(&snapshot->binaries);
    profile_free(snapshot->profile);
    free(snapshot);
}
