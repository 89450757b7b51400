/* The `:` prompt, which takes any option of a query. A name alone, or after "no-", puts it back to its default. */
#pragma once

#include "ui/tui/app.h"

/* Changes the query as the text asks, and says what the option is for. */
bool option_apply(App *app, const char *text, Query *query, Buffer *feedback, Error *error);
/* Appends what all completions of the text share. If there are several, lists them in `choices` and returns true. */
bool option_complete(App *app, const char *text, Buffer *addition, Buffer *choices);
