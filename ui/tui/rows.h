/* Drawing and searching the rows of any view, and the parts that rows are made of. */
#pragma once

#include "ui/text/columns.h"
#include "ui/tui/app.h"

enum { HOT_PERCENT = 5 };

void view_draw(View *view, Canvas *canvas, Area area);
/* Its heading and its rows, for a view that draws more around them. */
void view_draw_rows(View *view, Canvas *canvas, Area area);
/* Moves to the match. */
bool view_find(View *view, const RowSearch *search);

/* The style for the part of a row that shows where the cursor is. */
Style view_row_style(const View *view, size_t row, Style usual);
Style frame_style(const Profile *profile, uint32_t frame, FrameMarks marks);

/* A cell is blank if its series has no sample. */
void draw_cells(Pen *pen, const Columns *columns, const RowCosts *costs);
void draw_column_headings(Pen *pen, const Columns *columns);
/* For views of lines or instructions: their columns, and a row's cells. The cost may be NULL. */
Columns view_columns_of_code(const View *view, int width);
void draw_line_cost(Pen *pen, const View *view, const LineCost *cost);

/* A function's name in exactly `width` columns, with the mark of a truncated stack if it has one. */
void draw_name(Pen *pen, Style style, const char *name, bool is_truncated, int width);
/* A frame's file:line in `where_width` columns, and then the text of that line. */
void draw_line_and_text(const View *view, uint32_t frame, int where_width, Pen *pen);

/* How many bytes of the line fit, ending at a space if one is near. */
size_t fitting_length(const char *line, int width);

/* The key, its text and a gap; nothing if the action has no key. */
void add_hint(const App *app, Hint hint, Buffer *text);

/* Of the column that says where a row is, in a row of that width. */
static inline int where_column_width(int width)
{
    return width < 56 ? 0 : MIN(width / 3 - 1, 30);
}

/* What a row is worth for layout, once its numbers have taken what they need beyond the usual two columns. */
static inline int width_beside(const Columns *columns, int width)
{
    enum { USUAL_COLUMNS = 12 };
    return width - MAX(columns_width(columns) - USUAL_COLUMNS, 0);
}

/* Ends a heading row with its text, underlined to the edge. */
void draw_title(Pen *pen, const char *text);
/* A pane's first row. */
void draw_rule(Pen *pen, bool is_focused, const char *title);
