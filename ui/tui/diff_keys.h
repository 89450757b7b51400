/* The keys that ask what has changed. */
#pragma once

#include "ui/tui/app.h"

/* Compares the query's time range or spans with the rest, and shows the biggest changes. */
void compare_with_rest(App *app, Query query);

/* From the top of the view. Backspace returns to the place that was left. */
bool show_in_view(App *app, const ViewType *type, const Query *query);

/* False if the action is none of these. */
bool diff_key_act(App *app, Action action);
