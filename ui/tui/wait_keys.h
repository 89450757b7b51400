/* The keys that are about waits. */
#pragma once

#include "ui/tui/app.h"

/* Also drops the filters that do not apply to the event. */
void query_take_event(Query *query, const Event *event);

/* Whether meanwhile is among the events that Tab comes to. */
bool offers_meanwhile(const App *app);

/* These change the query, or say why not and return false. */
bool next_kernel_frames(App *app, Query *query);
bool toggle_idle(App *app, Query *query);

/* Always true: it acts, or says why not. */
bool go_to_wakers_or_back(App *app);
/* To the previous place, or to the waits if none has been left since they were. */
void go_back(App *app);

/* The keys of waits that are worth a place on the bottom line. */
enum { MOST_WAIT_HINTS = 2 };
size_t wait_hints(const App *app, Hint hints[MOST_WAIT_HINTS]);
/* Whether the wall time on the screen seems to be a server's. */
bool may_serve_requests(const App *app);
