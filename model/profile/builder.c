#include "model/profile/builder.h"

#include "base/decimal.h"
#include "model/profile/summary.h"

/* The profile comes first, so that finishing and reopening copy nothing. */
struct ProfileBuilder {
    Profile profile;
};

ProfileBuilder *builder_new(const char *path, Needs has)
{
    ProfileBuilder *builder = xcalloc(1, sizeof *builder);
    builder->profile.has = has;
    builder_add_run(builder, (Run){.path = path});
    return builder;
}

ProfileBuilder *builder_reopen(const Profile *profile)
{
    return (ProfileBuilder *)profile;
}

void builder_abandon(ProfileBuilder *builder)
{
    profile_free(&builder->profile);
}

const Profile *builder_draft(const ProfileBuilder *builder)
{
    return &builder->profile;
}

Interner *builder_strings(ProfileBuilder *builder)
{
    return &builder->profile.strings;
}

Warnings *builder_warnings(ProfileBuilder *builder)
{
    return &builder->profile.warnings;
}

void builder_mark_partial(ProfileBuilder *builder)
{
    builder->profile.is_partial = true;
}

void builder_mark_stitched(ProfileBuilder *builder)
{
    builder->profile.is_stitched = true;
}

static void keep_names(ProfileBuilder *builder, const char **const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *names[i] = intern_name(&builder->profile.strings, *names[i]);
}

#define KEEP_NAMES(...)                                                                                                \
    keep_names(builder, (const char **const[]){__VA_ARGS__}, ARRAY_LENGTH(((const char **const[]){__VA_ARGS__})))

#define ADD_ROW(table, row)                                                                                            \
    ({                                                                                                                 \
        vec_push(&builder->profile.table, row);                                                                        \
        vec_next_index(&builder->profile.table) - 1;                                                                   \
    })

uint32_t builder_add_run(ProfileBuilder *builder, Run run)
{
    run.name = run.name ? run.name : run.path;
    KEEP_NAMES(&run.path, &run.name, &run.host, &run.kernel_release, &run.perf_version, &run.arch, &run.cpu,
               &run.command, &run.aux_kind);
    return ADD_ROW(runs, run);
}

void builder_describe_first_run(ProfileBuilder *builder, Run run)
{
    CHECK(builder->profile.runs.count == 1);
    run.path = builder->profile.runs.items[--builder->profile.runs.count].path;
    builder_add_run(builder, run);
}

static uint64_t shifted(uint64_t time, uint64_t shift)
{
    return time_is_real(time) ? time + shift : time;
}

void builder_replace_runs(ProfileBuilder *builder, const Run *runs)
{
    Profile *profile = &builder->profile;
    AUTO_FREE uint64_t *shifts = xcalloc(profile->threads.count, sizeof *shifts);
    for (size_t i = 0; i < profile->threads.count; i++) {
        Thread *thread = &profile->threads.items[i];
        shifts[i] = runs[thread->run].time_shift - profile->runs.items[thread->run].time_shift;
        thread->start_time = shifted(thread->start_time, shifts[i]);
    }
    vec_foreach (sample, &profile->sample_rows)
        sample->time = shifted(sample->time, shifts[sample->thread]);
    memcpy(profile->runs.items, runs, profile->runs.count * sizeof *runs);
}

uint32_t builder_add_event(ProfileBuilder *builder, Event event)
{
    KEEP_NAMES(&event.name);
    return ADD_ROW(events, event);
}

uint32_t builder_add_dso(ProfileBuilder *builder, Dso dso)
{
    KEEP_NAMES(&dso.path, &dso.name, &dso.problem, &dso.problem_fix, &dso.flaw, &dso.flaw_fix, &dso.debug_path);
    dso.tried = intern_string(&builder->profile.strings, dso.tried ? dso.tried : "");
    dso.family = vec_next_index(&builder->profile.dsos);
    return ADD_ROW(dsos, dso);
}

uint32_t builder_add_function(ProfileBuilder *builder, Function function)
{
    CHECK(function.dso < builder->profile.dsos.count);
    KEEP_NAMES(&function.name, &function.static_in);
    return ADD_ROW(functions, function);
}

