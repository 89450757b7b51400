#include "model/query/selection.h"

static bool is_at(const Result *result, const Path *path, uint32_t step, uint32_t location, Key key)
{
    return frame_at(result->profile, path_frame(result, path, step))->location == location &&
           path_key(result, path, step) == key;
}

Selection selection_of_step(const Result *result, Occurrence step)
{
    if (step.path == NONE)
        return NO_SELECTION;
    const Path *path = &result->paths.items[step.path];
    step.step = MIN(step.step, path->length - 1);
    uint32_t frame = path_frame(result, path, step.step);
    Selection selection = {.frame = frame, .stack = path->stack, .root = NONE, .top_frame = NONE};
    if (result->query.split_by)
        selection.root = frame_at(result->profile, path_frame(result, path, path->length - 1))->location;
    for (uint32_t i = 0; i < step.step; i++)
        selection.repeat +=
            is_at(result, path, i, frame_at(result->profile, frame)->location, result->key_of_frame[frame]);
    return selection;
}

Selection selection_of_node(Tree *tree, NodeId id)
{
    Occurrence witness = tree_witness(tree, id);
    Selection selection = selection_of_step(tree->result, witness);
    selection.direction = tree->direction;
    selection.is_routed = !tree->lists_functions || tree_node(tree, id)->depth > 1;
    if (witness.path != NONE && tree->direction == TOWARDS_CALLERS && tree_node(tree, id)->depth > 1)
        selection.top_frame =
            occurrence_frame(tree->result, (Occurrence){witness.path, witness.step + 1 - tree_node(tree, id)->depth});
    return selection;
}

Key result_key_for(const Result *result, uint32_t frame)
{
    if (frame >= result->profile->frames.count)
        return NONE;
    const Location *location = frame_location(result->profile, frame);
    frame = result->query.no_inline ? location_plain_frame(location) : MIN(frame, location_host_frame(location));
    while (frame_at(result->profile, frame)->repeats)
        frame--;
    return result->entries[result->key_of_frame[frame]].frame == NONE ? NONE : result->key_of_frame[frame];
}

static uint32_t own_path(const Selection *selection, const Result *result)
{
    uint32_t any = result->path_of_stack[selection->stack];
    uint32_t exact = any == NONE || !result->query.split_by
                         ? NONE
                         : map_get(&result->split_paths, selection->stack, selection->root);
    return exact == NONE ? any : exact;
}

static bool find_in_own_stack(const Selection *selection, const Result *result, Key key, Occurrence *step)
{
    *step = (Occurrence){own_path(selection, result), NONE};
    const Path *path = step->path == NONE ? NULL : &result->paths.items[step->path];
    for (uint32_t i = 0, seen = 0; path && i < path->length && seen <= selection->repeat; i++) {
        if (is_at(result, path, i, frame_at(result->profile, selection->frame)->location, key)) {
            step->step = i;
            seen++;
        }
    }
    return step->step != NONE;
}

/* Stacks that differ only in lines are one route. Returns its weight. */
static uint64_t heaviest_among(Result *result, Occurrences steps, Direction direction, Occurrence *best)
{
    Map routes = {0};
    WordVec weights = {0};
    uint64_t best_weight = 0;
    for (size_t i = 0; i < steps.count && !result_is_cancelled(result); i++) {
        Occurrence step = steps.items[i];
        size_t beside = direction == TOWARDS_CALLERS ? i - 1 : i + 1;
        if (beside < steps.count && steps.items[beside].path == step.path) /* recursion is entered once */
            continue;
        const Path *path = &result->paths.items[step.path];
        uint64_t route = direction == TOWARDS_CALLEES ? path_marker(path) : 0;
        for (uint32_t at = direction == TOWARDS_CALLEES ? step.step : 0;
             at < (direction == TOWARDS_CALLEES ? path->length : step.step); at++)
            route = hash_mix(route + path_key(result, path, at) + 1);
        uint32_t index = map_intern(&routes, route, 0, vec_next_index(&weights));
        if (index == weights.count)
            vec_push(&weights, 0);
        weights.items[index] += cost_size(&result->series, path_cost(result, step.path));
        if (weights.items[index] > best_weight || best->path == NONE) {
            best_weight = weights.items[index];
            *best = step;
        }
    }
    map_free(&routes);
    vec_free(&weights);
    return best_weight;
}

