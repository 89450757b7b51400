/* Any option of a query, typed in the palette without its dashes. */
#pragma once

#include "ui/tui/app.h"

/* NULL if the first word names none. */
const QueryField *option_named_in(const char *text);
/* NULL while only the name is typed. */
const char *option_value_in(const char *text);

bool option_apply(App *app, const char *text, Query *query, Buffer *feedback, Error *error);

/* Lists the text with each known value that its last one could become. It must name an option. */
void option_list_lines(const App *app, const char *text, size_t most, Interner *lines);
/* Appends what all names or values that the text could become have in common. */
void option_complete(const App *app, const char *text, Buffer *addition);
