/* Writes the view to a file, after the command that reproduces it. */
#pragma once

#include "ui/tui/app.h"

/* Says how it went. If cancelled, it writes nothing. */
void save_view(App *app);
