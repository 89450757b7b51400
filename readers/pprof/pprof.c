#include "readers/pprof/pprof.h"

#include "base/file_window.h"
#include "base/pprof_schema.h"
#include "base/text.h"
#include "model/profile/stack_batch.h"
#include "readers/pprof/labels.h"
#include "readers/pprof/locations.h"
#include "readers/pprof/sample_types.h"

#include <errno.h>
#include <inttypes.h>

typedef struct {
    const ReadJob *job;
    const PprofMessage *message;
    SampleTypes types;
    PprofLocations locations;
    PprofLabels labels;
} PprofReader;

static bool is_pprof(FileStart start)
{
    return pprof_message_starts(cursor_over(start.bytes, start.size, false));
}

/* Other writers put their strings last, and nothing between their types and their samples. */
static bool starts_as_our_export(FileStart start)
{
    static const char strings_first[] = "\x32\x00\x32\x07samples\x32\x05"
                                        "count",
                      types_of_release_1[] = "\x0a\x04\x08\x01\x10\x02\x0a\x04\x08";
    const size_t after_types = 12;
    return (start.size >= sizeof strings_first && memcmp(start.bytes, strings_first, sizeof strings_first - 1) == 0) ||
           (starts_with(start.bytes, types_of_release_1) && start.size > after_types &&
            start.bytes[after_types] == (PROFILE_PERIOD_TYPE << 3 | WIRE_BYTES));
}

static void add_sample(PprofReader *reading, const PprofSample *own, StackBatch *batch)
{
    Sample sample = {.stack = NONE, .cpu = NO_CPU};
    for (; sample.event < reading->types.count; sample.event++) {
        sample.weight = sample_type_weigh(&reading->types.items[sample.event], own);
        if (!sample.weight)
            continue;
        if (sample.stack == NONE) {
            LabelFacts facts = pprof_label_facts(&reading->labels, own);
            sample.thread = facts.thread;
            uint32_t chain[LIMIT_STACK_DEPTH];
            sample.stack = stack_batch_add(batch, pprof_chain(&reading->locations, &own->locations, facts.end, chain));
        }
        sample.raw_data = pprof_label_fields(&reading->labels, own, sample.event);
        samples_add(&batch->draft->samples, &sample);
    }
}

/* Returns how many were sound. */
static uint64_t add_samples(PprofReader *reading)
{
    Progress *progress = reading->job->progress;
    PprofSample sample = {0};
    StackBatch batch = {.draft = reading->job->draft};
    Cursor fields = reading->message->fields;
    uint64_t count = 0;
    progress_begin(progress, "Reading stacks", cursor_left(&fields));
    for (const uint8_t *told = fields.at; !progress_cancelled(progress) && pprof_next_sample(&fields, &sample) &&
                                          sample.values.count == reading->types.count;
         count++) {
        add_sample(reading, &sample, &batch);
        if (fields.at - told >= HUGE_PAGE) {
            progress_advance(progress, (uint64_t)(fields.at - told));
            told = fields.at;
        }
    }
    stack_batch_finish_samples(&batch);
    pprof_sample_free(&sample);
    return count;
}

static bool check_size(const PprofMessage *message, Error *error)
{
    if (!message->types.count)
        return fail(error, "a pprof profile without sample types, so it is cut off or damaged");
    if (message->types.count > LIMIT_EVENTS)
        return fail(error, "it has more than the limit of %d sample types", LIMIT_EVENTS);
    if (message->longest_sample > LIMIT_PPROF_SAMPLE)
        return fail(error, "one of its samples is longer than the limit of %u bytes", LIMIT_PPROF_SAMPLE);
    return message->sample_count * message->types.count <= LIMIT_SAMPLES ||
           fail(error, "it has more than the limit of %d values", LIMIT_SAMPLES);
}

static void warn_of_flaws(const PprofReader *reading, uint64_t samples, bool lacks_rows)
{
    const ReadJob *job = reading->job;
    Warnings *warnings = &job->draft->warnings;
    size_t whole = cursor_left(&reading->message->fields);
    if (progress_cancelled(job->progress))
        return;
    if (whole < job->input->size)
        warnings_add(warnings, "the profile is cut off or damaged at offset %zu, and the rest is not read", whole);
    if (samples < reading->message->sample_count)
        warnings_add(warnings, "sample %" PRIu64 " of %" PRIu64 " is damaged, and the rest are not read", samples + 1,
                     reading->message->sample_count);
    if (lacks_rows)
        warnings_add(warnings, "the profile is cut off or damaged: some of the names that it refers to are missing");
}

static bool build(const PprofMessage *message, const ReadJob *job, Error *error)
{
    Run run = {.lacks = RUN_TIMES | RUN_CPUS | RUN_SINGLE_SAMPLES | RUN_COUNTS};
    NamedTables tables = {0};
    PprofReader reading = {job, message, .locations = pprof_locations_start(message, &tables, job),
                           .labels = {message, &tables, .fields = {.draft = job->draft}}};
    tables = named_start(job->draft, run);
    bool has_type_names = sample_types_list(message, &job->draft->strings, &reading.types);
    vec_foreach (type, &reading.types)
        builder_add_event(job->draft, type->event);
    uint64_t samples = add_samples(&reading);
    run.lacks |= reading.labels.has_threads ? 0 : RUN_THREADS;
    builder_describe_first_run(job->draft, run);
    warn_of_flaws(&reading, samples, reading.locations.lacks_rows || !has_type_names);
    bool good = sample_types_keep_sound(&reading.types, job, error);
    pprof_locations_finish(&reading.locations);
    pprof_labels_free(&reading.labels);
    vec_free(&reading.types);
    named_free(&tables);
    return good;
}

static bool read_pprof(ReadJob *job, Error *error)
{
    if (job->input->size > LIMIT_PPROF_SIZE)
        return fail(error, "a pprof profile of more than the limit of %llu bytes", LIMIT_PPROF_SIZE);
    FileWindow window = {0};
    if (!file_window_move(&window, job->input->fd, 0, (size_t)job->input->size))
        return fail(error, "%s", strerror(errno));
    PprofMessage message;
    pprof_message_read(&message, cursor_over(window.bytes, (size_t)window.end, false));
    bool good = check_size(&message, error) && build(&message, job, error);
    pprof_message_free(&message);
    file_window_close(&window);
    return good;
}

const Reader pprof_reader = {"pprof", starts_as_our_export, is_pprof, read_pprof};
