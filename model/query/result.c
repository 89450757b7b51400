#include "model/query/result.h"

#include "base/text.h"

static void assign_keys(Result *result)
{
    const Profile *profile = result->profile;
    Map keys = {0};
    result->key_of_frame = xcalloc(profile->frames.count, sizeof(Key));
    result->key_count = result->query.group_by == GROUP_FUNCTION ? vec_next_index(&profile->functions) : 0;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const Frame *frame = frame_at(profile, i);
        Key key = frame->function;
        if (result->query.group_by != GROUP_FUNCTION) {
            uint64_t place = result->query.group_by == GROUP_LINE ? (uint64_t)frame->source << 32 | frame->line
                                                                  : frame_location(profile, i)->address;
            key = map_intern(&keys, place, frame->function, result->key_count);
            result->key_count += key == result->key_count;
        }
        result->key_of_frame[i] = key;
    }
    map_free(&keys);
}

static Cost *weigh_passing_samples(Result *result)
{
    Profile *profile = result->profile;
    Cost *costs = xcalloc(profile->stacks.count, sizeof *costs);
    Verdict latest = PASSES;
    profile_foreach_sample (sample, profile) {
        Verdict verdict = filter_judge_sample(&result->filter, sample);
        if (verdict == PASSES)
            cost_add_sample(&costs[sample->stack], sample->period,
                            profile->baseline_path && profile->threads.items[sample->thread].is_baseline);
        latest = MAX(latest, verdict);
    }
    result->emptied_by = latest;
    return costs;
}

/* What a location adds to a path, worked out once because there are far more steps than locations. */
typedef struct {
    uint32_t first, count; /* a run of `frames`; empty if the location is hidden */
} Expansion;

typedef struct {
    Expansion *expansions;
    IndexVec frames;
    uint32_t longest;
    uint32_t *step_of_key; /* while folding */
} Shaper;

static Shaper shaper_new(const Result *result)
{
    const Profile *profile = result->profile;
    Shaper shaper = {.expansions = xcalloc(profile->locations.count, sizeof(Expansion)),
                     .step_of_key = indices_new(result->key_count)};
    for (size_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        uint32_t first = vec_next_index(&shaper.frames), plain = location_plain_frame(location);
        if (result->filter.dso_is_hidden[location->dso])
            continue;
        if (result->query.no_inline)
            vec_push(&shaper.frames, plain);
        for (uint32_t frame = location->first_frame; frame < plain && !result->query.no_inline; frame++)
            if (!frame_at(profile, frame)->repeats || result->query.keeps_repeats)
                vec_push(&shaper.frames, frame);
        shaper.expansions[i] = (Expansion){first, vec_next_index(&shaper.frames) - first};
        shaper.longest = MAX(shaper.longest, shaper.expansions[i].count);
    }
    return shaper;
}

/* Only the innermost occurrence of each key stays, so Self and every Total are as they were. */
static void fold_recursion(Result *result, Shaper *shaper, Path *path)
{
    uint32_t *steps = result->steps.items + path->first, kept = 0, inferred_from = 0;
    for (uint32_t i = 0; i < path->length; i++) {
        uint32_t *seen_at = &shaper->step_of_key[result->key_of_frame[steps[i]]];
        if (*seen_at >= kept || result->key_of_frame[steps[*seen_at]] != result->key_of_frame[steps[i]]) {
            *seen_at = kept;
            steps[kept++] = steps[i];
        }
        inferred_from = i < path->inferred_from ? kept : inferred_from;
    }
    path->length = kept;
    path->inferred_from = inferred_from;
}

static Path shape_path(Result *result, Shaper *shaper, uint32_t index)
{
    const Stack *stack = &result->profile->stacks.items[index];
    Path path = {.first = vec_next_index(&result->steps), .stack = index, .end = stack->end};
    if (result->steps.count + (size_t)stack->depth * shaper->longest >= NONE)
        out_of_memory();
    vec_reserve(&result->steps, (size_t)stack->depth * shaper->longest);
    uint32_t *steps = result->steps.items + path.first,
             room = result->query.max_stack ? result->query.max_stack : UINT32_MAX;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        Expansion expansion = shaper->expansions[stack->locations[depth]];
        if (expansion.count && !room--) {
            path.end = END_MAX_STACK;
            break;
        }
        for (uint32_t i = 0; i < expansion.count; i++)
            steps[path.length++] = shaper->frames.items[expansion.first + i];
        path.inferred_from = depth < stack->inferred_from ? path.length : path.inferred_from;
    }
    if (result->query.fold_recursion)
        fold_recursion(result, shaper, &path);
    result->steps.count += path.length;
    return path;
}

