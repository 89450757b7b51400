/* The stages that answer a query. */
#include "model/query/entries.h"
#include "model/query/fold.h"
#include "model/query/folded_lacks.h"
#include "model/query/home_sources.h"
#include "model/query/parts.h"
#include "model/query/stack_costs.h"
#include "model/query/time_sides.h"

static Key grouped_key(Result *result, Map *keys, uint32_t frame, uint32_t function, const uint32_t *homes)
{
    const Profile *profile = result->profile;
    GroupBy group = frame_is_made_up(result, frame) ? GROUP_ADDRESS : result->query.group_by;
    SourceLine line = group == GROUP_LINE ? frame_line(profile, frame) : (SourceLine){homes ? homes[frame] : NONE, 0};
    Key key = group == GROUP_LINE
                  ? map_intern(keys, (uint64_t)line.source << 32 | line.number, function, result->key_count)
              : group == GROUP_ADDRESS
                  ? map_intern(keys, frame_location(profile, frame)->address, function, result->key_count)
              : line.source != NONE ? map_intern(keys, line.source, NONE - 1, result->key_count)
                                    : map_intern(keys, frame_dso(profile, frame)->family, NONE, result->key_count);
    result->key_count += key == result->key_count;
    return key;
}

static bool assign_keys(Result *result)
{
    const Profile *profile = result->profile;
    const uint32_t *firsts = result->query.joins_instances ? labels_first_instances(&result->analysis->labels) : NULL;
    bool by_function = result->query.group_by == GROUP_FUNCTION;
    AUTO_FREE uint32_t *homes = result->query.group_by == GROUP_FILE ? home_sources(profile) : NULL;
    Map keys = {0};
    result->key_of_frame = xreallocarray(NULL, profile->frames.count, sizeof(Key));
    result->key_count = by_function ? vec_next_index(&profile->functions) : 0;
    for (uint32_t frame = 0; frame < profile->frames.count && !result_is_cancelled(result); frame++) {
        uint32_t function = frame_at(profile, frame)->function;
        function = firsts && !frame_is_made_up(result, frame) ? firsts[function] : function;
        result->key_of_frame[frame] = by_function ? function : grouped_key(result, &keys, frame, function, homes);
    }
    map_free(&keys);
    result->source_of_key = homes ? indices_new(result->key_count) : NULL;
    for (uint32_t frame = 0; homes && frame < profile->frames.count && !result_is_cancelled(result); frame++)
        result->source_of_key[result->key_of_frame[frame]] = homes[frame];
    return !result_is_cancelled(result);
}

/* Most stacks have one root, and so never get into the map. */
static uint32_t split_path(Result *result, const Sample *sample)
{
    uint32_t root = made_up_root(result->made_up, sample), *latest = &result->latest_splits[sample->stack];
    if (*latest != NONE) {
        uint32_t latest_root = result->splits.items[*latest].root,
                 known = latest_root == root ? *latest : map_get(&result->earlier_splits, sample->stack, root);
        if (known != NONE)
            return known;
        map_set(&result->earlier_splits, sample->stack, latest_root, *latest);
    }
    *latest = vec_next_index(&result->splits);
    vec_push(&result->splits, (Split){sample->stack, root});
    for (uint32_t i = 0; i < result->series.count; i++)
        vec_push(&result->own_costs, (Cost){0});
    return *latest;
}

static void weigh_single_samples(Result *result)
{
    const Profile *profile = result->profile;
    const Samples *samples = profile_samples(profile);
    bool is_split = result->query.split_by;
    if (is_split) {
        result->latest_splits = indices_new(profile->stacks.count);
        vec_reserve(&result->splits, profile->stacks.count);
        vec_reserve(&result->own_costs, profile->stacks.count * result->series.count);
    } else {
        result->own_costs.items = costs_new(&result->series, profile->stacks.count);
    }
    Stage latest = STAGE_NONE;
    bool is_by_time = sides_are_times(&result->series);
    Filter filter = result->filter;
    filter.times.count = is_by_time ? 0 : filter.times.count;
    for (const Sample *sample = samples->items, *end = sample + samples->count;
         sample < end && !result_is_cancelled(result); sample++) {
        Stage stage =
            series_show(&result->series, profile, sample) ? filter_judge_any_event(&filter, sample) : STAGE_EVENT;
        latest = MAX(latest, stage);
        if (is_by_time && stage != STAGE_EVENT)
            cost_add_by_time(result->all, &result->filter.times, sample);
        if (stage)
            continue;
        uint32_t path = is_split ? split_path(result, sample) : sample->stack;
        Cost *cost = cost_row(&result->series, result->own_costs.items, path);
        const Sample clipped = is_by_time ? *sample : filter_clip(&result->filter, sample);
        if (is_by_time)
            cost_add_by_time(cost, &result->filter.times, sample);
        else
            cost_add_sample(&result->series, cost, profile, &clipped);
    }
    result->emptied_by = latest;
    result->path_end = is_split ? vec_next_index(&result->splits) : result->path_end;
    result->path_costs = result->own_costs.items;
    stack_costs_release(result->stack_costs);
    result->stack_costs = NULL;
}

static void *sum_stacks(void *context, uint32_t first, uint32_t end)
{
    const Result *result = context;
    Cost *sum = costs_new(&result->series, 1);
    for (uint32_t stack = first; stack < end; stack++)
        cost_add(&result->series, sum, path_cost(result, stack));
    return sum;
}

