#include "model/load/live/deferred_chains.h"

#include "base/sort.h"
#include "model/load/perf/unwind_input.h"

/* Leaves each thread the first sample with its latest cookie. The part for an older one is lost. */
static void keep_latest_cookies(BatchState *state)
{
    sort_by_leading_key(state->deferred.items, state->deferred.count, sizeof(DeferredSample));
    Map by_tid = {0};
    uint32_t kept = 0;
    vec_foreach (sample, &state->deferred) {
        uint32_t index = map_intern(&by_tid, (uint32_t)sample->tid, 0, kept);
        if (index == kept || state->deferred.items[index].cookie != sample->cookie)
            state->deferred.items[index] = *sample;
        kept += index == kept;
    }
    state->deferred.count = kept;
    map_free(&by_tid);
}

static UserPart unwind_part(const BatchState *state, const Recording *batch, DeferredSample first, RawArray words)
{
    Unwinder *unwinder = state->unwinder;
    const RawSample alone = {&(EventAttr){0}, .big_endian = batch->big_endian, .mode = MISC_USER, .chain = words};
    UnwindInputStorage storage;
    UnwindInput input = unwind_input_of(batch, &alone, machine_space(unwinder->machine, first.pid, state->first_moment),
                                        machine_kernel_space(unwinder->machine, state->first_moment), &storage);
    UserPart part = {first, .end = END_RECORDED};
    if (!input.chain_length)
        return part;
    unwinder_run(unwinder, &input);
    vec_append(&part.frames, unwinder->frames, unwinder->depth);
    part.end = unwinder->end;
    return part;
}

UserParts user_parts_take(BatchState *state, const Recording *batch)
{
    UserParts parts = {0};
    keep_latest_cookies(state);
    size_t kept = 0;
    vec_foreach (sample, &state->deferred) {
        RawArray words = recording_deferred_chain(batch, sample->tid, sample->cookie);
        if (words.bytes)
            vec_push(&parts, unwind_part(state, batch, *sample, words));
        else
            state->deferred.items[kept++] = *sample;
    }
    state->deferred.count = kept;
    return parts;
}

/* A sample in user mode has its own address so far, which the part repeats. */
static void complete(Sample *sample, const UserPart *part, Store *store, const uint32_t *addresses)
{
    uint32_t locations[LIMIT_STACK_DEPTH], depth = 0;
    const CallChain old = stack_chain(&store->draft->stacks.items[sample->stack], locations);
    for (; depth < old.depth; depth++) {
        locations[depth] = store->address_of_location.items[locations[depth]];
        if (part->frames.count && !dso_kind_is_kernel(address_cache_kind(store->cache, locations[depth])))
            break;
    }
    const Interned *layout = &store->draft->layouts.entries.items[sample->layout];
    VEC(Placement) placements = {0};
    vec_append(&placements, (const Placement *)layout->data, layout->size / sizeof(Placement));
    placements.count = depth ? vec_count_up_to(&placements, depth, depth - 1) : 0;
    StackEnd end = depth + part->frames.count > LIMIT_STACK_DEPTH ? END_MAX_STACK : part->end;
    for (size_t i = 0; i < part->frames.count && depth < LIMIT_STACK_DEPTH; i++) {
        const StackFrame *frame = &part->frames.items[i];
        uint64_t bias = frame->address - frame->location->address;
        if (bias != (placements.count ? vec_last(&placements).bias : 0))
            vec_push(&placements, (Placement){depth, bias});
        locations[depth++] = addresses[frame->location->id];
    }
    sample->stack = store_add_stack(store, locations, (CallChain){locations, depth, depth, (uint8_t)end});
    sample->layout = store_add_layout(store, placements.items, placements.count);
    vec_free(&placements);
}

typedef struct {
    const UserParts *parts;
    Store *store;
    const uint32_t *addresses;
    Map by_tid;
} PartJoin;

static bool complete_if_due(void *context, Sample *sample)
{
    const PartJoin *join = context;
    Store *store = join->store;
    if (sample->stack == NONE || store->draft->stacks.items[sample->stack].end != END_DEFERRED)
        return true;
    const uint32_t index = map_get(&join->by_tid, (uint32_t)store->threads.items[sample->thread].tid, 0);
    if (index != NONE && sample->time >= join->parts->items[index].first.time)
        complete(sample, &join->parts->items[index], store, join->addresses);
    return true;
}

void user_parts_join(UserParts *parts, Store *store, const uint32_t *addresses)
{
    PartJoin join = {parts, store, .addresses = addresses};
    uint64_t earliest = UINT64_MAX;
    for (uint32_t i = 0; i < parts->count; i++) {
        map_set(&join.by_tid, (uint32_t)parts->items[i].first.tid, 0, i);
        earliest = MIN(earliest, parts->items[i].first.time);
    }
    if (parts->count)
        store_edit_from(store, earliest, complete_if_due, &join);
    map_free(&join.by_tid);
    vec_foreach (part, parts)
        vec_free(&part->frames);
    vec_free(parts);
}

void user_parts_forget(BatchState *state, const Map *gone)
{
    size_t kept = 0;
    vec_foreach (sample, &state->deferred)
        if (map_get(gone, (uint32_t)sample->tid, GONE_THREAD) == NONE)
            state->deferred.items[kept++] = *sample;
    state->deferred.count = kept;
}
