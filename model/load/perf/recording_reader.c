#include "model/load/readers.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/code/binary_reuse.h"
#include "model/load/code/symbolize.h"
#include "model/load/load_warnings.h"
#include "model/load/perf/collect.h"
#include "model/load/perf/earlier_slices.h"
#include "model/load/perf/idle_loop.h"
#include "model/load/perf/parse_formats.h"
#include "model/load/perf/replay.h"
#include "model/load/waits/file_waits.h"
#include "perfdata/stream.h"
#include "symbols/kernel.h"

#include <stdatomic.h>

_Static_assert(FIRST_MADE_UP_TIME == TIME_MADE_UP, "samples keep the recording's times");

/* How long unwinding may take once the user has stopped the reading. */
static const double seconds_after_cancel = 0.5;

/* The work on samples that needs no names, and so goes on while they are read. */
typedef struct {
    Loader *loader;
    atomic_int unfinished;
    Lives lives;
    Ancestry ancestry;
    FileWaits *waits; /* NULL unless they are wanted */
} SampleWork;

enum { SORT_FIRST_SAMPLES, SORT_LAST_SAMPLES, SORT_SWITCHES, PREPARING_TASKS };

/* The last to finish goes on with the waits. */
static void prepare_samples(void *context, size_t task, size_t worker)
{
    (void)worker;
    SampleWork *preparation = context;
    Loader *loader = preparation->loader;
    SwitchLog *log = &loader->recording->switch_log;
    Samples *samples = &loader->tables.samples;
    const size_t sorted = loader->options->needs & NEEDS_SINGLE_SAMPLES ? samples->count : 0, half = sorted / 2;
    if (task == SORT_SWITCHES)
        switch_log_sort(log);
    else
        samples_sort(samples, task == SORT_FIRST_SAMPLES ? (Range){0, half} : (Range){half, sorted});
    if (atomic_fetch_sub(&preparation->unfinished, 1) > 1)
        return;
    samples_merge(samples, (Range){0, sorted}, half);
    lives_add_changes(&preparation->lives, loader->recording);
    threads_split_by_life(&loader->threads, &preparation->lives, &loader->tables.samples);
    preparation->ancestry = add_threads(loader->draft, &preparation->lives, &loader->threads);
    if (!log->is_wanted)
        return;
    Samples blocked = take_blocked_stacks(&loader->tables.samples, loader->recording);
    const WaitInput input = {loader->recording,      loader->draft,    loader->tables.samples,
                             &loader->tables.stacks, &loader->threads, .lives = &preparation->lives};
    preparation->waits = file_waits_follow(&input, &blocked);
    samples_free(&blocked);
}

static void complete_samples(Loader *loader, Binaries *binaries)
{
    SampleWork preparation = {loader, .unfinished = PREPARING_TASKS};
    TaskQueue queue = task_queue_new(loader->options->workers);
    for (size_t task = 0; task < PREPARING_TASKS; task++)
        task_queue_add(&queue, (QueuedTask){UINT64_MAX - task, prepare_samples, &preparation, task});
    symbolize(loader, &queue, binaries);
    if (preparation.waits)
        file_waits_publish(preparation.waits, loader->draft, &preparation.ancestry);
    ancestry_free(&preparation.ancestry);
    lives_free(&preparation.lives);
}

/* They may outlive the profile, which holds this load's options. */
static void hand_over_files(const Loader *loader, Binaries *binaries)
{
    DsoFileSet *files = loader->machine->files;
    SharedBinaries *shared = loader->options->shared;
    SearchOptions *search = arena_copy(&files->strings.arena, files->target.search, sizeof *search);
    search->kallsyms = intern_string(&files->strings, search->kallsyms);
    files->target.search = search;
    files->target.early_kallsyms = NULL;
    if (!shared || !offer_shared_binaries(shared, loader->machine, loader->draft->is_partial))
        vec_push(&binaries->sets, files);
    loader->machine->files = NULL;
}