/* Where the key has Self, that is what the user is after, unless recursion scatters it over routes that hardly count.
 * The path is NONE if cancelled. */
static Occurrence heaviest_route(Result *result, Key key, Direction direction)
{
    enum { SCATTERED = 4 };
    Occurrence best = {NONE, 0};
    uint64_t weight = heaviest_among(result, result_leaves(result, key), direction, &best);
    uint64_t self = cost_size(&result->series, key_self(result, key));
    if (best.path == NONE || (weight < self / SCATTERED && direction == TOWARDS_CALLEES))
        heaviest_among(result, result_occurrences(result, key), direction, &best);
    return result_is_cancelled(result) ? (Occurrence){NONE, 0} : best;
}

bool selection_find(const Selection *selection, Result *result, Occurrence *step)
{
    Key key = result_key_for(result, selection->frame);
    if (key != NONE && !find_in_own_stack(selection, result, key, step))
        *step = heaviest_route(result, key, TOWARDS_CALLEES);
    return key != NONE && step->path != NONE;
}

static NodeId follow(Tree *tree, NodeId node, const Path *path, uint32_t from, uint32_t to)
{
    for (uint32_t step = from; node != NONE; step = from < to ? step + 1 : step - 1) {
        node = tree_find_child(tree, node, path_key(tree->result, path, step));
        if (step == to)
            break;
    }
    return node;
}

static NodeId reveal_among_callers(const Selection *selection, Tree *tree, Key key, Occurrence step)
{
    const Path *path = &tree->result->paths.items[step.path];
    Key top = result_key_for(tree->result, selection->top_frame);
    uint32_t start = 0;
    while (start < step.step && path_key(tree->result, path, start) != top)
        start++;
    NodeId node = follow(tree, TREE_ROOT, path, start, step.step);
    return node != NONE ? node : tree_find_child(tree, TREE_ROOT, key);
}

NodeId selection_reveal(const Selection *selection, Tree *tree)
{
    Result *result = tree->result;
    Key key = result_key_for(result, selection->frame);
    if (key == NONE)
        return NONE;
    Occurrence step;
    bool keeps_route = selection->is_routed && selection->direction == tree->direction &&
                       find_in_own_stack(selection, result, key, &step);
    if (tree->lists_functions)
        return keeps_route && selection->top_frame != NONE ? reveal_among_callers(selection, tree, key, step)
                                                           : tree_find_child(tree, TREE_ROOT, key);
    if (!keeps_route)
        step = heaviest_route(result, key, tree->direction);
    if (step.path == NONE)
        return NONE;
    const Path *path = &result->paths.items[step.path];
    if (tree->direction == TOWARDS_CALLERS)
        return follow(tree, TREE_ROOT, path, 0, step.step);
    return follow(tree, path_marker(path) == NONE ? TREE_ROOT : tree_find_child(tree, TREE_ROOT, path_marker(path)),
                  path, path->length - 1, step.step);
}

Selection selection_nearest(const Selection *selection, Result *result)
{
    if (selection->frame == NONE || result_key_for(result, selection->frame) != NONE ||
        own_path(selection, result) == NONE || frame_is_made_up(result, selection->frame))
        return *selection;
    const Profile *profile = result->profile;
    const Stack *stack = &profile->stacks.items[selection->stack];
    bool is_outside = false;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const Location *location = stack_location(profile, stack, depth);
        for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++) {
            is_outside |=
                frame == MIN(selection->frame, location_host_frame(frame_location(profile, selection->frame)));
            if (is_outside && result_key_for(result, frame) != NONE)
                return (Selection){frame, selection->stack,     selection->root,     0,
                                   NONE,  selection->direction, selection->is_routed};
        }
    }
    return *selection;
}
