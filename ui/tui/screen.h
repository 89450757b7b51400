/* The whole screen: the header, the view with its panes, and the bottom line. */
#pragma once

#include "ui/tui/dispatch.h"

/* The canvas is blank, and has the screen's size. What a cancel keeps from being worked out is left blank. */
void screen_draw(Browser *browser, Canvas *canvas);