static void load_scanned(Loader *loader, EarlyKallsyms *kallsyms, Binaries *binaries)
{
    const LoadOptions *options = loader->options;
    Progress *progress = options->search.progress;
    bool was_cancelled = progress_take_cancel(progress);
    loader->machine = replay_changes(loader->recording, &options->search, &loader->draft->warnings);
    loader->machine->files->target.early_kallsyms = kallsyms;
    if (options->shared)
        use_shared_binaries(options->shared, loader->machine);
    describe_recording(loader);
    if (options->needs & NEEDS_FIELDS)
        parse_formats(loader->recording, loader->draft);
    collect_samples(loader, was_cancelled ? monotonic_seconds() + seconds_after_cancel : 0);
    progress_take_cancel(progress);
    complete_samples(loader, binaries);
    drop_idle_loop(loader->recording, loader->draft, 0);
    if (progress_take_cancel(progress) || was_cancelled)
        loader->draft->is_partial = true;

    hand_over_files(loader, binaries);
    machine_free(loader->machine);
    vec_free(&loader->threads);
}

/* `perf record --kcore` keeps the kernel's symbols beside the data. */
static const LoadOptions *options_for(const Input *input, const LoadOptions *given, Interner *strings)
{
    LoadOptions *own = arena_copy(&strings->arena, given, sizeof *given);
    AUTO_FREE char *kallsyms = input->directory ? path_join(input->directory, "kcore_dir/kallsyms") : NULL;
    if (!given->search.kallsyms && kallsyms && is_regular_file(kallsyms))
        own->search.kallsyms = intern_string(strings, kallsyms);
    own->search.known_binaries = given->shared ? shared_binary_paths(given->shared) : NULL;
    own->search.skips_lines = !(given->needs & NEEDS_LINES);
    return own;
}

typedef struct {
    const Loader *loader;
    bool has_seen_kernel;
    EarlyKallsyms *kallsyms;
} KernelWatch;

/* The mappings are not replayed yet, so this is a guess at the kernel. A wrong one only wastes the reading. */
static void start_on_kallsyms(KernelWatch *watch, bool only_if_slow)
{
    const Recording *recording = watch->loader->recording;
    const Target target = {&watch->loader->options->search, .kernel_release = recording->origin.kernel_release};
    DsoDescription kernel = {DSO_KERNEL, .target = &target};
    vec_foreach (entry, &recording->build_ids)
        if (starts_with(entry->path, KERNEL_PATH))
            kernel.build_id = entry->id;
    vec_foreach (change, &recording->changes)
        if (change->build_id && starts_with(change->name, KERNEL_PATH))
            kernel.build_id = *change->build_id;
    watch->kallsyms = early_kallsyms_start(&kernel, only_if_slow);
}

/* The first pass has work for all cores, so a quick list waits for the replay, which has not. */
static void on_kernel_sample(void *context)
{
    KernelWatch *watch = context;
    watch->has_seen_kernel = true;
    start_on_kallsyms(watch, true);
}

static bool is_recording(FileStart start)
{
    return start.size >= sizeof(uint64_t) && is_recording_magic(start.bytes);
}

static bool read_recording(ReadJob *job, Error *error)
{
    const LoadOptions *options = job->options;
    Profile *draft = job->draft;
    Recording recording;
    bool good = recording_open(&recording, job->input, &draft->warnings, error);
    recording.workers = options->workers;
    recording.switch_log.is_wanted = options->needs & NEEDS_DERIVED_EVENTS;
    Loader loader = {&recording, options_for(job->input, options, &draft->strings), .draft = draft};
    KernelWatch watch = {.loader = &loader};
    /* Several inputs share their kernel's symbols. */
    recording.on_kernel_sample = options->workers > 1 && !options->shared ? on_kernel_sample : NULL;
    recording.listener = &watch;
    good = good && recording_scan(&recording, options->search.progress, error);
    if (good) {
        if (watch.has_seen_kernel && !watch.kallsyms)
            start_on_kallsyms(&watch, false);
        if (options->slices)
            earlier_slices_pass_on(options->slices, &recording);
        load_scanned(&loader, watch.kallsyms, job->binaries);
        warn_of_recording(draft);
    }
    early_kallsyms_free(watch.kallsyms);
    job->end = recording.end;
    recording_free(&recording);
    return good;
}

const Reader recording_reader = {"perf.data", NULL, is_recording, read_recording};
