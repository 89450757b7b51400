#include "ui/tui/views/hot_rows.h"

static bool ranks_before(const View *view, RowHeat *heat, size_t a, size_t b)
{
    return heat(view, a) != heat(view, b) ? heat(view, a) > heat(view, b) : a < b;
}

bool hot_rows_act(View *view, Action action, RowHeat *heat)
{
    if (action != ACTION_NEXT_HOT && action != ACTION_PREVIOUS_HOT)
        return false;
    bool forward = action == ACTION_NEXT_HOT;
    size_t next = SIZE_MAX, end = SIZE_MAX, cursor = view->list.cursor;
    for (size_t row = 0; row < view->list.count && !result_is_cancelled(view->result); row++) {
        if (!heat(view, row))
            continue;
        if (end == SIZE_MAX || ranks_before(view, heat, row, end) == forward)
            end = row;
        if (row != cursor && ranks_before(view, heat, cursor, row) == forward &&
            (next == SIZE_MAX || ranks_before(view, heat, row, next) == forward))
            next = row;
    }
    if (result_is_cancelled(view->result))
        return true;
    if (end != SIZE_MAX)
        list_jump(&view->list, next == SIZE_MAX ? end : next);
    view_cursor_moved(view);
    return true;
}
