#include "model/query/totals/lines.h"

#include "model/query/trees/key_search.h"

#include "base/text.h"
#include "model/query/paths/recursion.h"

/* A line while it is counted. */
typedef struct {
    LineCost cost;
    uint32_t parent, id;
} Line;

/* A frame that counts for a line. */
typedef struct {
    uint32_t frame, line;
} FrameOnLine;

typedef struct {
    const Result *result;
    LineCosts *costs;
    bool by_address, has_self;
    VEC(Line) lines;
    Map index;
    VEC(FrameOnLine) credits;
    uint32_t *first_credits; /* for each location, and one more */
} LineCounter;

static uint32_t line_for(LineCounter *counter, uint32_t parent, uint32_t frame)
{
    const Result *result = counter->result;
    SourceLine line = frame_line(result->profile, frame);
    uint32_t fresh = vec_next_index(&counter->lines);
    uint32_t index = map_intern(&counter->index,
                                counter->by_address ? frame : (uint64_t)line.source << 32 | line.number, parent, fresh);
    if (index == fresh)
        vec_push(&counter->lines, (Line){{.frame = frame}, parent, fresh});
    return index;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const LineCounter *counter = context;
    const Profile *profile = counter->result->profile;
    const Line *a = left, *b = right;
    if (a->parent != b->parent || counter->by_address || result_is_cancelled(counter->result))
        return a->parent != b->parent ? COMPARE(a->parent + 1, b->parent + 1) : COMPARE(a->cost.frame, b->cost.frame);
    int order = text_compare(frame_file(profile, a->cost.frame), frame_file(profile, b->cost.frame));
    return order ? order
                 : COMPARE(frame_line(profile, a->cost.frame).number, frame_line(profile, b->cost.frame).number);
}

static void finish(LineCounter *counter)
{
    LineCosts *costs = counter->costs;
    AUTO_FREE uint32_t *places = indices_new(counter->lines.count);
    size_t kept = 0;
    const SeriesList *series = &counter->result->series;
    vec_foreach (line, &counter->lines) {
        line->cost.self = cost_row(series, costs->sums.self, line->id);
        line->cost.total = cost_row(series, costs->sums.total, line->id);
        if (!cost_is_empty(series, line->cost.total) && !result_is_cancelled(counter->result))
            counter->lines.items[kept++] = *line;
    }
    counter->lines.count = kept;
    vec_sort_with(&counter->lines, compare_lines, counter);
    counter->lines.count = result_is_cancelled(counter->result) ? 0 : kept;
    vec_foreach (line, &counter->lines) {
        places[line->id] = vec_next_index(&costs->lines);
        vec_push(&costs->lines, line->cost);
    }
    vec_foreach (line, &counter->lines) {
        LineCost *parent = line->parent == NONE ? NULL : &costs->lines.items[places[line->parent]];
        costs->outer_count += !parent;
        if (parent && !parent->inlined_count++)
            parent->first_inlined = places[line->id];
    }
    vec_free(&counter->lines);
    map_free(&counter->index);
    vec_free(&counter->credits);
    free(counter->first_credits);
}

/* Paths may hold plain frames or lack repeated ones, so a frame counts for all of its location. */
static void count_lines(const void *context, const Sums *sums, Subtrees subtrees)
{
    const LineCounter *counter = context;
    const Result *result = counter->result;
    vec_foreach (subtree, &subtrees) {
        const PathFrame at = subtree->at;
        const uint32_t location = frame_at(result->profile, at.frame)->location,
                       host = location_host_frame(&result->profile->locations.items[location]);
        const uint32_t sampled = !counter->has_self || !path_frame_is_leaf(&result->unfolded, at) ? NONE
                                 : counter->by_address                                            ? host
                                                                                                  : MIN(at.frame, host);
        for (uint32_t i = counter->first_credits[location]; i < counter->first_credits[location + 1]; i++) {
            const FrameOnLine credit = counter->credits.items[i];
            sums_add_total(sums, credit.line, subtree);
            if (credit.frame == sampled)
                sums_add_self(sums, credit.line, at.path);
        }
    }
}

static LineCounter counter_new(const Result *result, LineCosts *costs)
{
    return (LineCounter){result, costs,
                         .first_credits = xcalloc(result->profile->locations.count + 1, sizeof(uint32_t))};
}

static void count_with_folded_repeats(const LineCounter *counter, Subtrees subtrees, Key key)
{
    const Result *result = counter->result;
    AUTO_FREE bool *is_chosen = subtrees_mark_paths(&result->paths, subtrees);
    Sums sums = counter->costs->sums;
    sums.running = running_costs_of(result, is_chosen);
    SubtreeVec unfolded = {0};
    find_keys(result, (PathWalk){&result->unfolded, .skips_recursion = true}, &key, 1, &unfolded);
    count_lines(counter, &sums, subtrees_in(&unfolded));
    vec_free(&unfolded);
    free(sums.running.before);
}