uint32_t builder_add_source(ProfileBuilder *builder, Source source)
{
    CHECK(source.dso < builder->profile.dsos.count);
    KEEP_NAMES(&source.path);
    source.shown_path = source.path;
    source.family = vec_next_index(&builder->profile.sources);
    uint32_t index = ADD_ROW(sources, source);
    if (source.text)
        builder_set_source_text(builder, index, &source);
    return index;
}

void builder_set_source_text(ProfileBuilder *builder, uint32_t index, const Source *from)
{
    Source *source = &builder->profile.sources.items[index];
    source->text = from->size ? arena_copy(&builder->profile.memory, from->text, from->size) : "";
    source->size = from->size;
    source->modified = from->modified;
}

void builder_set_source_version(ProfileBuilder *builder, uint32_t index, const Source *from)
{
    Source *source = &builder->profile.sources.items[index];
    source->dso = from->dso;
    source->family = from->family;
    source->shown_path = intern_name(&builder->profile.strings, from->shown_path);
    source->is_outdated = from->is_outdated;
}

uint32_t builder_add_thread(ProfileBuilder *builder, Thread thread)
{
    CHECK(thread.run < builder->profile.runs.count);
    KEEP_NAMES(&thread.comm);
    return ADD_ROW(threads, thread);
}

uint32_t builder_add_layout(ProfileBuilder *builder, const Placement *placements, size_t count)
{
    return intern(&builder->profile.layouts, placements, count * sizeof *placements);
}

uint32_t builder_add_stack(ProfileBuilder *builder, Stack stack)
{
    CHECK(stack.depth && stack.inferred_from <= stack.depth);
    stack.locations = arena_copy(&builder->profile.memory, stack.locations, stack.depth * sizeof(uint32_t));
    return ADD_ROW(stacks, stack);
}

uint32_t builder_add_waiter(ProfileBuilder *builder, Waiter waiter)
{
    CHECK(waiter.stack < builder->profile.stacks.count && waiter.thread < builder->profile.threads.count);
    return ADD_ROW(waiters, waiter);
}

uint32_t builder_add_format(ProfileBuilder *builder, Format format)
{
    Arena *memory = &builder->profile.field_memory;
    CHECK(format.event < builder->profile.events.count);
    EventField *fields = arena_copy(memory, format.items, format.count * sizeof *fields);
    for (EventField *field = fields; field < fields + format.count; field++) {
        CHECK(is_integer_size(field->item_size));
        ValueName *names = arena_copy(memory, field->items, field->count * sizeof *names);
        for (size_t i = 0; i < field->count; i++)
            KEEP_NAMES(&names[i].name);
        KEEP_NAMES(&field->name);
        field->items = names;
    }
    format.items = fields;
    return ADD_ROW(formats, format);
}

uint32_t builder_add_raw_data(ProfileBuilder *builder, RawData data)
{
    CHECK(data.format < builder->profile.formats.count);
    data.bytes = arena_copy(&builder->profile.field_memory, data.bytes, data.size);
    return ADD_ROW(raw_data, data);
}

void builder_add_sample(ProfileBuilder *builder, Sample sample)
{
    Profile *profile = &builder->profile;
    CHECK(sample.stack < profile->stacks.count && sample.thread < profile->threads.count &&
          !profile->merged_counts.count);
    vec_push(&profile->sample_rows, sample);
}

static void count_rows(Profile *profile)
{
    while (profile->merged_counts.count < profile->sample_rows.count)
        vec_push(&profile->merged_counts, 1);
}

void builder_add_samples(ProfileBuilder *builder, Sample sample, uint32_t count)
{
    Profile *profile = &builder->profile;
    CHECK(sample.stack < profile->stacks.count && sample.thread < profile->threads.count);
    vec_push(&profile->sample_rows, sample);
    if (count != 1 || profile->merged_counts.count) {
        CHECK(!(profile->has & NEEDS_SINGLE_SAMPLES));
        count_rows(profile);
        vec_last(&profile->merged_counts) = count;
    }
}

