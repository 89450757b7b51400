#include "ui/tui/view.h"

#include "model/query/trees/key_search.h"

Bookmark bookmark_of(const View *view)
{
    Bookmark bookmark = {view->type, view->selection, {0}};
    bookmark_set_state(&bookmark, (const char *)view + view->type->state_offset);
    return bookmark;
}

void bookmark_set_state(Bookmark *bookmark, const void *state)
{
    CHECK(bookmark->type->state_size <= MOST_STATE);
    memcpy(bookmark->state, state, bookmark->type->state_size);
}

CursorTarget pointed_at_frame(const Profile *profile, uint32_t frame)
{
    if (frame >= profile->frames.count)
        return (CursorTarget){NONE, NONE, NONE, {NONE, 0}, false};
    return (CursorTarget){frame, frame_dso(profile, frame)->is_made_up ? NONE : frame_location(profile, frame)->dso,
                          NONE, frame_line(profile, frame), false};
}

void view_select(View *view, Selection selection)
{
    if (selection.frame == NONE)
        return;
    view->selection = selection;
    view->pointed = pointed_at_frame(view->profile, selection.frame);
}

void view_cursor_moved(View *view)
{
    if (view->type->moved && view->list.count)
        view->type->moved(view);
}

Order view_order(const View *view)
{
    const Query *query = &view->result->query;
    return view->type->starts_at_roots && !query->order_is_chosen ? ORDER_CALLER : query->order;
}

bool *view_cursor_paths(View *view)
{
    const TreePlace place = view->type->place && view->list.count ? view->type->place(view) : (TreePlace){NULL, NONE};
    if (place.node != NONE)
        return subtrees_mark_paths(&view->result->paths, tree_subtrees(place.tree, place.node));
    SubtreeVec found = find_key(view->result, result_key_for(view->result, view->pointed.frame), FEW_REPEATS);
    bool *is_marked = subtrees_mark_paths(&view->result->paths, subtrees_in(&found));
    vec_free(&found);
    return is_marked;
}
