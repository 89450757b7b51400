/* Loads a stream while it arrives, on threads of its own, and hands out a profile of it about once a second. */
#pragma once

#include "model/load/live/live_source.h"
#include "model/load/live/snapshot.h"
#include "model/load/load.h"

typedef struct Live Live;

/* The source must outlive it. NULL if the system refuses. */
Live *live_start(const LiveSource *source, const LoadOptions *options, Error *error);
/* Reads no more. Free all snapshots first. */
void live_free(Live *live);

/* Can be read while a snapshot waits. */
int live_news_fd(const Live *live);
/* The newest one, or NULL. */
Snapshot *live_take(Live *live);
/* What showing it has cost. The more that is, the later the next ones come. */
void live_charge_refresh(Live *live, double cpu_seconds);

/* For the search options of whoever reads source files meanwhile. A snapshot follows each file that comes. */
struct Downloads *live_downloads(const Live *live);

/* While paused, it reads on but makes no snapshot, except the last. */
void live_pause(Live *live, bool is_paused);