static void take_sum_of_stacks(void *context, void *sum)
{
    Result *result = context;
    cost_add(&result->series, result->all, sum);
    free(sum);
}

typedef struct {
    Result *result;
    const Shaper *shaper;
    const FoldRules *fold_rules; /* NULL if nothing is folded */
} Shaping;

typedef struct {
    uint32_t count;
    Stage emptied_by;
    Cost passed[MOST_SERIES], truncated[MOST_SERIES], stitched[MOST_SERIES];
    Arena folded_pieces;
} Shaped;

static void *shape_paths(void *context, uint32_t first, uint32_t end)
{
    const Shaping *shaping = context;
    const Result *result = shaping->result;
    const SeriesList *series = &result->series;
    Shaped *shaped = xcalloc(1, sizeof *shaped);
    Folder *folder = shaping->fold_rules ? folder_new(shaping->fold_rules) : NULL;
    for (uint32_t i = first; i < end && !result_is_cancelled(result); i++) {
        const Cost *cost = path_cost(result, i);
        Split split = result->query.split_by ? result->splits.items[i] : (Split){i, NONE};
        Path *path = &result->paths[i];
        Stage stage = STAGE_NONE;
        if (cost_is_empty(series, cost) || (stage = shape_path(shaping->shaper, split.stack, split.root, path))) {
            shaped->emptied_by = MAX(shaped->emptied_by, stage);
            *path = (Path){0};
            continue;
        }
        if (folder)
            fold_path(folder, path, &shaped->folded_pieces);
        StackEnd stack_end = path_stack(result, i)->end;
        shaped->count++;
        cost_add(series, shaped->passed, cost);
        if (stack_end_is_truncated(stack_end) || stack_end == END_STITCHED)
            cost_add(series, stack_end == END_STITCHED ? shaped->stitched : shaped->truncated, cost);
    }
    folder_free(folder);
    return shaped;
}

static void take_shaped(void *context, void *found)
{
    Result *result = ((Shaping *)context)->result;
    Shaped *shaped = found;
    result->path_count += shaped->count;
    result->emptied_by = MAX(result->emptied_by, shaped->emptied_by);
    cost_add(&result->series, result->passed, shaped->passed);
    cost_add(&result->series, result->truncated, shaped->truncated);
    cost_add(&result->series, result->stitched, shaped->stitched);
    if (shaped->folded_pieces.newest)
        arena_absorb(&result->folded_pieces, &shaped->folded_pieces);
    free(shaped);
}

static void build_paths(Result *result)
{
    const Profile *profile = result->profile;
    const Query *query = &result->query;
    Shaper *shaper = shaper_new(profile, result->made_up, query, &result->filter, &result->pieces);
    FoldRules *rules = query->fold_recursion || !query_rows_are_functions(query)
                           ? fold_rules_new(&result->pieces, result->key_of_frame, vec_next_index(&profile->frames),
                                            result->key_count, query->fold_recursion)
                           : NULL;
    vec_reserve(&result->pieces.frames, FRAMES_AT_ONCE);
    result->paths = xreallocarray(NULL, result->path_end, sizeof(Path));
    work_in_parts(result->analysis, result->path_end, rules ? result->pieces.list.count : 0, shape_paths, take_shaped,
                  &(Shaping){result, shaper, rules});
    fold_rules_free(rules);
    shaper_free(shaper);
}

static bool change_weights(Result *result)
{
    const Weighing *weighing = analysis_weighing(result->analysis, &result->query);
    if (!weighing)
        return false;
    result->weighed = weighing_view(weighing, result->profile);
    result->profile = &result->weighed;
    for (uint32_t i = 0; result->filter.event != NONE && i < result->filter.events.count; i++)
        weighing_explain(weighing, result->filter.events.items[i], &result->filter.note);
    return true;
}

static bool answer(Result *result, Error *error)
{
    Analysis *analysis = result->analysis;
    const Query *query = &result->query;
    if (!filter_init(&result->filter, analysis, query, error))
        return false;
    if (query->split_by || query->my_code || query->hide.count) {
        result->made_up = analysis_made_up_frames(analysis, query);
        if (!result->made_up)
            return false;
        result->profile = &result->made_up->profile;
    }
    if (query->weight && !values_are_the_weights(result->profile, query) && !change_weights(result))
        return false;
    result->series = series_of_events(result->profile, &result->filter.events);
    result->stack_costs = analysis_stack_costs(analysis, result->profile, &result->series);
    if (!result->stack_costs || !assign_keys(result))
        return false;
    result->path_costs = result->stack_costs->rows;
    result->path_end = vec_next_index(&result->profile->stacks);
    bool is_by_time = query->vs_rest && query->time;
    if (is_by_time && !series_divide_by_time(&result->series, analysis->profile, &result->filter.times, error))
        return false;
    if (!is_by_time)
        work_in_parts(analysis, result->path_end, 0, sum_stacks, take_sum_of_stacks, result);
    if (query_needs(query) & NEEDS_SINGLE_SAMPLES)
        weigh_single_samples(result);
    if (!result_is_cancelled(result))
        build_paths(result);
    if (!result_is_cancelled(result))
        sum_entries(result);
    return !result_is_cancelled(result);
}

Result *result_new(Analysis *analysis, const Query *query, Error *error)
{
    Result *result = xcalloc(1, sizeof *result);
    result->analysis = analysis;
    result->profile = analysis->profile;
    result->query = *query;
    if (answer(result, error))
        return result;
    if (is_cancelled(analysis->cancel))
        error_set(error, "cancelled");
    result_free(result);
    return NULL;
}
