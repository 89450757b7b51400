/* The answer to a query: every distinct stack that passes, as the frames that are left of it, with its cost. The
 * browser, the reports and the exports all start from here, so they cannot disagree. It never changes. */
#pragma once

#include "model/query/diff/noise.h"
#include "model/query/paths/groups.h"
#include "model/query/paths/subtrees.h"

/* Frames with the same key share a row. Keys are functions, lines, addresses, files or DSOs, as the query groups them.
 */
typedef uint32_t Key;

static inline Key marker_key(Marker marker)
{
    return NONE - marker;
}

#define KEY_TRUNCATED (NONE - MARKER_TRUNCATED)
#define KEY_MAX_STACK (NONE - MARKER_MAX_STACK)

static inline bool key_is_marker(Key key)
{
    return key >= KEY_MAX_STACK;
}

/* What is said beside a frame's name. A row has the marks that all its frames have. */
typedef int FrameMarks;
enum { MARK_INLINED = 1, MARK_TAIL_CALL = 2, MARK_INFERRED = 4, ALL_MARKS = 7 };

typedef struct {
    uint32_t frame;                  /* one of its frames; NONE if the key is on no path */
    uint32_t first_leaf;             /* the first path that ends in it, or NONE */
    uint32_t first_line, line_count; /* its source lines, as rows of the totals. A key's only line has the key's row */
    FrameMarks marks;
    bool has_callers, leaf_has_callers;
    bool leaf_is_truncated; /* some path has no other frame, and lacks callers */
} Entry;

/* For each path and one more, what all before it cost. So any range of paths costs one subtraction. */
typedef struct {
    Cost *before;
    uint32_t width; /* the number of series */
} RunningCosts;

typedef struct Result {
    Analysis *analysis;
    const Profile *profile;      /* the analysis's, or a view of it with made-up frames */
    const MadeUpFrames *made_up; /* or NULL */
    Query query;
    Filter filter;
    SeriesList series;
    Groups groups;

    PathTable paths;
    PathTable unfolded;      /* the same paths with the repeats that the query folds */
    uint32_t *path_of_group; /* NONE if the query leaves it out */
    RunningCosts running;

    Key *key_of_frame;
    uint32_t *source_of_key; /* if rows are files; NONE for code without one */
    uint32_t key_count;
    Entry *entries; /* for each key, like the next */
    Cost *self_costs;
    Cost *total_costs;       /* for each key, and then for their lines */
    uint32_t *line_frames;   /* for each of those lines, its first frame that is on a path, or NONE */
    uint32_t *line_of_frame; /* among those of its key */
    Cost *frame_selves;
    uint32_t *next_leaves; /* for each path, the next that ends in the same key, or NONE */
    bool *is_on_a_path;    /* for each frame */

    Cost all[MOST_SERIES];       /* the event's samples */
    Cost passed[MOST_SERIES];    /* of those, the ones that pass */
    Cost truncated[MOST_SERIES]; /* of those, the ones that could not be unwound to their start */
    Cost stitched[MOST_SERIES];  /* and the ones with inferred frames */
    Stage emptied_by;            /* if nothing passes, what took the last samples */
    Noise noise;                 /* of a diff */

    struct Result *first; /* of the results that share these tables. It stays until the last of them is freed. */
    size_t sharers;
} Result;

/* The answer to a query that differs only in how it is shown. It shares the tables. */
const Result *result_shown_as(const Result *result, const Query *query);

void result_free(const Result *result);

static inline bool result_is_cancelled(const Result *result)
{
    return is_cancelled(result->analysis->cancel);
}

static inline bool result_is_folded(const Result *result)
{
    return result->paths.items != result->unfolded.items;
}

/* What percentages are of. */
static inline const Cost *result_whole(const Result *result)
{
    return result->query.percentage == PERCENT_RELATIVE ? result->passed : result->all;
}

static inline Range result_time_range(const Result *result)
{
    return event_time_range(result->profile, result->filter.event);
}

static inline const Event *series_event(const Result *result, uint32_t series)
{
    return result->filter.events.is_meanwhile ? &result->filter.meanwhile
                                              : &result->profile->events.items[result->series.items[series].event];
}

static inline const Event *result_event(const Result *result)
{
    return series_event(result, 0);
}

/* The stack's path under the made-up location `root`, or NONE. For the root NONE, any of its paths. */
static inline uint32_t result_path_under(const Result *result, uint32_t stack, uint32_t root)
{
    uint32_t group = groups_find(&result->groups, stack, root);
    return group == NONE ? NONE : result->path_of_group[group];
}

