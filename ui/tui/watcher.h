/* While the browser works on a key or a screen, a second thread has the terminal. Once the work takes long it says so,
 * and turns Esc into a cancel. */
#pragma once

#include "base/cancel.h"

#include <pthread.h>

typedef struct {
    Cancel *cancel;
    double waiting_since; /* when the user last saw an up-to-date screen, or 0 */
    int done[2];
    pthread_t thread;
    bool is_running;
} Watcher;

/* Between these two the caller must leave the terminal alone. */
void watcher_start(Watcher *watcher);
void watcher_stop(Watcher *watcher);
