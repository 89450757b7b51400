/* Where a stream comes from. */
#pragma once

#include "base/error.h"
#include "base/opened_input.h"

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

/* Opens the path if it is a pipe, and reads as much as tells its form. Otherwise the descriptor is -1. Returns whether
 * it is a recording that can be browsed as it arrives. */
bool live_peek(const char *path, OpenedInput *opened);
