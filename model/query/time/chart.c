#include "model/query/time/chart.h"

#include "model/query/trees/key_search.h"

static uint32_t levels_in_common(const Chart *chart, uint32_t a, uint32_t b)
{
    uint32_t level = 0;
    while (level < MIN(chart->columns[a].depth, chart->columns[b].depth) &&
           levels_agree(chart_level(chart, a, level), chart_level(chart, b, level)))
        level++;
    return level;
}

void chart_lay_out(Chart *chart, const Result *result, const Track *track, Slices slices, uint32_t most_levels)
{
    StackSearch search = {result, .least_share = 0.5, .most_levels = most_levels};
    PathWeights paths = {0};
    chart_free(chart);
    chart->slices = slices;
    chart->most_levels = most_levels;
    chart->columns = xcalloc(slices.count, sizeof(ChartColumn));
    for (uint32_t i = 0; i < slices.count; i++) {
        ChartColumn *column = &chart->columns[i];
        track_probe(track, slices_time(slices, i, i), &paths);
        column->first_level = vec_next_index(&chart->levels);
        column->is_mixed = heaviest_stack(&search, &paths, &chart->levels);
        column->depth = vec_next_index(&chart->levels) - column->first_level;
        column->shared = i ? levels_in_common(chart, i - 1, i) : 0;
        vec_foreach (path, &paths)
            column->weights.in[result->series.has_states ? path->state : STATE_RUNNING] += (uint64_t)ceil(path->weight);
    }
    vec_free(&paths);
    stack_search_free(&search);
}

void chart_free(Chart *chart)
{
    free(chart->columns);
    vec_free(&chart->levels);
    *chart = (Chart){0};
}

ChartBox chart_box_at(const Chart *chart, uint32_t column, uint32_t level)
{
    ChartBox box = {column, column, level};
    while (chart->columns[box.first].shared > level)
        box.first--;
    while (box.last + 1 < chart->slices.count && chart->columns[box.last + 1].shared > level)
        box.last++;
    return box;
}

uint32_t chart_trunk(const Chart *chart)
{
    enum { ONE_IN = 12 }; /* such as a program's start */
    uint32_t filled = 0, trunk = 0;
    for (uint32_t i = 0; i < chart->slices.count; i++)
        filled += chart->columns[i].depth > 0;
    for (uint32_t i = 0; i < chart->slices.count; i++) {
        for (; trunk < chart->columns[i].depth; trunk++) {
            uint32_t agreeing = 0;
            for (uint32_t other = 0; other < chart->slices.count; other++)
                agreeing += levels_in_common(chart, i, other) > trunk;
            if (agreeing < filled - filled / ONE_IN)
                break;
        }
    }
    return trunk;
}

NodeId chart_box_node(const Chart *chart, ChartBox box, Tree *tree)
{
    NodeId node = TREE_ROOT;
    for (uint32_t level = 0; level <= box.level && node != NONE && !chart_level(chart, box.first, level)->wait; level++)
        node = tree_find_child(tree, node, chart_level(chart, box.first, level)->key);
    return node;
}

/* A wait in a callee belongs to that callee's box. */
static bool *mark_paths(const Chart *chart, ChartBox box, Tree *tree, NodeId node)
{
    const PathTable *paths = &tree->result->paths;
    const Subtrees subtrees = tree_subtrees(tree, node);
    bool *has_path = subtrees_mark_paths(paths, subtrees);
    if (!chart_level(chart, box.first, box.level)->wait)
        return has_path;
    vec_foreach (subtree, &subtrees)
        for (uint32_t path = subtree->at.path; path < subtree->end; path++)
            has_path[path] = paths->items[path].leaf == subtree->at.position;
    return has_path;
}

BoxSamples chart_box_samples(const Chart *chart, ChartBox box, const Track *track, Tree *tree)
{
    BoxSamples found = {.count = 0};
    const NodeId node = chart_box_node(chart, box, tree);
    if (node == NONE)
        return found;
    AUTO_FREE bool *has_path = mark_paths(chart, box, tree, node);
    const State wait = chart_level(chart, box.first, box.level)->wait;
    const Range in = track_samples_in(track, slices_time(chart->slices, box.first, box.last));
    uint64_t weight_before = 0;
    for (size_t i = in.start; i < in.end; i++) {
        const TrackSample *sample = &track->samples.items[i];
        if (!has_path[sample->path] || (wait && sample->state != wait))
            continue;
        weight_before = found.count++ ? weight_before : sample->weight_before;
        found.time = range_around(found.time, (Range){sample->start, sample->end});
        found.weight += track_sample_weight(track, i);
        found.all_weight = sample->weight_before + track_sample_weight(track, i) - weight_before;
    }
    return found;
}

static ChartMatch match_at(const Result *result, const Track *track, const Position *outermost, size_t index)
{
    const TrackSample *samples = track->samples.items;
    size_t first = index, last = index;
    while (first && outermost[samples[first - 1].path] != NONE)
        first--;
    while (last + 1 < track->samples.count && outermost[samples[last + 1].path] != NONE)
        last++;
    const uint32_t path = samples[first].path;
    ChartMatch match = {{samples[first].start, samples[last].end}, .level = 0};
    foreach_frame_from (at, path_top(&result->paths, path), TOWARDS_CALLEES, &result->paths) {
        match.key = key_at(result, at);
        if (at.position == outermost[path])
            break;
        match.level++;
    }
    return match;
}

ChartMatch chart_search(const Result *result, const Track *track, const bool *is_wanted, uint64_t from, bool forward,
                        bool may_stay)
{
    AUTO_FREE Position *outermost = find_furthest(result, is_wanted, TOWARDS_CALLERS);
    const size_t count = track->samples.count, start = MIN(vec_count_up_to(&track->samples, end, from), count - 1);
    const bool starts_on_one = outermost[track->samples.items[start].path] != NONE;
    bool has_left = may_stay;
    for (size_t tried = 0; tried < count && !result_is_cancelled(result); tried++) {
        const size_t index = (start + (forward ? tried : count - tried)) % count;
        const bool matches = outermost[track->samples.items[index].path] != NONE;
        has_left |= !matches || (tried && index == (forward ? 0 : count - 1));
        if (matches && has_left)
            return match_at(result, track, outermost, index);
    }
    return starts_on_one && !result_is_cancelled(result) ? match_at(result, track, outermost, start)
                                                         : (ChartMatch){.key = NONE};
}
