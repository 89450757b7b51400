/* The keys that change the query at once. */
#pragma once

#include "ui/tui/app.h"

/* False if the action is none of them. */
bool query_key_act(App *app, Action action);
/* As a key does it, which may move the cursor to the top. */
void change_query_to(App *app, const Query *query);

/* Drops the filters that do not apply to the event that it names. */
void query_suit_event(const Profile *profile, Query *query);
