#include "model/query/totals/entries.h"

#include "model/query/totals/sums.h"

typedef struct {
    Result *result;
    uint32_t *line_of_frame;
} KeyCounter;

/* The only line of a key shares the key's row. */
static void list_lines(const KeyCounter *counter)
{
    Result *result = counter->result;
    const PathTable *paths = &result->paths;
    Map numbers = {0};
    map_reserve(&numbers, result->key_count);
    for (uint32_t i = 0; i < shown_total(paths); i++) {
        const uint32_t frame = paths->shown_frames[i], fresh = vec_next_index(&result->lines);
        const Key key = result->key_of_frame[frame];
        const SourceLine line = frame_at(result->profile, frame)->line;
        counter->line_of_frame[frame] = map_intern(&numbers, (uint64_t)line.source << 32 | line.number, key, fresh);
        if (counter->line_of_frame[frame] == fresh) {
            vec_push(&result->lines, (KeyLine){NONE, key, result->entries[key].first_line});
            result->entries[key].first_line = fresh;
        }
    }
    map_free(&numbers);
    uint32_t rows = result->key_count;
    vec_foreach (line, &result->lines)
        if (result->lines.items[result->entries[line->row].first_line].next != NONE)
            line->row = rows++;
}

static void list_key_and_line(void *context, uint32_t frame, IndexVec *rows)
{
    const KeyCounter *counter = context;
    vec_push(rows, counter->result->key_of_frame[frame]);
    vec_push(rows, counter->result->lines.items[counter->line_of_frame[frame]].row);
}

static void sum_totals(Result *result)
{
    const Profile *profile = result->profile;
    KeyCounter counter = {result, indices_new(profile->frames.count)};
    list_lines(&counter);
    _Atomic uint8_t *ways = xcalloc(profile->frames.count, sizeof *ways);
    result->total_costs = sum_rows(result->analysis, &(RowCounting){&result->paths, result->running, list_key_and_line,
                                                                    &counter, result->key_count, ways});
    result->is_on_a_path = xcalloc(profile->frames.count, sizeof(bool));
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        if (!ways[frame])
            continue;
        Entry *entry = &result->entries[result->key_of_frame[frame]];
        KeyLine *line = &result->lines.items[counter.line_of_frame[frame]];
        result->is_on_a_path[frame] = true;
        entry->frame = MIN(entry->frame, frame);
        line->frame = MIN(line->frame, frame);
        entry->is_always_tail_call &= frame_location(profile, frame)->is_tail_call;
        entry->is_always_inlined &= frame_shows_as_inlined(profile, frame);
        entry->has_callers |= (ways[frame] & MET_WITH_CALLER) != 0;
    }
    free((void *)ways);
    free(counter.line_of_frame);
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
        entry->is_always_inferred = entry->is_always_inferred && subtree_is_inferred(&result->paths, *subtree);
    }
}

void sum_entries(Result *result)
{
    const bool are_functions = query_rows_are_functions(&result->query),
               has_inferred = !cost_is_empty(&result->series, result->stitched);
    result->entries = xreallocarray(NULL, result->key_count, sizeof(Entry));
    for (Key key = 0; key < result->key_count; key++)
        result->entries[key] =
            (Entry){NONE, NONE, NONE, are_functions, are_functions, .is_always_inferred = has_inferred};
    sum_totals(result);
    sum_leaves(result);
    if (has_inferred)
        walk_paths(&(PathWalk){&result->paths, .cancel = result->analysis->cancel}, 0, result->paths.count,
                   note_sampled, result);
    if (result->series.is_diff)
        result->noise =
            noise_measure(&result->series, result->passed, result->self_costs, result->total_costs, result->key_count);
}