static void build_paths(Result *result, const Cost *costs)
{
    enum { USUAL_EXPANSION = 3 };
    const Profile *profile = result->profile;
    Shaper shaper = shaper_new(result);
    result->path_of_stack = indices_new(profile->stacks.count);
    vec_reserve(&result->paths, profile->stacks.count);
    size_t depths = 0;
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        depths += cost_is_empty(&costs[i]) ? 0 : profile->stacks.items[i].depth;
    vec_reserve(&result->steps, depths * MIN(shaper.longest, USUAL_EXPANSION));
    for (uint32_t i = 0; i < profile->stacks.count && !is_interrupted(&result->profile->interruption, i); i++) {
        if (cost_is_empty(&costs[i]))
            continue;
        Verdict verdict = filter_judge_stack(&result->filter, profile, &result->query, &profile->stacks.items[i]);
        Path path = verdict == PASSES ? shape_path(result, &shaper, i) : (Path){0};
        if (!path.length) {
            result->emptied_by = MAX(result->emptied_by, verdict == PASSES ? FAILS_KERNEL : verdict);
            continue;
        }
        path.cost = costs[i];
        cost_add(&result->passed, &path.cost);
        if (stack_end_is_truncated(profile->stacks.items[i].end))
            cost_add(&result->cut, &path.cost);
        if (profile->stacks.items[i].end == END_STITCHED)
            cost_add(&result->stitched, &path.cost);
        result->path_of_stack[i] = vec_next_index(&result->paths);
        vec_push(&result->paths, path);
    }
    free(shaper.expansions);
    free(shaper.step_of_key);
    vec_free(&shaper.frames);
}

static void drop_paths_from(Result *result, uint32_t first)
{
    while (result->paths.count > first)
        result->path_of_stack[result->paths.items[--result->paths.count].stack] = NONE;
}

static void sum_entries(Result *result)
{
    enum { UNUSED, INFERRED, SAMPLED };
    const Profile *profile = result->profile;
    AUTO_FREE uint32_t *last_path = indices_new(result->key_count);
    AUTO_FREE uint8_t *use = xcalloc(profile->frames.count, 1);
    Entry *entries = result->entries = xcalloc(result->key_count, sizeof(Entry));
    for (uint32_t i = 0; i < result->paths.count; i++) {
        if (is_interrupted(&result->profile->interruption, i)) {
            drop_paths_from(result, i);
            break;
        }
        const Path path = result->paths.items[i];
        const uint32_t *steps = result->steps.items + path.first;
        cost_add(&entries[result->key_of_frame[steps[0]]].self, &path.cost);
        for (uint32_t step = 0; step < path.length; step++) {
            Key key = result->key_of_frame[steps[step]];
            use[steps[step]] |= step < path.inferred_from ? SAMPLED : INFERRED;
            if (last_path[key] != i)
                cost_add(&entries[key].total, &path.cost);
            last_path[key] = i;
        }
    }
    for (Key key = 0; key < result->key_count; key++)
        entries[key] = (Entry){entries[key].self, entries[key].total, NONE, true, true};
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        Entry *entry = &entries[result->key_of_frame[frame]];
        if (use[frame] == UNUSED)
            continue;
        entry->frame = MIN(entry->frame, frame);
        entry->is_always_inlined &= frame_is_guest(profile, frame);
        entry->is_always_inferred &= use[frame] == INFERRED;
    }
}

Result *result_new(Profile *profile, const Query *query, Error *error)
{
    Result *result = xcalloc(1, sizeof *result);
    result->profile = profile;
    result->query = *query;
    if (!filter_init(&result->filter, profile, query, error)) {
        result_free(result);
        return NULL;
    }
    const Cost *costs = profile_stack_costs(profile, profile->events.count == 1 ? 0 : result->filter.event);
    for (size_t i = 0; i < profile->stacks.count; i++)
        cost_add(&result->all, &costs[i]);
    AUTO_FREE Cost *passing = query_filters_samples(query) ? weigh_passing_samples(result) : NULL;
    assign_keys(result);
    build_paths(result, passing ? passing : costs);
    sum_entries(result);
    return result;
}

