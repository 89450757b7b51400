/* What follows the cursor beside a view: the source around its line, and its whole path with when it ran. */
#pragma once

#include "ui/tui/app.h"

/* Draws the view and the panes that fit beside it. */
void panes_draw(App *app, Canvas *canvas, Area area);

/* Changes the pane, and moves in one that is not the view. False if the action is not for the panes. */
bool panes_act(App *app, Action action);

/* Says, in at most the area's rows, why a source file has no text and where it was sought. */
void draw_missing_source(App *app, uint32_t source, Canvas *canvas, Area area);

/* A frame's file:line in `where_width` columns, and then the text of that line. */
void draw_place_and_text(App *app, uint32_t frame, int where_width, Pen *pen);
