#include "model/query/totals/entries.h"

#include "model/query/totals/sums.h"

/* The ways in which a frame was met. */
enum { AS_ANY = 1, AS_SAMPLED = 2, AS_CALLED = 4, AS_CALLED_LEAF = 8, AS_TRUNCATED_LEAF = 16 };

typedef struct {
    const Result *result;
    bool has_inferred;
    _Atomic uint8_t *ways; /* for each frame */
} KeyCounter;

static inline void note_ways(_Atomic uint8_t *known, int ways)
{
    if (ways & ~atomic_load_explicit(known, memory_order_relaxed))
        *known |= (uint8_t)ways;
}

/* Path by path. Its leaf comes last. */
static void count_keys(const void *context, const Sums *sums, Subtrees subtrees)
{
    const KeyCounter counter = *(const KeyCounter *)context;
    const Result *result = counter.result;
    sums_add_totals(sums, result->key_of_frame, subtrees);
    for (const Subtree *subtree = subtrees.items, *end = subtree + subtrees.count; subtree < end;) {
        const Path *path = &result->paths.items[subtree->at.path];
        const Position start = path_start(path), leaf = path->leaf;
        PathFrame at;
        do {
            at = subtree->at;
            note_ways(&counter.ways[at.frame],
                      AS_ANY | (at.position > start ? AS_CALLED : 0) |
                          (counter.has_inferred && subtree_is_inferred(&result->paths, subtree) ? 0 : AS_SAMPLED));
            subtree++;
        } while (at.position != leaf);
        sums_add_self(sums, result->key_of_frame[at.frame], at.path);
        note_ways(&counter.ways[at.frame],
                  (leaf > start ? AS_CALLED_LEAF : 0) | (is_truncated_at(result, at) ? AS_TRUNCATED_LEAF : 0));
    }
}

static void describe_entries(Result *result, const KeyCounter *counter)
{
    result->entries = xreallocarray(NULL, result->key_count, sizeof(Entry));
    result->is_on_a_path = xcalloc(result->profile->frames.count, sizeof(bool));
    for (Key key = 0; key < result->key_count; key++)
        result->entries[key] = (Entry){NONE, NONE, query_rows_are_functions(&result->query),
                                       query_rows_are_functions(&result->query), .is_always_inferred = true};
    for (uint32_t frame = 0; frame < result->profile->frames.count; frame++) {
        Entry *entry = &result->entries[result->key_of_frame[frame]];
        uint8_t ways = counter->ways[frame];
        if (!ways)
            continue;
        result->is_on_a_path[frame] = true;
        entry->frame = MIN(entry->frame, frame);
        entry->is_always_tail_call &= frame_location(result->profile, frame)->is_tail_call;
        entry->is_always_inlined &= frame_shows_as_inlined(result->profile, frame);
        entry->is_always_inferred &= !(ways & AS_SAMPLED);
        entry->has_callers |= (ways & AS_CALLED) != 0;
        entry->leaf_has_callers |= (ways & AS_CALLED_LEAF) != 0;
        entry->leaf_is_truncated |= (ways & AS_TRUNCATED_LEAF) != 0;
    }
}

static void link_leaves(Result *result)
{
    result->next_leaves = xreallocarray(NULL, result->paths.count, sizeof(uint32_t));
    for (uint32_t path = result->paths.count; path--;) {
        uint32_t *first = &result->entries[result->key_of_frame[result->paths.items[path].leaf_frame]].first_leaf;
        result->next_leaves[path] = *first;
        *first = path;
    }
}

void sum_entries(Result *result)
{
    KeyCounter counter = {result, !cost_is_empty(&result->series, result->stitched),
                          xcalloc(result->profile->frames.count, 1)};
    Sums sums = sum_rows(result, (PathWalk){&result->paths, .skips_recursion = !counter.has_inferred},
                         result->key_count, count_keys, &counter);
    result->self_costs = sums.self;
    result->total_costs = sums.total;
    free(sums.counted);
    describe_entries(result, &counter);
    free((void *)counter.ways);
    link_leaves(result);
    if (result->series.is_diff)
        result->noise =
            noise_measure(&result->series, result->passed, result->self_costs, result->total_costs, result->key_count);
}
