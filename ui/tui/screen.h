/* The whole screen: the header, the view with its panes, and the bottom line. */
#pragma once

#include "ui/tui/app.h"

/* The canvas is blank, and has the screen's size. */
void screen_draw(App *app, Canvas *canvas);