void lines_of_subtrees(const Result *result, Subtrees subtrees, LineCosts *costs)
{
    const Profile *profile = result->profile;
    if (!subtrees.count)
        return;
    LineCounter counter = counter_new(result, costs);
    const Key key = key_at(result, subtrees.items->at);
    AUTO_FREE bool *keys = xcalloc(result->key_count, sizeof(bool));
    keys[key] = true;
    AUTO_FREE bool *has_key = locations_with_keys(&result->unfolded, result->key_of_frame, keys);
    for (size_t i = 0; i < profile->locations.count && !result_is_cancelled(result); i++) {
        const Location *location = &profile->locations.items[i];
        for (uint32_t frame = location->first_frame; has_key[i] && frame < location_plain_frame(location); frame++)
            vec_push(&counter.credits, (FrameOnLine){frame, line_for(&counter, NONE, frame)});
        counter.first_credits[i + 1] = vec_next_index(&counter.credits);
    }
    costs->sums = sums_new(result, counter.lines.count);
    if (!result_is_folded(result))
        count_lines(&counter, &costs->sums, subtrees);
    else
        count_with_folded_repeats(&counter, subtrees, key);
    finish(&counter);
}

static void count_credits(LineCounter *counter)
{
    const Result *result = counter->result;
    AUTO_FREE bool *has_credits = xcalloc(result->profile->locations.count, sizeof(bool));
    for (size_t i = 0; i < result->profile->locations.count; i++)
        has_credits[i] = counter->first_credits[i] < counter->first_credits[i + 1];
    counter->has_self = true;
    counter->costs->sums = sum_rows(result, (PathWalk){&result->unfolded, has_credits, .skips_recursion = true},
                                    counter->lines.count, count_lines, counter);
    finish(counter);
}

void lines_of_source(const Result *result, uint32_t source, LineCosts *costs)
{
    const Profile *profile = result->profile;
    LineCounter counter = counter_new(result, costs);
    for (size_t i = 0; i < profile->locations.count && !result_is_cancelled(result); i++) {
        const Location *location = &profile->locations.items[i];
        for (uint32_t outer = location->first_frame; outer < location_plain_frame(location); outer++) {
            uint32_t line = NONE;
            for (uint32_t frame = outer + 1;
                 frame_line(profile, outer).source == source && frame-- > location->first_frame;) {
                line = line_for(&counter, line, frame);
                vec_push(&counter.credits, (FrameOnLine){frame, line});
            }
        }
        counter.first_credits[i + 1] = vec_next_index(&counter.credits);
    }
    count_credits(&counter);
}

void lines_of_code(const Result *result, uint32_t dso, uint64_t start, uint64_t end, LineCosts *costs)
{
    const Profile *profile = result->profile;
    LineCounter counter = counter_new(result, costs);
    counter.by_address = true;
    for (size_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if (location->dso == dso && location->address >= start && location->address < end)
            vec_push(&counter.credits, (FrameOnLine){location_host_frame(location),
                                                     line_for(&counter, NONE, location_host_frame(location))});
        counter.first_credits[i + 1] = vec_next_index(&counter.credits);
    }
    count_credits(&counter);
}

void line_costs_free(LineCosts *costs)
{
    vec_free(&costs->lines);
    sums_free(&costs->sums);
    *costs = (LineCosts){0};
}

const LineCost *lines_find(const Profile *profile, const LineCosts *costs, SourceLine line)
{
    for (size_t i = 0; i < costs->outer_count; i++)
        if (source_line_equal(frame_line(profile, costs->lines.items[i].frame), line))
            return &costs->lines.items[i];
    return NULL;
}

uint32_t heaviest_callee(const Result *result, uint32_t dso, uint64_t start, uint64_t end)
{
    const Profile *profile = result->profile;
    AUTO_FREE uint64_t *of_function = xcalloc(profile->functions.count, sizeof *of_function),
                       *of_location = xcalloc(profile->locations.count, sizeof *of_location);
    AUTO_FREE bool *is_caller = xcalloc(profile->locations.count, sizeof(bool));
    vec_foreach (location, &profile->locations)
        is_caller[location - profile->locations.items] =
            location->dso == dso && location->address >= start && location->address < end;
    StackReader reader = {0};
    foreach_path (path, result) {
        stack_reader_move(&reader, path_stack(result, path));
        for (uint32_t level = 1; level < reader.stack->depth; level++) {
            const uint32_t callee = reader.locations[level];
            /* A kernel frame inside a user's is an interrupt as often as a call. */
            if (!is_caller[reader.locations[level - 1]] ||
                dso_is_kernel(location_dso(profile, callee)) != dso_is_kernel(&profile->dsos.items[dso]))
                continue;
            uint64_t weight = cost_size(&result->series, path_cost(result, path)) + 1;
            of_location[callee] += weight;
            of_function[frame_at(profile, location_plain_frame(&profile->locations.items[callee]))->function] += weight;
        }
    }
    uint32_t best = NONE;
    uint64_t best_function = 0;
    for (uint32_t i = 0; i < profile->locations.count && !result_is_cancelled(result); i++) {
        uint64_t function =
            of_function[frame_at(profile, location_plain_frame(&profile->locations.items[i]))->function];
        if (of_location[i] &&
            (function > best_function || (function == best_function && of_location[i] > of_location[best]))) {
            best = i;
            best_function = function;
        }
    }
    return result_is_cancelled(result) ? NONE : best;
}
