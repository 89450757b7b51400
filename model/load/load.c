#include "model/load/loader.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/replay.h"
#include "model/profile/archive.h"
#include "model/query/health.h"

#include <inttypes.h>

/* How long unwinding may take once the user has stopped the reading. */
static const double seconds_after_cancel = 0.5;

static void describe_recording(const Recording *recording, Profile *profile)
{
    Interner *strings = &profile->strings;
    const Origin *origin = &recording->origin;
    profile->origin = (Origin){intern_name(strings, origin->host),         intern_name(strings, origin->kernel_release),
                               intern_name(strings, origin->perf_version), intern_name(strings, origin->arch),
                               intern_name(strings, origin->cpu),          intern_name(strings, origin->command)};
    profile->lost_records = recording->lost_records;
    profile->lost_samples = recording->lost_samples;
    profile->aux_kind = recording->aux_kind;
    vec_foreach (attr, &recording->events.attrs) {
        CallGraph kind = attr->sample_type & SAMPLE_STACK_USER && attr->dump_size ? CALL_GRAPH_DUMP
                         : attr->branch_sample_type & BRANCH_CALL_STACK           ? CALL_GRAPH_BRANCHES
                         : attr->sample_type & SAMPLE_CALLCHAIN                   ? CALL_GRAPH_CHAIN
                                                                                  : CALL_GRAPH_NONE;
        vec_push(&profile->events, (Event){intern_name(strings, attr->name), attr->period, attr->is_frequency,
                                           (uint8_t)kind, attr->max_stack, attr->dump_size, 0, false});
    }
}

static void warn_of_recording(Profile *profile)
{
    Warnings *warnings = &profile->warnings;
    if (profile->is_partial)
        warnings_add(warnings, "loading was cancelled: the profile is partial");
    /* Newer perf repeats the records that the buffer lost as lost samples, so the two are not added. */
    if (profile->lost_records)
        warnings_add(warnings, "%" PRIu64 " records were lost while recording; lower -F or raise -m",
                     profile->lost_records);
    else if (profile->lost_samples)
        warnings_add(warnings, "%" PRIu64 " samples were lost while recording", profile->lost_samples);
    if (profile->aux_kind)
        warnings_add(warnings,
                     "the recording holds undecoded AUX trace data (%s); `perf inject --itrace` turns it into samples",
                     profile->aux_kind);
    bool has_dumps = false;
    vec_foreach (event, &profile->events)
        has_dumps |= event->call_graph == CALL_GRAPH_DUMP && event->sample_count;
    if (has_dumps && !profile->can_unwind)
        warnings_add(warnings, "cannot unwind stack dumps of %s: only the kernel's own chains are shown",
                     profile->origin.arch ? profile->origin.arch : "an unknown architecture");
}

static void warn_of_dso(Profile *profile, const Dso *dso)
{
    static const char *const remedies[DSO_KINDS] = {
        [DSO_FILE] = "showing addresses (try --symfs or --buildid-dir)",
        [DSO_VDSO] = "showing addresses (try --buildid-dir)",
        [DSO_JIT] = "showing addresses",
        [DSO_KERNEL] = "showing addresses (try --kallsyms or --vmlinux)",
        [DSO_MODULE] = "showing addresses (try --kallsyms)",
    };
    const char *name = dso->kind == DSO_JIT ? dso->name : dso->path;
    if (dso->status == DSO_UNVERIFIED)
        warnings_add(&profile->warnings, "%s: %s", name, dso->problem);
    else if (dso->problem)
        warnings_add(&profile->warnings, "%s: %s; %s", name, dso->problem, remedies[dso->kind]);
    if (dso->flaw)
        warnings_add(&profile->warnings, "%s: %s", name, dso->flaw);
}

