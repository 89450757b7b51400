/* The whole path through the cursor's row, and when the row ran. */
#pragma once

#include "ui/tui/app.h"

void path_pane_draw(App *app, Canvas *canvas, Area area);
/* Puts its cursor on the selected step. */
void path_pane_enter(App *app);
/* False if the action is no movement. */
bool path_pane_move(App *app, Action action);
