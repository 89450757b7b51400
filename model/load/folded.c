#include "model/load/folded.h"

#include "base/limits.h"
#include "model/load/python_lines.h"
#include "model/names/folded_name.h"
#include "model/profile/events.h"

/* Whether its code is generated is known only at the end, so the profile is built after all has been read. */
typedef struct {
    ProfileBuilder *builder;
    Interner frame_texts;  /* those known to be the kernel's have their zero byte too */
    VEC(FoldedName) names; /* for each of those */
    Interner stacks;       /* of names, root first */
    VEC(Decimal) values;   /* for each of those */
    Decimal total;
    bool is_too_big;
    IndexVec ids;
} Reading;

static uint32_t name_id(Reading *reading, const char *frame, bool is_kernel)
{
    uint32_t id = intern(&reading->frame_texts, frame, strlen(frame) + is_kernel);
    if (id == reading->names.count) {
        vec_push(&reading->names, folded_name_parse(frame, builder_strings(reading->builder)));
        vec_last(&reading->names).is_kernel |= is_kernel;
    }
    return id;
}

static void take_stack(void *context, const StringVec *frames, size_t kernel_frames, Decimal value)
{
    Reading *reading = context;
    if (!value.whole && !value.fraction)
        return;
    reading->ids.count = 0;
    for (size_t i = 0; i < frames->count; i++)
        vec_push(&reading->ids, name_id(reading, frames->items[i], i + kernel_frames >= frames->count));
    if (!frames->count)
        vec_push(&reading->ids, name_id(reading, "[no stack]", false));
    uint32_t stack = intern(&reading->stacks, reading->ids.items, reading->ids.count * sizeof(uint32_t));
    if (stack == reading->values.count)
        vec_push(&reading->values, (Decimal){0});
    reading->is_too_big |= !decimal_add(&reading->total, value) || !decimal_add(&reading->values.items[stack], value);
}

typedef struct {
    const uint32_t *items;
    size_t count;
} NameIds;

static NameIds names_of_stack(const Reading *reading, size_t stack)
{
    const Interned *names = &reading->stacks.entries.items[stack];
    return (NameIds){names->data, names->size / sizeof(uint32_t)};
}

/* In async-profiler's profiles of allocations and locks, every stack ends in a class. There _[i] and _[k] say that the
 * object lay inside or outside its thread's buffer. */
static void unmark_classes(Reading *reading)
{
    FoldedName *all = reading->names.items;
    bool has_class = false;
    for (size_t i = 0; i < reading->values.count; i++) {
        const NameIds names = names_of_stack(reading, i);
        const FoldedName *leaf = &all[vec_last(&names)];
        if (!(leaf->is_kernel || leaf->is_inlined) || leaf->file ||
            (names.count > 1 && all[names.items[names.count - 2]].is_kernel))
            return;
        has_class |= folded_name_may_be_class(leaf->function);
    }
    for (size_t i = 0; has_class && i < reading->values.count; i++) {
        const NameIds names = names_of_stack(reading, i);
        FoldedName *leaf = &all[vec_last(&names)];
        leaf->is_kernel = leaf->is_inlined = false;
    }
}

static uint8_t count_decimals(const Reading *reading)
{
    unsigned most = 0;
    vec_foreach (value, &reading->values)
        most = MAX(most, decimal_places(*value));
    return (uint8_t)decimals_that_fit(reading->total.whole, most);
}

typedef struct {
    ProfileBuilder *builder;
    const Reading *reading;
    uint32_t dsos[2]; /* the user's and the kernel's, or NONE */
    Frame *frames;    /* for each name */
    Interner chains;  /* of names, for each location */
} Building;

static void add_dsos(Building *building)
{
    bool has[2] = {false, false}, has_generated_code = false;
    vec_foreach (name, &building->reading->names) {
        has[name->is_kernel] = true;
        has_generated_code |= name->is_generated;
    }
    const Dso dsos[] = {{FOLDED_DSO, FOLDED_DSO, .kind = has_generated_code ? DSO_JIT : DSO_FILE},
                        {FOLDED_DSO, "[kernel.kallsyms]", .kind = DSO_KERNEL}};
    for (size_t i = 0; i < ARRAY_LENGTH(dsos); i++)
        building->dsos[i] = has[i] ? builder_add_dso(building->builder, dsos[i]) : NONE;
}