static void load_scanned(const Recording *recording, const LoadOptions *options, Profile *profile)
{
    Progress *progress = options->search.progress;
    profile->is_partial = progress_take_cancel(progress);
    describe_recording(recording, profile);
    profile->machine = replay_changes(recording, profile->search, &profile->warnings);
    profile->can_unwind = profile->machine->arch;
    if (profile->can_unwind && !profile->origin.arch)
        profile->origin.arch = intern_string(&profile->strings, profile->machine->arch->name);
    Collector *collector = collect_samples(
        recording, options, profile->is_partial ? monotonic_seconds() + seconds_after_cancel : 0, profile);
    progress_take_cancel(progress);
    TaskQueue queue = task_queue_new(options->workers);
    AUTO_FREE bool *location_is_used = xcalloc(profile->machine->locations.count, sizeof(bool));
    join_samples_soon(collector, &queue, location_is_used);
    symbolize(location_is_used, &queue, profile);
    profile->is_partial |= progress_take_cancel(progress);
}

static bool load_recording(Input *input, const LoadOptions *options, Profile *profile, Error *error)
{
    Recording recording;
    bool good = recording_open(&recording, input, &profile->warnings, error) &&
                recording_scan(&recording, options->search.progress, error);
    if (good)
        load_scanned(&recording, options, profile);
    recording_free(&recording);
    if (!good)
        return false;
    warn_of_recording(profile);
    vec_foreach (dso, &profile->dsos)
        warn_of_dso(profile, dso);
    return true;
}

/* Real periods never add up to 2^63. Sums that wrapped around would put shares above 100 percent. */
static void distrust_huge_periods(Profile *profile)
{
    bool overflows = false;
    vec_foreach (event, &profile->events) {
        overflows |= event->periods_overflow;
        if (event->periods_overflow)
            warnings_add(&profile->warnings, "the periods of %s are damaged, so each of its samples weighs 1",
                         event->name);
    }
    if (!overflows)
        return;
    vec_foreach (sample, &profile->samples)
        sample->period = profile->events.items[sample->event].periods_overflow ? sample_multiplicity(profile, sample)
                                                                               : sample->period;
    profile_summarize(profile);
}

static void warn_of_futile_stitching(Profile *profile)
{
    bool has_cut = false, has_stitched = false;
    vec_foreach (stack, &profile->stacks) {
        has_cut |= stack->end == END_DUMP_EXHAUSTED;
        has_stitched |= stack->end == END_STITCHED;
    }
    if (has_cut && !has_stitched && !(profile->is_archive && profile->is_stitched))
        warnings_add(&profile->warnings, "--stitch repaired nothing: %s",
                     profile->is_archive          ? "it needs the recording, so give it to `cgbrowse archive`"
                     : health_can_stitch(profile) ? "the cut stacks match no whole one, or conflicting ones"
                                                  : "the threads with cut stacks have no whole stack to borrow from");
}

/* `perf record --kcore` keeps the kernel's symbols beside the data. */
static const SearchOptions *search_for(const Input *input, const SearchOptions *given, Profile *profile)
{
    AUTO_FREE char *kallsyms = input->directory ? path_join(input->directory, "kcore_dir/kallsyms") : NULL;
    if (given->kallsyms || !kallsyms || !is_regular_file(kallsyms))
        return given;
    SearchOptions *own = arena_copy(&profile->strings.arena, given, sizeof *given);
    own->kallsyms = intern_string(&profile->strings, kallsyms);
    return own;
}

Profile *profile_load(const char *path, const LoadOptions *options, Error *error)
{
    Profile *profile = xcalloc(1, sizeof *profile);
    profile->path = intern_string(&profile->strings, path);
    Input input;
    bool good = input_open(&input, path, options->search.progress, &profile->warnings, error);
    if (good) {
        profile->search = search_for(&input, &options->search, profile);
        good = archive_is_in(&input) ? archive_read(&input, profile, error)
                                     : load_recording(&input, options, profile, error);
    }
    input_close(&input);
    if (good) {
        distrust_huge_periods(profile);
        if (options->stitch)
            warn_of_futile_stitching(profile);
        return profile;
    }
    error_set(error, "%s: %s", text_equal(path, "-") ? "standard input" : path, error->text);
    profile_free(profile);
    return NULL;
}
