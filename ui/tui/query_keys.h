/* The keys that change the query at once. */
#pragma once

#include "ui/tui/app.h"

/* False if the action is none of them. */
bool query_key_act(App *app, Action action);
