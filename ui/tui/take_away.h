/* Ways out of the browser: the clipboard, a file and an editor. Each says how it went. */
#pragma once

#include "ui/tui/app.h"

void copy_selection(App *app);
void save_view(App *app);
void edit_source(App *app);
