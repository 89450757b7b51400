/* Loads a stream while it arrives, on threads of its own, and hands out a profile of it about once a second. */
#pragma once

#include "model/load/load.h"

typedef struct {
    int fd;             /* a recording in pipe form; it is never closed here */
    const Buffer *head; /* what has been read from it already, or NULL */
    const char *name;
    double window; /* in seconds; 0 keeps all */

    /* Some things show only in hindsight, such as a build id that comes last. So a stream that is kept anyway is loaded
     * once more when it has ended. */
    const char *saved_path; /* where its writer keeps it, or NULL */
    bool spools;            /* it is kept in a temporary file, while there is room */

    void *context; /* of the hooks, which may be NULL */
    /* On another thread, when the stream has ended. The note is for the user. False if the saved file is of no use. */
    bool (*on_end)(void *context, Error *note);
    /* Asks the writer to finish, without waiting for it. It may be called again, and after the end. */
    void (*stop)(void *context);
} LiveSource;

typedef struct {
    const Profile *profile; /* NULL if the stream is unusable */
    Binaries binaries;
    bool is_last;
    Error note; /* of the last: how the stream ended, or why it is unusable */
} Snapshot;

typedef struct Live Live;

/* Opens the path if it is a pipe, and reads as much as tells its form. Otherwise the descriptor is -1. Returns whether
 * it is a recording that can be browsed as it arrives. */
bool live_peek(const char *path, OpenedInput *opened);

/* The source must outlive it. NULL if the system refuses. */
Live *live_start(const LiveSource *source, const LoadOptions *options, Error *error);
/* Reads no more. Free all snapshots first. */
void live_free(Live *live);

/* Can be read while a snapshot waits. */
int live_news_fd(const Live *live);
/* The newest one, or NULL. */
Snapshot *live_take(Live *live);
void snapshot_free(Snapshot *snapshot);

/* For the search options of whoever reads source files meanwhile. A snapshot follows each file that comes. */
struct Downloads *live_downloads(const Live *live);

/* While paused, it reads on but makes no snapshot, except the last. */
void live_pause(Live *live, bool is_paused);
