#include "model/query/time/heaviest_stack.h"

/* What can be on a level: the end of a path in each state, a marker or a key. The keys of markers lie just below 0. */
enum { FIRST_KEY = STATES + MARKER_MAX_STACK + 1 };

/* One path on its way down. */
typedef struct PathCursor {
    PathFrame at;
    uint32_t choice;
    State state;
    double weight;
} PathCursor;

static void move_to(const Result *result, PathCursor *descent, PathFrame at)
{
    descent->choice = at.path == NONE ? descent->state : FIRST_KEY + key_at(result, at);
    descent->at = at.path == NONE ? descent->at : at;
}

static PathCursor heaviest_choice(StackSearch *search, double *in_callees)
{
    double *weights = search->weights;
    PathCursor best = *search->descents.items;
    *in_callees = 0;
    vec_foreach (descent, &search->descents) {
        weights[descent->choice] += descent->weight;
        best = weights[descent->choice] > weights[best.choice] ? *descent : best;
        *in_callees += descent->choice == STATE_RUNNING ? 0 : descent->weight;
    }
    best.weight = weights[best.choice];
    vec_foreach (descent, &search->descents)
        weights[descent->choice] = 0;
    return best;
}

static void descend(StackSearch *search, uint32_t choice)
{
    const PathTable *paths = &search->result->paths;
    size_t kept = 0;
    vec_foreach (descent, &search->descents) {
        if (descent->choice != choice)
            continue;
        move_to(search->result, descent, path_next(paths, descent->at, TOWARDS_CALLEES));
        search->descents.items[kept++] = *descent;
    }
    search->descents.count = kept;
}

bool heaviest_stack(StackSearch *search, const PathWeights *paths, StackLevels *levels)
{
    const Result *result = search->result;
    if (!search->weights)
        search->weights = xcalloc((size_t)FIRST_KEY + result->key_count, sizeof(double));
    search->descents.count = 0;
    double above = 0;
    vec_foreach (path, paths) {
        PathCursor descent = {.state = path->state, .weight = path->weight};
        move_to(result, &descent, path_top(&result->paths, path->path));
        vec_push(&search->descents, descent);
        above += path->weight;
    }
    const double least = above * search->least_share;
    for (uint32_t level = 0; search->descents.count && level < search->most_levels; level++) {
        double in_callees;
        const PathCursor best = heaviest_choice(search, &in_callees);
        if (best.choice == STATE_RUNNING || best.weight <= least)
            return in_callees > above / 2;
        const bool is_wait = best.choice < STATES;
        vec_push(levels,
                 (StackLevel){best.at, key_at(result, best.at), is_wait ? best.state : STATE_RUNNING, best.weight});
        if (is_wait)
            break;
        above = best.weight;
        descend(search, best.choice);
    }
    return false;
}

void stack_search_free(StackSearch *search)
{
    free(search->weights);
    vec_free(&search->descents);
}