static bool same_patterns(const PatternList *a, const PatternList *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof(char *)) == 0;
}

bool result_restyle(Result *result, const Query *query)
{
    const Query *old = &result->query;
    bool same_samples = old->event == query->event && old->all_events == query->all_events &&
                        old->comm == query->comm && old->pid == query->pid && old->tid == query->tid &&
                        old->cpu == query->cpu && old->time == query->time && old->dso == query->dso &&
                        old->dsos == query->dsos && old->dso_mode == query->dso_mode && old->symbol == query->symbol &&
                        same_patterns(&old->focus, &query->focus) && same_patterns(&old->drop, &query->drop);
    bool same_frames = old->no_kernel == query->no_kernel && old->max_stack == query->max_stack &&
                       old->no_inline == query->no_inline && old->keeps_repeats == query->keeps_repeats &&
                       old->group_by == query->group_by && old->fold_recursion == query->fold_recursion;
    if (same_samples && same_frames)
        result->query = *query;
    return same_samples && same_frames;
}

void result_free(Result *result)
{
    if (!result)
        return;
    filter_free(&result->filter);
    vec_free(&result->paths);
    vec_free(&result->steps);
    free(result->path_of_stack);
    free(result->key_of_frame);
    free(result->entries);
    vec_free(&result->timeline);
    free(result->leaves.starts);
    free(result->leaves.items);
    free(result->everywhere.starts);
    free(result->everywhere.items);
    free(result);
}

/* A counting sort of the first `most_steps` steps of every path, by key. */
static void build_index(const Result *result, uint32_t most_steps, OccurrenceIndex *index)
{
    uint32_t *starts = index->starts = xcalloc(result->key_count + 2, sizeof *starts);
    vec_foreach (path, &result->paths)
        for (uint32_t step = 0; step < MIN(path->length, most_steps); step++)
            starts[path_key(result, path, step) + 2]++;
    for (Key key = 0; key < result->key_count; key++)
        starts[key + 2] += starts[key + 1];
    index->items = xreallocarray(NULL, starts[result->key_count + 1], sizeof(Occurrence));
    for (uint32_t i = 0; i < result->paths.count; i++) {
        const Path *path = &result->paths.items[i];
        for (uint32_t step = 0; step < MIN(path->length, most_steps); step++)
            index->items[starts[path_key(result, path, step) + 1]++] = (Occurrence){i, step};
    }
}

static Occurrences look_up(const Result *result, OccurrenceIndex *index, uint32_t most_steps, Key key)
{
    if (key >= result->key_count)
        return (Occurrences){0};
    if (!index->starts)
        build_index(result, most_steps, index);
    return (Occurrences){index->items + index->starts[key], index->starts[key + 1] - index->starts[key]};
}

Occurrences result_leaves(Result *result, Key key)
{
    return look_up(result, &result->leaves, 1, key);
}

Occurrences result_occurrences(Result *result, Key key)
{
    return look_up(result, &result->everywhere, UINT32_MAX, key);
}

int result_compare_keys(const Result *result, Key a, Key b)
{
    if (a == b || key_is_marker(a) || key_is_marker(b))
        return COMPARE(a, b);
    const Profile *profile = result->profile;
    uint32_t left = result->entries[a].frame, right = result->entries[b].frame;
    int order = text_compare(frame_function(profile, left)->name, frame_function(profile, right)->name);
    if (!order)
        order = text_compare(frame_dso(profile, left)->path, frame_dso(profile, right)->path);
    if (!order)
        order = text_compare(frame_function(profile, left)->static_in, frame_function(profile, right)->static_in);
    if (!order && result->query.group_by == GROUP_LINE)
        order = COMPARE(frame_at(profile, left)->line, frame_at(profile, right)->line);
    return order ? order : COMPARE(left, right); /* frames are in the order of their addresses */
}

void result_explain_emptiness(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    if (result->emptied_by > FAILS_EVENT) {
        buffer_add(text, "no sample passes ");
        filter_describe(&result->query, result->emptied_by, text);
    } else if (profile->samples.count) {
        buffer_printf(text, "the event %s has no samples", profile->events.items[result->filter.event].name);
    } else if (profile->aux_kind) {
        buffer_printf(text, "the recording holds only undecoded AUX trace data (%s)", profile->aux_kind);
    } else {
        buffer_add(text, "the recording has no samples");
    }
}
