/* Shares the screen between a view and the panes that follow its cursor. */
#pragma once

#include "ui/tui/app.h"

/* Draws the view and the panes that fit beside it. */
void panes_draw(App *app, Canvas *canvas, Area area);

bool has_source_pane(const App *app);

/* Changes the pane, and moves in one that is not the view. False if the action is not for the panes. */
bool panes_act(App *app, Action action);