void builder_add_to_row(ProfileBuilder *builder, size_t row, uint64_t periods, uint32_t count)
{
    Profile *profile = &builder->profile;
    CHECK(!(profile->has & NEEDS_SINGLE_SAMPLES));
    count_rows(profile);
    uint64_t *sum = &profile->sample_rows.items[row].period;
    *sum = (*sum | periods) > INT64_MAX ? UINT64_MAX : *sum + periods;
    profile->merged_counts.items[row] += count;
}

void builder_reserve_locations(ProfileBuilder *builder, size_t locations, size_t frames)
{
    vec_reserve(&builder->profile.locations, locations);
    vec_reserve(&builder->profile.frames, frames);
}

uint32_t builder_add_location(ProfileBuilder *builder, Location location, const Frame *frames)
{
    Profile *profile = &builder->profile;
    CHECK(location.dso < profile->dsos.count && location.frame_count);
    location.first_frame = vec_next_index(&profile->frames);
    for (uint32_t i = 0; i <= location.frame_count; i++) {
        CHECK(frames[i].function < profile->functions.count);
        vec_push(&profile->frames,
                 (Frame){.location = vec_next_index(&profile->locations),
                         .function = frames[i].function,
                         .name = frames[i].name,
                         .line = frames[i].line,
                         .start_line = frames[i].start_line,
                         .line_is_from_name = frames[i].line_is_from_name,
                         .is_inlined = i + 1 < location.frame_count,
                         .repeats = i && i < location.frame_count && frames[i - 1].function == frames[i].function});
    }
    return ADD_ROW(locations, location);
}

void builder_adopt_samples(ProfileBuilder *builder, SampleTables *tables)
{
    Profile *profile = &builder->profile;
    CHECK(!profile->stacks.count && !profile->layouts.entries.count && !profile->memory.newest);
    profile->stacks = tables->stacks;
    profile->memory = tables->stack_memory;
    profile->layouts = tables->layouts;
    profile->sample_rows = tables->samples;
    profile->merged_counts = tables->merged_counts;
    profile->raw_data = tables->raw_data;
    arena_absorb(&profile->field_memory, &tables->raw_memory);
    CHECK(!profile->merged_counts.count || !(profile->has & NEEDS_SINGLE_SAMPLES));
    *tables = (SampleTables){0};
}

Samples *builder_sample_rows(ProfileBuilder *builder)
{
    CHECK(!builder->profile.merged_counts.count);
    return &builder->profile.sample_rows;
}

void builder_rename_function(ProfileBuilder *builder, uint32_t function, const char *name, bool is_named)
{
    builder->profile.functions.items[function].is_named = is_named;
    builder->profile.functions.items[function].name = intern_name(&builder->profile.strings, name);
}

void builder_rename_all(ProfileBuilder *builder, const char *(*rename)(void *context, const char *name), void *context)
{
    vec_foreach (frame, &builder->profile.frames)
        frame->name = rename(context, frame->name);
    vec_foreach (location, &builder->profile.locations)
        location->symbol = rename(context, location->symbol);
    vec_foreach (function, &builder->profile.functions)
        function->name = rename(context, function->name);
}

void builder_set_frame_function(ProfileBuilder *builder, uint32_t frame, uint32_t function)
{
    builder->profile.frames.items[frame].function = function;
}

void builder_set_frame_line(ProfileBuilder *builder, uint32_t frame, SourceLine line, uint32_t start_line)
{
    builder->profile.frames.items[frame].line = line;
    builder->profile.frames.items[frame].start_line = start_line;
}

void builder_set_thread_run(ProfileBuilder *builder, uint32_t thread, uint32_t run)
{
    builder->profile.threads.items[thread].run = run;
}

void builder_set_dso_family(ProfileBuilder *builder, uint32_t dso, uint32_t family)
{
    builder->profile.dsos.items[dso].family = family;
}

void builder_mark_dso_made_up(ProfileBuilder *builder, uint32_t dso)
{
    builder->profile.dsos.items[dso].is_made_up = true;
}

