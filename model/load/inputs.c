#include "model/load/inputs.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/load/input.h"
#include "model/load/next_input.h"
#include "model/load/perf/earlier_slices.h"
#include "model/load/perf/java_loops.h"
#include "model/load/perf/java_stacks.h"
#include "model/load/sum/common_events.h"
#include "model/load/sum/merge.h"

/* Goes through the files, and through the recordings that were joined in each. */
typedef struct {
    const Inputs *inputs;
    const LoadOptions *options;
    size_t opened; /* how many of the files */
    Input input;   /* the last of those */
} InputIterator;

typedef struct {
    InputIterator *reading;
    Merge *merge;
    CommonEvents events;
    bool keeps_binaries, is_cancelled;
} InputSum;

static bool is_inside_file(const InputIterator *reading)
{
    return reading->input.start < reading->input.size;
}

static bool has_more(const InputIterator *reading)
{
    return is_inside_file(reading) || reading->opened < reading->inputs->count;
}

/* With what `record` has left beside the file. */
static const Profile *load_with_runtime_folder(Input *input, const char *path, Warnings *warnings,
                                               const LoadOptions *given, Binaries *binaries, Error *error)
{
    const RuntimeFolder folder = input->folder && !input->start ? runtime_folder_find(path) : (RuntimeFolder){0};
    LoadOptions options = *given;
    options.search.runtime_folder = folder.path;
    options.needs |= folder.has_jfr ? NEEDS_SINGLE_SAMPLES : 0;
    runtime_folder_add_notes(folder.path, warnings);
    const Profile *profile = load_next(input, path, warnings, &options, binaries, error);
    if (!profile || !(folder.has_jfr || folder.has_hidden_loops))
        return profile;
    Profile *draft = builder_reopen(profile);
    if (folder.has_jfr)
        add_java_stacks(draft, &folder, &options);
    else
        trim_jfr_profile(draft, folder.path);
    return builder_finish(draft);
}

static const Profile *read_next(InputIterator *reading, Binaries *binaries, Error *error)
{
    const LoadOptions *options = reading->options;
    Warnings warnings = {0};
    for (size_t i = 0; options->notes && i < options->notes->count; i++)
        warnings_add(&warnings, "%s", options->notes->items[i]);
    bool good = is_inside_file(reading);
    if (!good) {
        progress_begin_input(options->search.progress, reading->opened, reading->inputs->count);
        good = input_open(&reading->input, reading->inputs->paths[reading->opened++], options->opened,
                          options->search.progress, &warnings, error);
    }
    const char *path = reading->inputs->paths[reading->opened - 1];
    const Profile *profile =
        good ? load_with_runtime_folder(&reading->input, path, &warnings, options, binaries, error) : NULL;
    warnings_free(&warnings);
    if (!profile || !is_inside_file(reading))
        input_close(&reading->input);
    if (!profile)
        error_set(error, "%s: %s", text_equal(path, "-") ? "standard input" : path, error->text);
    return profile;
}

/* An archive may have been partial all along, and reading one leaves a request to cancel where it is. */
static bool was_cancelled(const Profile *part, const LoadOptions *options)
{
    return progress_take_cancel(options->search.progress) || (part->is_partial && !profile_run(part)->is_archive);
}

static bool add_input(InputSum *adding, Error *error)
{
    Binaries own = {0}, *binaries = adding->keeps_binaries ? &own : NULL;
    const Profile *part = read_next(adding->reading, binaries, error);
    AUTO_FREE uint32_t *events = part ? common_events_add(&adding->events, part, error) : NULL;
    bool good = events && (merge_has_room(adding->merge, part) ||
                           fail(error, "%s: with it, the inputs have more than the limit of %d samples",
                                profile_run(part)->path, LIMIT_SAMPLES));
    if (good) {
        merge_add(adding->merge, part, events, false, binaries);
        adding->is_cancelled = was_cancelled(part, adding->reading->options);
    }
    binaries_free(&own);
    profile_free(part);
    return good;
}

static const Profile *add_all(const Inputs *inputs, const LoadOptions *options, Binaries *binaries, Error *error)
{
    InputIterator reading = {inputs, options, .input.fd = -1};
    const Profile *sum = read_next(&reading, binaries, error);
    if (!sum || !has_more(&reading))
        return sum;
    Profile *draft = builder_reopen(sum);
    draft->has &= options->needs;
    InputSum adding = {&reading, merge_start(draft, binaries), .keeps_binaries = binaries,
                       .is_cancelled = was_cancelled(sum, options)};
    bool good = common_events_start(&adding.events, draft, options->event, error);
    while (good && has_more(&reading) && !adding.is_cancelled)
        good = add_input(&adding, error);
    if (good && has_more(&reading)) {
        draft->is_partial = true;
        warnings_add(&draft->warnings, "only %zu of the %zu inputs were read",
                     reading.opened - is_inside_file(&reading), inputs->count);
    }
    input_close(&reading.input);
    if (good)
        common_events_keep(&adding.events);
    common_events_free(&adding.events);
    if (good)
        return merge_finish(adding.merge, &options->search);
    merge_abandon(adding.merge);
    return NULL;
}

const Profile *profile_load_all(const Inputs *inputs, const LoadOptions *options, Binaries *binaries, Error *error)
{
    EarlierSlices slices = {0};
    LoadOptions with_slices = *options;
    with_slices.slices = &slices;
    const Profile *sum = add_all(inputs, &with_slices, binaries, error);
    earlier_slices_free(&slices);
    return sum;
}

const Profile *profile_load(const char *path, const LoadOptions *options, Binaries *binaries, Error *error)
{
    return profile_load_all(&(Inputs){&path, 1}, options, binaries, error);
}
