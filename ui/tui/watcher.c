#include "ui/tui/watcher.h"

#include "base/progress.h"
#include "ui/tui/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* A little under a tenth of a second, so that the notice is there by then. */
static const double patience_seconds = 0.08;

static void *watch(void *argument)
{
    Watcher *watcher = argument;
    double left = watcher->waiting_since + patience_seconds - monotonic_seconds();
    if (poll(&(struct pollfd){watcher->done[0], POLLIN, 0}, 1, (int)(MAX(left, 0.005) * 1000)) > 0)
        return NULL;
    terminal_show_notice(" Working... Esc cancels");
    while (terminal_await_escape(watcher->done[0]))
        cancel_request(watcher->cancel);
    return NULL;
}

void watcher_start(Watcher *watcher)
{
    watcher->waiting_since = watcher->waiting_since > 0 ? watcher->waiting_since : monotonic_seconds();
    cancel_reset(watcher->cancel);
    if (pipe2(watcher->done, O_CLOEXEC) != 0)
        return;
    watcher->is_running = pthread_create(&watcher->thread, NULL, watch, watcher) == 0;
    if (!watcher->is_running) {
        close(watcher->done[0]);
        close(watcher->done[1]);
    }
}

void watcher_stop(Watcher *watcher)
{
    if (!watcher->is_running)
        return;
    close(watcher->done[1]);
    pthread_join(watcher->thread, NULL);
    close(watcher->done[0]);
    watcher->is_running = false;
}
