/* How the tree view's rows look. */
#pragma once

#include "ui/tui/rows.h"
#include "ui/tui/views/tree_rows.h"

typedef struct {
    View view;
    TreeRows rows;
    size_t margin; /* of the rows that are listed */

    /* Settled with the heading, for the rows on screen. */
    bool has_bars;
    int where_width, detail_name_width, detail_where_width;
    uint32_t hidden_indent;
} TreeView;

static inline const TreeRow *cursor_row(const TreeView *self)
{
    return &self->rows.rows.items[self->view.list.cursor];
}

/* The frame whose line the row shows. NONE for a marker, or if cancelled. */
uint32_t row_line_frame(TreeView *self, const TreeRow *row);

Columns tree_columns(const View *view, int width);
void tree_draw_heading(View *view, Pen *pen);
void tree_draw_row(View *view, size_t index, Pen *pen);

/* They are named in place of the top row when they have scrolled out of sight, so the cursor must not be there. */
void tree_keep_room_for_ancestors(TreeView *self);
