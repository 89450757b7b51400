#include "readers/stack_sums.h"

#include "base/limits.h"
#include "model/profile/events.h"
#include "model/profile/stack_batch.h"
#include "readers/named_tables.h"

#include <inttypes.h>

static uint32_t name_id(StackSums *sums, const char *frame, bool is_kernel)
{
    uint32_t id = intern(&sums->frame_texts, frame, strlen(frame) + is_kernel);
    if (id == sums->names.count) {
        vec_push(&sums->names, folded_name_parse(frame, &sums->draft->strings));
        vec_last(&sums->names).is_kernel |= is_kernel;
    }
    return id;
}

/* Folded text is usually sorted, so most of a stack's first frames need no search. */
static size_t shared_with_last(const StackSums *sums, const StringVec *frames, size_t user_frames)
{
    size_t count = 0;
    for (; count < MIN(sums->ids.count, user_frames); count++) {
        const Interned last = sums->frame_texts.entries.items[sums->ids.items[count]];
        if (last.size != strlen(frames->items[count]) || memcmp(last.data, frames->items[count], last.size) != 0)
            break;
    }
    return count;
}

void stack_sums_add(StackSums *sums, const StringVec *frames, size_t kernel_frames, Decimal value)
{
    if (!value.whole && !value.fraction)
        return;
    sums->ids.count = shared_with_last(sums, frames, frames->count - MIN(kernel_frames, frames->count));
    for (size_t i = sums->ids.count; i < frames->count; i++)
        vec_push(&sums->ids, name_id(sums, frames->items[i], i + kernel_frames >= frames->count));
    if (!frames->count)
        vec_push(&sums->ids, name_id(sums, NO_STACK, false));
    uint32_t stack = intern(&sums->stacks, sums->ids.items, sums->ids.count * sizeof(uint32_t));
    if (stack == sums->values.count)
        vec_push(&sums->values, (Decimal){0});
    sums->is_too_big |= !decimal_add(&sums->total, value) || !decimal_add(&sums->values.items[stack], value);
}

typedef struct {
    const uint32_t *items;
    size_t count;
} NameIds;

static NameIds names_of_stack(const StackSums *sums, size_t stack)
{
    const Interned *names = &sums->stacks.entries.items[stack];
    return (NameIds){names->data, names->size / sizeof(uint32_t)};
}

/* In async-profiler's profiles of allocations and locks, every stack ends in a class. There _[i] and _[k] say that the
 * object lay inside or outside its thread's buffer. */
static void unmark_classes(StackSums *sums)
{
    FoldedName *all = sums->names.items;
    bool has_class = false;
    for (size_t i = 0; i < sums->values.count; i++) {
        const NameIds names = names_of_stack(sums, i);
        const FoldedName *leaf = &all[vec_last(&names)];
        if (!(leaf->is_kernel || leaf->is_inlined) || leaf->file ||
            (names.count > 1 && all[names.items[names.count - 2]].is_kernel))
            return;
        has_class |= folded_name_may_be_class(leaf->function);
    }
    for (size_t i = 0; has_class && i < sums->values.count; i++) {
        const NameIds names = names_of_stack(sums, i);
        FoldedName *leaf = &all[vec_last(&names)];
        leaf->is_kernel = leaf->is_inlined = false;
    }
}

static uint8_t count_decimals(const StackSums *sums)
{
    unsigned most = 0;
    vec_foreach (value, &sums->values)
        most = MAX(most, decimal_places(*value));
    return (uint8_t)decimals_that_fit(sums->total.whole, most);
}

typedef struct {
    NamedTables tables;
    const StackSums *sums;
    DsoKind user_kind;
    uint32_t *location_of_name; /* where nothing is inlined into it; NONE until it is needed */
    Interner chains;            /* of several names */
    IndexVec locations;         /* for each of those */
} SummedProfile;

/* `names` are a function and those inlined into it. */
static uint32_t add_location(SummedProfile *building, const uint32_t *names, uint32_t count)
{
    const FoldedName *all = building->sums->names.items;
    NamedFrame chain[LIMIT_INLINE_DEPTH];
    for (uint32_t i = 0; i < count; i++) {
        const FoldedName *name = &all[names[count - 1 - i]];
        chain[i] = (NamedFrame){name->function,
                                name->written,
                                name->file,
                                name->line,
                                .line_is_start = name->line_is_start,
                                .is_static = name->is_static};
    }
    uint32_t dso = named_dso(&building->tables, FOLDED_DSO, all[*names].is_kernel ? DSO_KERNEL : building->user_kind);
    return named_location(&building->tables, dso, 0, chain, count);
}

static uint32_t location_of(SummedProfile *building, const uint32_t *names, uint32_t count)
{
    uint32_t *location = &building->location_of_name[*names];
    if (count > 1) {
        const uint32_t id = intern(&building->chains, names, count * sizeof *names);
        if (id == building->locations.count)
            vec_push(&building->locations, NONE);
        location = &building->locations.items[id];
    }
    if (*location == NONE)
        *location = add_location(building, names, count);
    return *location;
}

static uint32_t add_stack(SummedProfile *building, StackBatch *batch, const uint32_t *names, size_t end)
{
    const FoldedName *all = building->sums->names.items;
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
    return stack_batch_add(batch, stack);
}

static void build(const StackSums *sums, const char *event)
{
    Profile *draft = sums->draft;
    uint8_t decimals = count_decimals(sums);
    SummedProfile building = {named_start(draft, (Run){.format = FOLDED_FORMAT, .lacks = RUN_ALL & ~RUN_LINES}), sums,
                              .user_kind = DSO_FILE, .location_of_name = indices_new(sums->names.count)};
    vec_foreach (name, &sums->names)
        if (name->is_generated)
            building.user_kind = DSO_JIT;
    builder_add_event(draft, (Event){event, 1, .decimals = decimals, .call_graph = CALL_GRAPH_FP,
                                     .unit = (uint8_t)event_unit_by_name(event)});
    StackBatch batch = {.draft = draft};
    Sample sample = {.thread = named_thread(&building.tables, 0, 0, NULL), .cpu = NO_CPU};
    for (size_t i = 0; i < sums->values.count; i++) {
        const NameIds names = names_of_stack(sums, i);
        sample.stack = add_stack(&building, &batch, names.items, names.count);
        sample.weight = decimal_to_fixed(sums->values.items[i], decimals);
        samples_add(&draft->samples, &sample);
    }
    stack_batch_finish_samples(&batch);
    free(building.location_of_name);
    interner_free(&building.chains);
    vec_free(&building.locations);
    named_free(&building.tables);
}

bool stack_sums_accept_cut(const StackSums *sums, uint64_t line, Error *error)
{
    if (!sums->values.count)
        return fail(error, "the text ends inside its first stack");
    warnings_add(&sums->draft->warnings,
                 "the text is cut off in its last stack, at line %" PRIu64 ", which is left out", line);
    return true;
}

bool stack_sums_finish(StackSums *sums, bool good, const ReadJob *job, Error *error)
{
    good = good && (!sums->is_too_big || fail(error, "its counts add up to more than 2^63-1"));
    if (good) {
        unmark_classes(sums);
        build(sums, job->event ? job->event : FOLDED_EVENT);
    }
    interner_free(&sums->frame_texts);
    vec_free(&sums->names);
    interner_free(&sums->stacks);
    vec_free(&sums->values);
    vec_free(&sums->ids);
    return good;
}
