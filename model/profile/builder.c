#include "model/profile/builder.h"

#include "model/profile/events.h"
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

Profile *builder_draft(ProfileBuilder *builder)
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
               &run.command, &run.aux_kind, &run.format);
    return ADD_ROW(runs, run);
}

void builder_describe_first_run(ProfileBuilder *builder, Run run)
{
    CHECK(builder->profile.runs.count == 1);
    run.path = builder->profile.runs.items[--builder->profile.runs.count].path;
    builder_add_run(builder, run);
}

uint32_t builder_add_event(ProfileBuilder *builder, Event event)
{
    KEEP_NAMES(&event.name);
    return ADD_ROW(events, event);
}

void builder_clear_events(ProfileBuilder *builder)
{
    builder->profile.events.count = 0;
}

uint32_t builder_add_dso(ProfileBuilder *builder, Dso dso)
{
    KEEP_NAMES(&dso.path, &dso.name, &dso.problem, &dso.problem_fix, &dso.flaw, &dso.flaw_fix, &dso.debug_path);
    dso.tried = intern_string(&builder->profile.strings, dso.tried ? dso.tried : "");
    dso.family = vec_next_index(&builder->profile.dsos);
    return ADD_ROW(dsos, dso);
}

void builder_set_dso(ProfileBuilder *builder, uint32_t index, Dso dso)
{
    Profile *profile = &builder->profile;
    if (builder_add_dso(builder, dso) == index)
        return;
    profile->dsos.items[index] = profile->dsos.items[--profile->dsos.count];
    profile->dsos.items[index].family = index;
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

uint32_t builder_add_stack(ProfileBuilder *builder, CallChain chain)
{
    return stack_tree_add(&builder->profile.stacks, &chain);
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
    CHECK(sample.stack < profile->stacks.count && sample.thread < profile->threads.count);
    samples_add(profile->events.items[sample.event].derivation ? &profile->derived : &profile->samples, &sample);
}

void builder_add_wait(ProfileBuilder *builder, Interval wait)
{
    CHECK(wait.stack < builder->profile.stacks.count && wait.thread < builder->profile.threads.count);
    vec_push(&builder->profile.waits, wait);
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
    CHECK(!profile->stacks.count && !profile->layouts.entries.count);
    profile->stacks = tables->stacks;
    profile->layouts = tables->layouts;
    profile->samples = tables->samples;
    profile->raw_data = tables->raw_data;
    arena_absorb(&profile->field_memory, &tables->raw_memory);
    *tables = (SampleTables){0};
}

Samples *builder_samples(ProfileBuilder *builder)
{
    return &builder->profile.samples;
}

Samples *builder_derived_samples(ProfileBuilder *builder)
{
    return &builder->profile.derived;
}

Intervals *builder_waits(ProfileBuilder *builder)
{
    return &builder->profile.waits;
}

void builder_rename_function(ProfileBuilder *builder, uint32_t function, const char *name, bool is_named)
{
    builder->profile.functions.items[function].is_named = is_named;
    builder->profile.functions.items[function].name = intern_name(&builder->profile.strings, name);
}

static void set_location(Profile *profile, uint32_t index, Location location)
{
    profile->locations.items[index] = location;
    for (uint32_t frame = location.first_frame; frame <= location_plain_frame(&location); frame++)
        profile->frames.items[frame].location = index;
}

void builder_replace_location(ProfileBuilder *builder, uint32_t location, uint32_t later)
{
    Profile *profile = &builder->profile;
    Location unused = profile->locations.items[location];
    unused.symbol = profile->locations.items[later].symbol; /* so that its DSO does not seem to lack names */
    unused.is_replaced = true;
    set_location(profile, location, profile->locations.items[later]);
    set_location(profile, later, unused);
}

void builder_set_frame_function(ProfileBuilder *builder, uint32_t frame, uint32_t function)
{
    builder->profile.frames.items[frame].function = function;
}

void builder_set_dso_family(ProfileBuilder *builder, uint32_t dso, uint32_t family)
{
    builder->profile.dsos.items[dso].family = family;
}

/* Returns the number that each raw data has afterwards, in new memory. */
static uint32_t *keep_fields(Profile *profile, const uint32_t *event_ids)
{
    AUTO_FREE uint32_t *formats = indices_new(profile->formats.count);
    uint32_t *numbers = xcalloc(1 + profile->raw_data.count, sizeof *numbers), kept = 0;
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
            numbers[1 + i] = kept;
        }
    }
    profile->raw_data.count = kept;
    return numbers;
}

typedef struct {
    const uint32_t *events, *raw_data;
} NewNumbers;

static bool renumber_sample(void *context, Sample *sample)
{
    const NewNumbers *numbers = context;
    uint32_t event = numbers->events[sample->event];
    sample->event = (uint16_t)event;
    sample->raw_data = numbers->raw_data[sample->raw_data];
    return event != NONE;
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
    AUTO_FREE uint32_t *raw_data = keep_fields(profile, ids);
    samples_edit(&profile->samples, renumber_sample, &(NewNumbers){ids, raw_data});
    samples_edit(&profile->derived, renumber_sample, &(NewNumbers){ids, raw_data});
    if (profile_event_derived_as(profile, DERIVED_OFF_CPU) == NONE)
        vec_free(&profile->waits);
}

const Profile *builder_finish(ProfileBuilder *builder)
{
    Profile *profile = &builder->profile;
    stack_tree_rest(&profile->stacks);
    stack_tree_pack(&profile->stacks);
    profile_summarize(profile, NULL);
    return profile;
}