static void add_functions(Building *building)
{
    const Profile *profile = builder_draft(building->builder);
    Map sources = {0}, functions = {0};
    for (size_t i = 0; i < building->reading->names.count; i++) {
        const FoldedName *name = &building->reading->names.items[i];
        uint32_t dso = building->dsos[name->is_kernel], fresh = vec_next_index(&profile->sources);
        uint32_t source = name->file ? map_intern(&sources, (uintptr_t)name->file, 0, fresh) : NONE;
        if (source == fresh)
            builder_add_source(building->builder, (Source){name->file, .dso = dso});
        fresh = vec_next_index(&profile->functions);
        uint32_t home = name->is_static ? source + 1 : 0;
        uint32_t function = map_intern(&functions, (uintptr_t)name->function, home * 2 + dso, fresh);
        if (function == fresh)
            builder_add_function(building->builder, (Function){dso, name->function, home ? name->file : NULL, true});
        building->frames[i] = (Frame){.function = function,
                                      .name = name->written,
                                      .line = {source, name->line},
                                      .line_is_from_name = name->line_is_start};
    }
    map_free(&sources);
    map_free(&functions);
}

/* `names` are a function and those inlined into it. */
static uint32_t location_of(Building *building, const uint32_t *names, uint32_t count)
{
    uint32_t location = intern(&building->chains, names, count * sizeof *names);
    if (location < builder_draft(building->builder)->locations.count)
        return location;
    Frame frames[LIMIT_INLINE_DEPTH + 1];
    for (uint32_t i = 0; i < count; i++)
        frames[i] = building->frames[names[count - 1 - i]];
    frames[count] = frames[count - 1];
    const FoldedName *host = &building->reading->names.items[*names];
    return builder_add_location(
        building->builder, (Location){building->dsos[host->is_kernel], .frame_count = count, .symbol = host->function},
        frames);
}

static uint32_t add_stack(Building *building, const uint32_t *names, size_t end)
{
    const FoldedName *all = building->reading->names.items;
    uint32_t locations[LIMIT_STACK_DEPTH];
    CallChain stack = {locations, .inferred_from = NONE};
    while (end && stack.depth < LIMIT_STACK_DEPTH) {
        size_t host = end - 1;
        while (host && all[names[host]].is_inlined && end - host < LIMIT_INLINE_DEPTH)
            host--;
        if (all[names[host]].is_inferred)
            stack.inferred_from = MIN(stack.inferred_from, stack.depth);
        locations[stack.depth++] = location_of(building, names + host, (uint32_t)(end - host));
        end = host;
    }
    stack.end = end ? END_MAX_STACK : stack.inferred_from == NONE ? END_RECORDED : END_STITCHED;
    stack.inferred_from = MIN(stack.inferred_from, stack.depth);
    return builder_add_stack(building->builder, stack);
}

static void build(const Reading *reading, const char *event)
{
    ProfileBuilder *builder = reading->builder;
    uint8_t decimals = count_decimals(reading);
    builder_describe_first_run(builder, (Run){.is_folded = true});
    builder_add_event(builder, (Event){event, 1, .decimals = decimals, .call_graph = CALL_GRAPH_FP,
                                       .unit = (uint8_t)event_unit_by_name(event)});
    Sample sample = {.thread = builder_add_thread(builder, (Thread){.pid = 0}),
                     .layout = builder_add_layout(builder, &(Placement){0}, 0),
                     .cpu = NO_CPU};
    AUTO_FREE Frame *frames = xcalloc(reading->names.count, sizeof *frames);
    Building building = {builder, reading, .frames = frames};
    add_dsos(&building);
    add_functions(&building);
    for (size_t i = 0; i < reading->values.count; i++) {
        const NameIds names = names_of_stack(reading, i);
        sample.stack = add_stack(&building, names.items, names.count);
        sample.weight = decimal_to_fixed(reading->values.items[i], decimals);
        builder_add_sample(builder, sample);
    }
    interner_free(&building.chains);
}

bool load_folded(const Input *input, TextKind kind, const LoadOptions *options, ProfileBuilder *builder, Error *error)
{
    Reading reading = {.builder = builder};
    Progress *progress = options->search.progress;
    bool was_cancelled = progress_take_cancel(progress);
    progress_begin(progress, "Reading stacks", input->size);
    bool good = stack_text_read(input->fd, kind, progress, take_stack, &reading, error) &&
                (!reading.is_too_big || fail(error, "its counts add up to more than 2^63-1"));
    if (progress_take_cancel(progress) || was_cancelled) {
        builder_mark_partial(builder);
        warnings_add(builder_warnings(builder), "loading was cancelled: the profile is partial");
    }
    if (good) {
        unmark_classes(&reading);
        build(&reading, options->event ? options->event : FOLDED_EVENT);
        add_python_lines(builder, &options->search);
    }
    interner_free(&reading.frame_texts);
    vec_free(&reading.names);
    interner_free(&reading.stacks);
    vec_free(&reading.values);
    vec_free(&reading.ids);
    return good;
}