/* The sample's path, or NONE if it does not pass. */
static inline __attribute__((always_inline)) uint32_t result_path_of(const Result *result, const Sample *sample)
{
    if (!event_is_part_of(result->profile, sample->event, result->filter.event) ||
        filter_judge_sample(&result->filter, sample))
        return NONE;
    return result_path_under(result, sample->stack,
                             result->query.split_by ? made_up_root(result->made_up, sample) : NONE);
}

/* Until cancelled. */
#define foreach_path(path, result)                                                                                     \
    for (uint32_t(path) = 0; (path) < (result)->paths.count && !result_is_cancelled(result); (path)++)

static inline Group path_group(const Result *result, uint32_t path)
{
    return group_at(&result->groups, result->paths.items[path].group);
}

/* As it was sampled. */
static inline const Stack *path_stack(const Result *result, uint32_t path)
{
    return &result->groups.stacks.items[result->groups.stacks.ranks[path_group(result, path).stack]];
}

/* In the first series. */
static inline Cost cost_between(RunningCosts running, uint32_t first, uint32_t end)
{
    const Cost *low = running.before + (size_t)first * running.width,
               *high = running.before + (size_t)end * running.width;
    return (Cost){high->weight - low->weight, high->squares - low->squares, high->count - low->count};
}

static inline void cost_add_paths(RunningCosts running, Cost *sum, uint32_t first, uint32_t end)
{
    for (uint32_t i = 0; i < running.width; i++) {
        const Cost cost = cost_between((RunningCosts){running.before + i, running.width}, first, end);
        cost_add_one(&sum[i], &cost);
    }
}

/* Asks for the memory that weighing a subtree a little after `now` will read. */
static inline __attribute__((always_inline)) void expect_subtree_cost(const Result *result, Subtrees all,
                                                                      const Subtree *now)
{
    enum { AHEAD = 12 };
    const Subtree *later = all.items + all.count - now > AHEAD ? now + AHEAD : now;
    __builtin_prefetch(cost_row(&result->series, result->running.before, later->at.path));
    __builtin_prefetch(&cost_row(&result->series, result->running.before, later->end)->count);
}

/* These are in the first series. */
static inline Cost path_cost(const Result *result, uint32_t path)
{
    return cost_between(result->running, path, path + 1);
}

static inline uint64_t path_weight(const Result *result, uint32_t path)
{
    return path_cost(result, path).weight;
}

/* The cost_size of a range of paths, for one of the events that are side by side. */
static inline uint64_t paths_size(const Result *result, uint32_t event, uint32_t first, uint32_t end)
{
    const RunningCosts running = result->running;
    const uint32_t sides = result->series.is_diff ? SIDES : 1;
    Cost cost[SIDES] = {{0}};
    for (uint32_t i = 0; i < sides; i++)
        cost[i] = cost_between((RunningCosts){running.before + event + i, running.width}, first, end);
    return cost_size(&result->series, cost);
}

/* In which only the chosen paths cost anything. Free its table. */
RunningCosts running_costs_of(const Result *result, const bool *is_chosen);

static inline const Cost *key_self(const Result *result, Key key)
{
    return cost_row(&result->series, result->self_costs, key);
}

static inline const Cost *frame_self(const Result *result, uint32_t frame)
{
    return cost_row(&result->series, result->frame_selves, frame);
}

static inline const Cost *key_total(const Result *result, Key key)
{
    return cost_row(&result->series, result->total_costs, key);
}

static inline bool frame_is_made_up(const Result *result, uint32_t frame)
{
    return frame >= result->analysis->profile->frames.count;
}

static inline Key key_at(const Result *result, PathFrame at)
{
    return at.frame == NONE ? marker_key(result->paths.items[at.path].marker) : result->key_of_frame[at.frame];
}

/* Whether it is inferred depends on the path. */
static inline FrameMarks frame_marks(const Profile *profile, uint32_t frame)
{
    return (frame_shows_as_inlined(profile, frame) ? MARK_INLINED : 0) |
           (frame_location(profile, frame)->is_tail_call ? MARK_TAIL_CALL : 0);
}

static inline FrameMarks marks_at(const Result *result, PathFrame at)
{
    return frame_marks(result->profile, at.frame) | (path_frame_is_inferred(&result->paths, at) ? MARK_INFERRED : 0);
}

/* Whether callers are missing beyond it. */
static inline bool is_truncated_at(const Result *result, PathFrame at)
{
    const Path *path = &result->paths.items[at.path];
    return at.position == path->top && stack_end_is_truncated(path->end) && !result->query.root;
}

/* Appends why nothing is left to show. */
void result_explain_emptiness(const Result *result, Buffer *text);
