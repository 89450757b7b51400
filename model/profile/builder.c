#include "model/profile/builder.h"

#include "model/profile/events.h"
#include "model/profile/summary.h"

Profile *builder_new(const char *path, Needs has)
{
    Profile *draft = xcalloc(1, sizeof *draft);
    draft->has = has;
    builder_add_run(draft, (Run){.path = path});
    return draft;
}

Profile *builder_reopen(const Profile *profile)
{
    return (Profile *)profile;
}

static void keep_names(Profile *draft, const char **const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *names[i] = intern_name(&draft->strings, *names[i]);
}

#define KEEP_NAMES(...)                                                                                                \
    keep_names(draft, (const char **const[]){__VA_ARGS__}, ARRAY_LENGTH(((const char **const[]){__VA_ARGS__})))

#define ADD_ROW(table, row)                                                                                            \
    ({                                                                                                                 \
        vec_push(&draft->table, row);                                                                                  \
        vec_next_index(&draft->table) - 1;                                                                             \
    })

uint32_t builder_add_run(Profile *draft, Run run)
{
    run.name = run.name ? run.name : run.path;
    KEEP_NAMES(&run.path, &run.name, &run.host, &run.kernel_release, &run.perf_version, &run.arch, &run.cpu,
               &run.command, &run.aux_kind, &run.format);
    return ADD_ROW(runs, run);
}

void builder_describe_first_run(Profile *draft, Run run)
{
    CHECK(draft->runs.count == 1);
    run.path = draft->runs.items[--draft->runs.count].path;
    builder_add_run(draft, run);
}

uint32_t builder_add_event(Profile *draft, Event event)
{
    KEEP_NAMES(&event.name);
    return ADD_ROW(events, event);
}

uint32_t builder_add_dso(Profile *draft, Dso dso)
{
    KEEP_NAMES(&dso.path, &dso.name, &dso.problem, &dso.problem_fix, &dso.flaw, &dso.flaw_fix, &dso.debug_path);
    dso.tried = intern_string(&draft->strings, dso.tried ? dso.tried : "");
    dso.family = vec_next_index(&draft->dsos);
    return ADD_ROW(dsos, dso);
}

void builder_set_dso(Profile *draft, uint32_t index, Dso dso)
{
    if (builder_add_dso(draft, dso) == index)
        return;
    draft->dsos.items[index] = draft->dsos.items[--draft->dsos.count];
    draft->dsos.items[index].family = index;
}

uint32_t builder_add_function(Profile *draft, Function function)
{
    CHECK(function.dso < draft->dsos.count);
    KEEP_NAMES(&function.name, &function.static_in);
    return ADD_ROW(functions, function);
}

uint32_t builder_add_source(Profile *draft, Source source)
{
    CHECK(source.dso < draft->dsos.count);
    KEEP_NAMES(&source.path);
    source.shown_path = source.path;
    source.family = vec_next_index(&draft->sources);
    uint32_t index = ADD_ROW(sources, source);
    if (source.text)
        builder_set_source_text(draft, index, &source);
    return index;
}

void builder_set_source_text(Profile *draft, uint32_t index, const Source *from)
{
    Source *source = &draft->sources.items[index];
    source->text = from->size ? arena_copy(&draft->memory, from->text, from->size) : "";
    source->size = from->size;
    source->modified = from->modified;
}

uint32_t builder_add_thread(Profile *draft, Thread thread)
{
    CHECK(thread.run < draft->runs.count);
    KEEP_NAMES(&thread.comm);
    return ADD_ROW(threads, thread);
}

uint32_t builder_add_layout(Profile *draft, const Placement *placements, size_t count)
{
    return intern(&draft->layouts, placements, count * sizeof *placements);
}

uint32_t builder_add_stack(Profile *draft, CallChain chain)
{
    return stack_tree_add(&draft->stacks, &chain);
}

uint32_t builder_add_format(Profile *draft, Format format)
{
    Arena *memory = &draft->field_memory;
    CHECK(format.event < draft->events.count);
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

uint32_t builder_add_raw_data(Profile *draft, RawData data)
{
    CHECK(data.format < draft->formats.count);
    data.bytes = arena_copy(&draft->field_memory, data.bytes, data.size);
    return ADD_ROW(raw_data, data);
}

void builder_add_sample(Profile *draft, Sample sample)
{
    CHECK(sample.stack < draft->stacks.count && sample.thread < draft->threads.count);
    samples_add(draft->events.items[sample.event].derivation ? &draft->derived : &draft->samples, &sample);
}

void builder_add_wait(Profile *draft, Interval wait)
{
    CHECK(wait.stack < draft->stacks.count && wait.thread < draft->threads.count);
    vec_push(&draft->waits, wait);
}

uint32_t builder_add_location(Profile *draft, Location location, const Frame *frames)
{
    CHECK(location.dso < draft->dsos.count && location.frame_count);
    location.first_frame = vec_next_index(&draft->frames);
    for (uint32_t i = 0; i <= location.frame_count; i++) {
        CHECK(frames[i].function < draft->functions.count);
        vec_push(&draft->frames,
                 (Frame){.location = vec_next_index(&draft->locations),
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

void builder_adopt_samples(Profile *draft, SampleTables *tables)
{
    CHECK(!draft->stacks.count && !draft->layouts.entries.count);
    draft->stacks = tables->stacks;
    draft->layouts = tables->layouts;
    draft->samples = tables->samples;
    draft->raw_data = tables->raw_data;
    arena_absorb(&draft->field_memory, &tables->raw_memory);
    *tables = (SampleTables){0};
}

void builder_rename_function(Profile *draft, uint32_t function, const char *name, bool is_named)
{
    draft->functions.items[function].is_named = is_named;
    draft->functions.items[function].name = intern_name(&draft->strings, name);
}

static void set_location(Profile *profile, uint32_t index, Location location)
{
    profile->locations.items[index] = location;
    for (uint32_t frame = location.first_frame; frame <= location_plain_frame(&location); frame++)
        profile->frames.items[frame].location = index;
}

void builder_replace_location(Profile *draft, uint32_t location, uint32_t later)
{
    Location unused = draft->locations.items[location];
    unused.symbol = draft->locations.items[later].symbol; /* so that its DSO does not seem to lack names */
    unused.is_replaced = true;
    set_location(draft, location, draft->locations.items[later]);
    set_location(draft, later, unused);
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

void builder_keep_events(Profile *draft, const bool *is_kept)
{
    AUTO_FREE uint32_t *ids = indices_new(draft->events.count);
    uint32_t events = 0;
    for (size_t i = 0; i < draft->events.count; i++)
        if (is_kept[i])
            draft->events.items[ids[i] = events++] = draft->events.items[i];
    draft->events.count = events;
    AUTO_FREE uint32_t *raw_data = keep_fields(draft, ids);
    samples_edit(&draft->samples, renumber_sample, &(NewNumbers){ids, raw_data});
    samples_edit(&draft->derived, renumber_sample, &(NewNumbers){ids, raw_data});
    if (profile_event_derived_as(draft, DERIVED_OFF_CPU) == NONE)
        vec_free(&draft->waits);
}

const Profile *builder_finish(Profile *draft)
{
    stack_tree_rest(&draft->stacks);
    stack_tree_pack(&draft->stacks);
    profile_summarize(draft, NULL);
    return draft;
}
