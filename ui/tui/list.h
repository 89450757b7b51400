/* A cursor in rows that scroll. */
#pragma once

#include "ui/tui/actions.h"

typedef struct {
    size_t count, cursor, top;
    int height; /* as last drawn */
    int shift;  /* columns scrolled out on the left */
} List;

/* False if the action is no movement. */
bool list_move(List *list, Action action);

/* Scrolls as little as keeps the cursor in a window of that height. */
void list_fit(List *list, int height);

/* Puts the cursor on a row, and the row a third of the way down if it was out of sight. */
void list_jump(List *list, size_t row);
