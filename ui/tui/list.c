#include "ui/tui/list.h"

enum { SIDE_STEP = 16, FURTHEST_SHIFT = 1 << 15 };

bool list_move(List *list, Action action)
{
    size_t page = (size_t)MAX(list->height - 1, 1), last = list->count ? list->count - 1 : 0;
    switch (action) {
    case ACTION_UP:
        list->cursor -= list->cursor > 0;
        return true;
    case ACTION_DOWN:
        list->cursor = MIN(list->cursor + 1, last);
        return true;
    case ACTION_PAGE_UP:
        list->cursor -= MIN(page, list->cursor);
        list->top -= MIN(page, list->top);
        return true;
    case ACTION_PAGE_DOWN:
        list->cursor = MIN(list->cursor + page, last);
        list->top += page;
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        list->cursor = action == ACTION_FIRST ? 0 : last;
        return true;
    case ACTION_SCROLL_LEFT:
    case ACTION_SCROLL_RIGHT:
        list->shift = CLAMP(list->shift + (action == ACTION_SCROLL_LEFT ? -SIDE_STEP : SIDE_STEP), 0, FURTHEST_SHIFT);
        return true;
    default:
        return false;
    }
}

void list_fit(List *list, int height)
{
    size_t rows = (size_t)MAX(height, 1);
    list->height = height;
    list->cursor = MIN(list->cursor, list->count ? list->count - 1 : 0);
    list->top = MIN(MIN(list->top, list->cursor), list->count - MIN(rows, list->count));
    list->top = MAX(list->top, list->cursor + 1 - MIN(rows, list->cursor + 1));
}

void list_jump(List *list, size_t row)
{
    size_t rows = (size_t)MAX(list->height, 1);
    if (row < list->top || row >= list->top + rows)
        list->top = row - MIN(row, rows / 3);
    list->cursor = row;
}
