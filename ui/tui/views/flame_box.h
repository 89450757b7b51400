/* One box of the flame graph or of the flame chart. */
#pragma once

#include "ui/text/diff_columns.h"
#include "ui/tui/view.h"

typedef struct {
    int start, end; /* in columns */
    Key key;
    FrameMarks marks;
    State wait; /* if it stands for the wait in that function, and not for the function */
    Trend trend;
    bool is_cursor;
    const char *figure; /* follows the name if there is room; may be NULL */
} FlameBox;

/* On the pen's row. A box starts with [ and ends with ], and a wait is filled with dots, so they show without colour
 * too. */
void flame_box_draw(const View *view, const FlameBox *box, Pen pen);
