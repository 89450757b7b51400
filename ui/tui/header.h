/* The lines above the view: what is shown and how much of it, and the settings that differ from the defaults. */
#pragma once

#include "ui/tui/app.h"

/* A line of settings, or a message, wraps to no more. */
enum { MOST_WRAPPED_ROWS = 3 };

/* At the top of the area. Returns how many rows it took. */
int header_draw(const App *app, Canvas *canvas, Area area);