void builder_set_event_derivation(ProfileBuilder *builder, uint32_t event, Derivation derivation)
{
    builder->profile.events.items[event].derivation = (uint8_t)derivation;
}

void builder_set_sample_detail(ProfileBuilder *builder, size_t row, uint32_t detail, State state)
{
    builder->profile.sample_rows.items[row].detail = detail;
    builder->profile.sample_rows.items[row].state = (uint8_t)state;
}

void builder_set_event_decimals(ProfileBuilder *builder, uint32_t event, unsigned decimals)
{
    builder->profile.events.items[event].decimals = (uint8_t)decimals;
}

void builder_convert_event_decimals(ProfileBuilder *builder, uint32_t event, unsigned decimals)
{
    vec_foreach (sample, &builder->profile.sample_rows)
        if (sample->event == event)
            sample->period = fixed_convert(sample->period, builder->profile.events.items[event].decimals, decimals);
    builder_set_event_decimals(builder, event, decimals);
}

void builder_drop_first_samples(ProfileBuilder *builder, size_t count)
{
    CHECK(!builder->profile.merged_counts.count);
    vec_drop_front(&builder->profile.sample_rows, count);
}

void builder_keep_only_event(ProfileBuilder *builder, uint32_t event)
{
    Samples *samples = &builder->profile.sample_rows;
    CHECK(!builder->profile.merged_counts.count);
    size_t kept = 0;
    vec_foreach (sample, samples)
        if (sample_is_of(&builder->profile, sample, event))
            samples->items[kept++] = *sample;
    samples->count = kept;
}

/* Returns the detail that each raw data has afterwards, in new memory. */
static uint32_t *keep_fields(Profile *profile, const uint32_t *event_ids)
{
    AUTO_FREE uint32_t *formats = indices_new(profile->formats.count);
    uint32_t *details = xcalloc(1 + profile->raw_data.count, sizeof *details), kept = 0;
    for (size_t i = 0; i < profile->formats.count; i++) {
        Format format = profile->formats.items[i];
        format.event = event_ids[format.event];
        if (format.event != NONE)
            profile->formats.items[formats[i] = kept++] = format;
    }
    profile->formats.count = kept;
    kept = 0;
    for (size_t i = 0; i < profile->raw_data.count; i++) {
        RawData data = profile->raw_data.items[i];
        data.format = formats[data.format];
        if (data.format != NONE) {
            profile->raw_data.items[kept++] = data;
            details[1 + i] = kept;
        }
    }
    profile->raw_data.count = kept;
    return details;
}

void builder_keep_events(ProfileBuilder *builder, const bool *is_kept)
{
    Profile *profile = &builder->profile;
    AUTO_FREE uint32_t *ids = indices_new(profile->events.count);
    uint32_t events = 0;
    for (size_t i = 0; i < profile->events.count; i++)
        if (is_kept[i])
            profile->events.items[ids[i] = events++] = profile->events.items[i];
    profile->events.count = events;
    AUTO_FREE uint32_t *details = keep_fields(profile, ids);
    size_t rows = 0;
    for (size_t row = 0; row < profile->sample_rows.count; row++) {
        Sample sample = profile->sample_rows.items[row];
        if (!is_kept[sample.event])
            continue;
        sample.event = (uint16_t)ids[sample.event];
        if (sample_raw_data_number(profile, &sample))
            sample.detail = details[sample.detail];
        if (profile->merged_counts.count)
            profile->merged_counts.items[rows] = profile->merged_counts.items[row];
        profile->sample_rows.items[rows++] = sample;
    }
    profile->sample_rows.count = rows;
    profile->merged_counts.count = MIN(profile->merged_counts.count, rows);
}

void builder_keep_only_needs(ProfileBuilder *builder, Needs needs)
{
    builder->profile.has &= needs;
}

const Profile *builder_finish(ProfileBuilder *builder)
{
    Profile *profile = &builder->profile;
    vec_reserve(&profile->sample_rows, 0); /* so that it points somewhere when there are none */
    profile_summarize(profile);
    return profile;
}
