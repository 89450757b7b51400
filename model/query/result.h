/* The answer to a query: every distinct stack that passes, as the frames that are left of it, with its cost. The
 * browser, the reports and the exports all start from here, so they cannot disagree. */
#pragma once

#include "model/query/cost.h"
#include "model/query/filter.h"

/* Frames with the same key share a row. Keys are functions, lines or addresses, as the query groups them. */
typedef uint32_t Key;

/* The roots under which a top-down tree gathers stacks that do not start at the beginning. */
#define KEY_CUT (NONE - 1)
#define KEY_MAX_STACK (NONE - 2)

static inline bool key_is_marker(Key key)
{
    return key >= KEY_MAX_STACK;
}

typedef struct {
    uint32_t first, length; /* in `steps`, leaf first; never empty */
    uint32_t stack;
    uint32_t inferred_from; /* the first step that was stitched on, else `length` */
    uint8_t end;            /* a StackEnd: the stack's own, or END_MAX_STACK */
    Cost cost;
} Path;

/* One step of one path. */
typedef struct {
    uint32_t path, step;
} Occurrence;

typedef struct {
    const Occurrence *items;
    size_t count;
} Occurrences;

typedef struct {
    Cost self, total;
    uint32_t frame; /* one of its frames; NONE if the key is on no path */
    bool is_always_inlined, is_always_inferred;
} Entry;

typedef struct {
    uint32_t *starts; /* for each key */
    Occurrence *items;
} OccurrenceIndex;

/* What the passing samples of one stack weigh in one slice of time. */
typedef struct {
    uint32_t stack, slice;
    uint64_t weight;
} Burst;

typedef struct {
    Profile *profile;
    Query query;
    Filter filter;
    VEC(Path) paths;
    IndexVec steps; /* frames */
    uint32_t *path_of_stack;
    Key *key_of_frame;
    uint32_t key_count;
    Entry *entries; /* for each key */

    Cost all;           /* the event's samples */
    Cost passed, cut;   /* of those, the ones that pass; of those, the ones that could not be unwound to their start */
    Cost stitched;      /* of those that pass, the ones with inferred frames */
    Verdict emptied_by; /* if nothing passes, the filter that took the last samples */
    OccurrenceIndex leaves, everywhere;
    VEC(Burst) timeline; /* see activity_of_steps() */
    size_t timeline_slices;
} Result;

/* NULL if a filter makes no sense. The query's strings must outlive the result. */
Result *result_new(Profile *profile, const Query *query, Error *error);
void result_free(Result *result);

/* Adopts a query that differs only in how things are shown. False, changing nothing, if it needs a new result. */
bool result_restyle(Result *result, const Query *query);

/* What percentages are of. */
static inline const Cost *result_whole(const Result *result)
{
    return result->query.is_relative ? &result->passed : &result->all;
}

/* NULL if the sample does not pass. */
static inline const Path *result_path_of(const Result *result, const Sample *sample)
{
    uint32_t path = result->path_of_stack[sample->stack];
    return path != NONE && filter_judge_sample(&result->filter, sample) == PASSES ? &result->paths.items[path] : NULL;
}

static inline uint32_t path_frame(const Result *result, const Path *path, uint32_t step)
{
    return result->steps.items[path->first + step];
}

static inline Key path_key(const Result *result, const Path *path, uint32_t step)
{
    return result->key_of_frame[path_frame(result, path, step)];
}

static inline uint32_t occurrence_frame(const Result *result, Occurrence occurrence)
{
    return path_frame(result, &result->paths.items[occurrence.path], occurrence.step);
}

/* The marker that a path hangs under top-down, or NONE. */
static inline Key path_marker(const Path *path)
{
    return path->end == END_MAX_STACK ? KEY_MAX_STACK : stack_end_is_truncated(path->end) ? KEY_CUT : NONE;
}

/* Where a key is the leaf, and everywhere that it is. Both are ordered by path, and then leaf first. */
Occurrences result_leaves(Result *result, Key key);
Occurrences result_occurrences(Result *result, Key key);

/* An order that depends on names alone. */
int result_compare_keys(const Result *result, Key a, Key b);

/* Appends why nothing is left to show. */
void result_explain_emptiness(const Result *result, Buffer *text);
