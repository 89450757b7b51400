/* The source around the cursor's line, with its cost on this path. */
#pragma once

#include "ui/tui/app.h"

/* Cuts its rows off the bottom of the area, and draws them. Without any source to show it takes only one. */
void source_pane_draw(App *app, Canvas *canvas, Area *area, int rows, bool names_function);
/* The source whose lines it shows, or NONE. */
uint32_t source_pane_file(App *app);
/* False if the action is no movement. */
bool source_pane_move(App *app, Action action);
/* The frame of the nearest caller whose line can be shown, or NONE. */
uint32_t caller_with_source(App *app, const Selection *selection);
