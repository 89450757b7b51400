#include "model/query/selection.h"

#include "model/query/trees/heaviest_route.h"

static bool is_at(const Result *result, PathFrame at, uint32_t location, Key key)
{
    return frame_at(result->profile, at.frame)->location == location && key_at(result, at) == key;
}

Selection selection_at(const Result *result, PathFrame at)
{
    if (at.path == NONE)
        return NO_SELECTION;
    at = at.frame == NONE ? path_root(&result->paths, at.path) : at;
    const Group group = path_group(result, at.path);
    Selection selection = {.frame = at.frame, .stack = group.stack, .root = group.root, .top_frame = NONE};
    foreach_frame_from (inner, path_next(&result->paths, at, TOWARDS_CALLEES), TOWARDS_CALLEES, &result->paths)
        selection.repeat += is_at(result, inner, frame_at(result->profile, at.frame)->location, key_at(result, at));
    return selection;
}

Selection selection_of_node(Tree *tree, NodeId id)
{
    PathFrame witness = tree_witness(tree, id);
    Selection selection = selection_at(tree->result, witness);
    selection.direction = tree->direction;
    selection.is_routed = !tree->lists_functions || tree_node(tree, id)->depth > 1;
    selection.starts_at_leaf = !tree->lists_functions || tree_node(tree, id)->divides_self;
    for (uint32_t depth = tree_node(tree, id)->depth;
         witness.path != NONE && tree->direction == TOWARDS_CALLERS && depth > 1; depth--) {
        witness = path_next(&tree->result->paths, witness, TOWARDS_CALLEES);
        selection.top_frame = witness.frame;
    }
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
    if (selection->stack == NONE)
        return NONE;
    uint32_t exact = result_path_under(result, selection->stack, result->query.split_by ? selection->root : NONE);
    return exact == NONE ? result_path_under(result, selection->stack, NONE) : exact;
}

static bool find_in_own_stack(const Selection *selection, const Result *result, Key key, PathFrame *found)
{
    uint32_t path = own_path(selection, result), seen = 0;
    *found = NO_PATH_FRAME;
    if (path == NONE)
        return false;
    foreach_frame_from (at, path_leaf(&result->paths, path), TOWARDS_CALLERS, &result->paths)
        if (is_at(result, at, frame_at(result->profile, selection->frame)->location, key) &&
            seen++ <= selection->repeat)
            *found = at;
    return seen;
}

bool selection_find(const Selection *selection, const Result *result, PathFrame *found)
{
    Key key = result_key_for(result, selection->frame);
    if (key != NONE && !find_in_own_stack(selection, result, key, found))
        *found = heaviest_route(result, key, TOWARDS_CALLEES);
    return key != NONE && found->path != NONE;
}

/* `to` lies in the tree's direction. */
static NodeId follow(Tree *tree, NodeId node, PathFrame from, PathFrame to)
{
    foreach_frame_from (at, from, tree->direction, &tree->result->paths) {
        node = node == NONE ? NONE : tree_find_child(tree, node, key_at(tree->result, at));
        if (at.position == to.position)
            break;
    }
    return node;
}

PathFrame selection_top(const Selection *selection, const Result *result, PathFrame selected)
{
    const Key key = result_key_for(result, selection->top_frame);
    PathFrame top = path_leaf(&result->paths, selected.path);
    while (top.position > selected.position && key_at(result, top) != key)
        top = path_next(&result->paths, top, TOWARDS_CALLERS);
    return top;
}

static NodeId reveal_among_callers(const Selection *selection, Tree *tree, Key key, PathFrame at)
{
    NodeId node = follow(tree, TREE_ROOT, selection_top(selection, tree->result, at), at);
    return node != NONE ? node : tree_find_child(tree, TREE_ROOT, key);
}

NodeId selection_reveal(const Selection *selection, Tree *tree)
{
    const Result *result = tree->result;
    Key key = result_key_for(result, selection->frame);
    if (key == NONE)
        return NONE;
    PathFrame at;
    bool keeps_route = selection->is_routed && selection->direction == tree->direction &&
                       find_in_own_stack(selection, result, key, &at);
    if (tree->lists_functions)
        return keeps_route && selection->top_frame != NONE ? reveal_among_callers(selection, tree, key, at)
                                                           : tree_find_child(tree, TREE_ROOT, key);
    if (!keeps_route)
        at = heaviest_route(result, key, tree->direction);
    if (at.path == NONE)
        return NONE;
    return follow(tree, TREE_ROOT, (tree->direction == TOWARDS_CALLERS ? path_leaf : path_top)(&result->paths, at.path),
                  at);
}

Selection selection_nearest(const Selection *selection, const Result *result)
{
    if (selection->frame == NONE || result_key_for(result, selection->frame) != NONE ||
        own_path(selection, result) == NONE || frame_is_made_up(result, selection->frame))
        return *selection;
    const Profile *profile = result->profile;
    uint32_t locations[LIMIT_STACK_DEPTH];
    const CallChain chain = stack_chain(&profile->stacks.items[selection->stack], locations);
    bool is_outside = false;
    for (uint32_t depth = 0; depth < chain.depth; depth++) {
        const Location *location = &profile->locations.items[locations[depth]];
        for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++) {
            is_outside |=
                frame == MIN(selection->frame, location_host_frame(frame_location(profile, selection->frame)));
            if (is_outside && result_key_for(result, frame) != NONE)
                return (Selection){frame,
                                   selection->stack,
                                   selection->root,
                                   .top_frame = NONE,
                                   selection->direction,
                                   selection->is_routed};
        }
    }
    return *selection;
}
