#include "model/query/totals/entries.h"

#include "model/query/paths/walk.h"
#include "model/query/totals/sums.h"

/* Returns how many rows the keys and their lines have. */
static uint32_t number_lines(Result *result)
{
    const PathTable *paths = &result->paths;
    Map numbers = {0};
    map_reserve(&numbers, result->key_count);
    result->line_of_frame = indices_new(result->profile->frames.count);
    for (uint32_t i = 0; i < shown_total(paths); i++) {
        const uint32_t frame = paths->shown_frames[i];
        const Key key = result->key_of_frame[frame];
        const SourceLine line = frame_at(result->profile, frame)->line;
        uint32_t *count = &result->entries[key].line_count;
        result->line_of_frame[frame] = map_intern(&numbers, (uint64_t)line.source << 32 | line.number, key, *count);
        *count += result->line_of_frame[frame] == *count;
    }
    map_free(&numbers);
    uint32_t rows = result->key_count;
    for (Key key = 0; key < result->key_count; key++) {
        Entry *entry = &result->entries[key];
        entry->first_line = entry->line_count > 1 ? rows : key;
        rows += entry->line_count > 1 ? entry->line_count : 0;
    }
    return rows;
}

static uint32_t row_of_line(const Result *result, uint32_t frame)
{
    return result->entries[result->key_of_frame[frame]].first_line + result->line_of_frame[frame];
}

static void list_key_and_line(void *context, uint32_t frame, IndexVec *rows)
{
    const Result *result = context;
    vec_push(rows, result->key_of_frame[frame]);
    if (row_of_line(result, frame) != result->key_of_frame[frame])
        vec_push(rows, row_of_line(result, frame));
}

static void sum_totals(Result *result)
{
    const Profile *profile = result->profile;
    const uint32_t rows = number_lines(result);
    _Atomic uint8_t *ways = xcalloc(profile->frames.count, sizeof *ways);
    result->total_costs = sum_rows(
        result->analysis, &(RowCounting){&result->paths, result->running, list_key_and_line, result, rows, ways});
    result->is_on_a_path = xcalloc(profile->frames.count, sizeof(bool));
    result->line_frames = indices_new(rows);
    for (uint32_t frame = vec_next_index(&profile->frames); frame--;) {
        if (!ways[frame])
            continue;
        Entry *entry = &result->entries[result->key_of_frame[frame]];
        result->is_on_a_path[frame] = true;
        entry->frame = result->line_frames[row_of_line(result, frame)] = frame;
        entry->marks &= frame_marks(profile, frame) | MARK_INFERRED;
        entry->has_callers |= (ways[frame] & MET_WITH_CALLER) != 0;
    }
    free((void *)ways);
}

static void sum_leaves(Result *result)
{
    const SeriesList *series = &result->series;
    result->next_leaves = xreallocarray(NULL, result->paths.count, sizeof(uint32_t));
    result->frame_selves = costs_new(series, result->profile->frames.count);
    for (uint32_t path = result->paths.count; path--;) {
        const PathFrame leaf = path_leaf(&result->paths, path);
        Entry *entry = &result->entries[result->key_of_frame[leaf.frame]];
        cost_add_paths(result->running, cost_row(series, result->frame_selves, leaf.frame), path, path + 1);
        entry->leaf_has_callers |= leaf.position > path_start(&result->paths.items[path]);
        entry->leaf_is_truncated |= is_truncated_at(result, leaf);
        result->next_leaves[path] = entry->first_leaf;
        entry->first_leaf = path;
    }
    result->self_costs = costs_new(series, result->key_count);
    for (uint32_t frame = 0; frame < result->profile->frames.count; frame++)
        if (result->is_on_a_path[frame])
            cost_add(series, cost_row(series, result->self_costs, result->key_of_frame[frame]),
                     frame_self(result, frame));
}

static void note_sampled(void *context, Subtrees subtrees)
{
    Result *result = context;
    vec_foreach (subtree, &subtrees) {
        Entry *entry = &result->entries[key_at(result, subtree->at)];
        if (entry->marks & MARK_INFERRED && !subtree_is_inferred(&result->paths, *subtree))
            entry->marks ^= MARK_INFERRED;
    }
}

void sum_entries(Result *result)
{
    const bool has_inferred = !cost_is_empty(&result->series, result->stitched);
    const FrameMarks marks = (query_rows_are_functions(&result->query) ? MARK_INLINED | MARK_TAIL_CALL : 0) |
                             (has_inferred ? MARK_INFERRED : 0);
    result->entries = xreallocarray(NULL, result->key_count, sizeof(Entry));
    for (Key key = 0; key < result->key_count; key++)
        result->entries[key] = (Entry){NONE, NONE, .marks = marks};
    sum_totals(result);
    sum_leaves(result);
    if (has_inferred)
        walk_paths(&(PathWalk){result, .repeats = ALL_REPEATS}, 0, result->paths.count, note_sampled, result);
    if (result->series.is_diff)
        result->noise =
            noise_measure(&result->series, result->passed, result->self_costs, result->total_costs, result->key_count);
}
