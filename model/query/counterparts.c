#include "model/query/counterparts.h"

#include "base/text.h"
#include "model/query/keys.h"

Counterparts counterparts_new(const Result *old, const Result *new, bool keeps_numbers)
{
    const Profile *profile = new->profile;
    const uint32_t first_named = keeps_numbers ? vec_next_index(&new->analysis->profile->frames) : 0;
    Counterparts counterparts = {old, new, .keeps_numbers = keeps_numbers};
    if (first_named == profile->frames.count)
        return counterparts;
    counterparts.next_frames = indices_new(profile->frames.count);
    AUTO_FREE uint32_t *first_of_function = indices_new(profile->functions.count);
    for (uint32_t frame = first_named; frame < profile->frames.count; frame++) {
        uint32_t function = frame_at(profile, frame)->function, *first = &first_of_function[function];
        if (*first == NONE)
            *first = map_intern(&counterparts.first_frames, function_identity(profile, function), 0, frame);
        if (*first != frame) {
            counterparts.next_frames[frame] = counterparts.next_frames[*first];
            counterparts.next_frames[*first] = frame;
        }
    }
    return counterparts;
}

void counterparts_free(Counterparts *counterparts)
{
    map_free(&counterparts->first_frames);
    free(counterparts->next_frames);
}

uint32_t counterpart_dso(const Counterparts *counterparts, uint32_t dso)
{
    const Profile *old = counterparts->old->profile, *new = counterparts->new->profile;
    if (counterparts->keeps_numbers && dso < counterparts->old->analysis->profile->dsos.count)
        return dso;
    const Dso *wanted = dso < old->dsos.count ? &old->dsos.items[dso] : NULL;
    for (uint32_t i = 0; wanted && i < new->dsos.count; i++) {
        const Dso *other = &new->dsos.items[i];
        if (other->kind == wanted->kind && text_equal(other->path, wanted->path) &&
            text_equal(other->name, wanted->name) && other->build_id.size == wanted->build_id.size &&
            (!other->build_id.size || build_id_equal(&other->build_id, &wanted->build_id)))
            return i;
    }
    return NONE;
}

/* A location whose debug information came late has other frames now. */
static uint32_t current_frame(const Profile *old, const Profile *new, uint32_t frame)
{
    const uint32_t location = frame_at(old, frame)->location;
    if (frame_at(new, frame)->location == location)
        return frame;
    return (frame_is_plain(old, frame) ? location_plain_frame : location_host_frame)(&new->locations.items[location]);
}

uint32_t counterpart_frame(const Counterparts *counterparts, uint32_t frame)
{
    enum { SAME_LINE = 1, SAME_ADDRESS = 2, SAME_KIND = 4, SAME_ORIGIN = 8 };
    const Profile *old = counterparts->old->profile, *new = counterparts->new->profile;
    if (frame >= old->frames.count)
        return NONE;
    if (counterparts->keeps_numbers && !frame_is_made_up(counterparts->old, frame))
        return current_frame(old, new, frame);
    uint32_t best = NONE;
    int best_score = -1;
    for (uint32_t other =
             map_get(&counterparts->first_frames, function_identity(old, frame_at(old, frame)->function), 0);
         other != NONE; other = counterparts->next_frames[other]) {
        int score =
            SAME_LINE * (frame_line(old, frame).number == frame_line(new, other).number) +
            SAME_ADDRESS * (frame_location(old, frame)->address == frame_location(new, other)->address) +
            SAME_KIND * (frame_is_plain(old, frame) == frame_is_plain(new, other)) +
            SAME_ORIGIN * (frame_is_made_up(counterparts->old, frame) == frame_is_made_up(counterparts->new, other));
        best = score > best_score ? other : best;
        best_score = MAX(best_score, score);
    }
    return best;
}

SourceLine counterpart_line(const Counterparts *counterparts, SourceLine line)
{
    Sources *old = &counterparts->old->analysis->sources, *new = &counterparts->new->analysis->sources;
    if (line.source != NONE)
        line.source =
            source_add(new, source_path(old, line.source), counterpart_dso(counterparts, source_dso(old, line.source)));
    return line;
}

static Key counterpart_key(const Counterparts *counterparts, PathFrame at)
{
    return at.frame == NONE ? key_at(counterparts->old, at)
                            : result_key_for(counterparts->new, counterpart_frame(counterparts, at.frame));
}

/* A tree like the one that the selection was made in. NULL if its way cannot even start, or if cancelled. */
static Tree *tree_for(const Result *result, const Selection *selection, Key start)
{
    if (selection->direction == TOWARDS_CALLEES)
        return tree_of_paths(result, TOWARDS_CALLEES);
    if (start == NONE)
        return NULL;
    const bool is_of_leaf = selection->starts_at_leaf && result->entries[start].first_leaf != NONE;
    return (is_of_leaf ? tree_of_leaf : tree_of_key)(result, start, TOWARDS_CALLERS);
}

/* Opens the same keys in the new result. */
static Selection follow_route(const Counterparts *counterparts, Selection selection, PathFrame selected, RouteNeed need)
{
    const Result *old = counterparts->old;
    const PathFrame start = selection.direction == TOWARDS_CALLEES ? path_top(&old->paths, selected.path)
                                                                   : selection_top(&selection, old, selected);
    Tree *tree = tree_for(counterparts->new, &selection, counterpart_key(counterparts, start));
    if (!tree)
        return NO_SELECTION;
    NodeId node = TREE_ROOT;
    bool has_arrived = false;
    foreach_frame_from (at, start, selection.direction, &old->paths) {
        const NodeId child = has_arrived ? NONE : tree_find_child(tree, node, counterpart_key(counterparts, at));
        if (child == NONE)
            break;
        node = child;
        has_arrived = at.position == selected.position;
    }
    const bool is_enough = has_arrived || (need == ROUTE_REQUIRED && !key_is_marker(tree_node(tree, node)->key));
    Selection found = is_enough ? selection_of_node(tree, node) : NO_SELECTION;
    found.starts_at_leaf = selection.starts_at_leaf;
    tree_free(tree);
    return found;
}

Selection counterpart_selection(const Counterparts *counterparts, Selection selection, RouteNeed need)
{
    PathFrame selected;
    if (need != ROUTE_IGNORED && selection.is_routed && selection_find(&selection, counterparts->old, &selected)) {
        const Selection found = follow_route(counterparts, selection, selected, need);
        if (found.frame != NONE)
            return found;
    }
    selection.frame = counterpart_frame(counterparts, selection.frame);
    selection.stack = counterparts->keeps_numbers ? selection.stack : NONE;
    selection.root = selection.top_frame = NONE;
    selection.is_routed &= need == ROUTE_PREFERRED;
    return selection;
}
