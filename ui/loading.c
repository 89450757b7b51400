#include "ui/loading.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 50, ESCAPE = 27 };

static const double quiet_seconds = 0.35;

/* Static, because signal handlers need them. */
static Progress progress;
static bool can_browse_partial;
static atomic_int keyboard = -1;
static struct termios keyboard_mode;

void progress_line(const char *stage, uint64_t done, uint64_t total, double seconds, size_t width, Buffer *line)
{
    enum { BAR = 20 };
    size_t start = line->count;
    double rate = seconds > 0 ? (double)done / seconds : 0;
    buffer_printf(line, "%s ", stage);
    if (total) {
        size_t filled = (size_t)(BAR * MIN(done, total) / total);
        buffer_add(line, "[");
        buffer_repeat(line, '#', filled);
        buffer_repeat(line, '.', BAR - filled);
        buffer_printf(line, "] %3.0f%% ", 100.0 * (double)MIN(done, total) / (double)total);
    } else if (done) {
        buffer_printf(line, "%.1f MB ", (double)done / 1e6);
    }
    if (rate > 0)
        buffer_printf(line, " %.0f MB/s", rate / 1e6);
    if (rate > 0 && total >= done)
        buffer_printf(line, "  %.0fs left", (double)(total - done) / rate);
    line->count = MIN(line->count, start + width);
}

static bool is_in_foreground(int fd)
{
    return fd >= 0 && tcgetpgrp(fd) == getpgrp();
}

static void restore_keyboard(void)
{
    if (is_in_foreground(keyboard))
        tcsetattr(keyboard, TCSANOW, &keyboard_mode);
}

/* The shell sets the mode back while we are stopped, so this is done again and again. */
static void take_keyboard(void)
{
    int fd = keyboard >= 0 ? keyboard : open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct termios mode;
    bool is_ours = is_in_foreground(fd) && tcgetattr(fd, &mode) == 0;
    if (keyboard < 0 && is_ours) {
        keyboard_mode = mode;
        keyboard = fd;
    } else if (keyboard < 0 && fd >= 0) {
        close(fd);
    }
    if (is_ours && (mode.c_lflag & (ICANON | ECHO))) {
        mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(fd, TCSANOW, &mode);
    }
}

static void on_stop(int number)
{
    (void)number;
    restore_keyboard();
    raise(SIGSTOP);
}

static bool is_receiving(void)
{
    return text_equal(progress.stage, STAGE_RECEIVING);
}

/* A stage that has ignored one request to stop gets no more patience. */
static void on_signal(int number)
{
    bool is_waiting = is_receiving() || progress.downloaded;
    if (number == SIGINT && (is_waiting || (can_browse_partial && !progress.cancel.requests))) {
        cancel_request(&progress.cancel);
        return;
    }
    restore_keyboard();
    signal(number, SIG_DFL);
    raise(number);
}

typedef struct {
    int finished; /* a pipe that closes when the load is over */
    const char *stage;
    double started, stage_started;
    size_t drawn;
} ProgressLine;

/* Only a carriage return and spaces, which every terminal knows. */
static void draw(ProgressLine *watcher, Buffer *line)
{
    size_t length = line->count - 1;
    buffer_repeat(line, ' ', watcher->drawn - MIN(watcher->drawn, length));
    buffer_add(line, length ? "" : "\r");
    file_write_all(STDERR_FILENO, line->items, line->count);
    watcher->drawn = length;
}

static void show_progress(ProgressLine *watcher)
{
    uint64_t downloaded = progress.downloaded;
    const char *stage = downloaded ? "Downloading from debuginfod" : progress.stage;
    double now = monotonic_seconds();
    if (stage != watcher->stage)
        watcher->stage_started = now - TICK_MILLISECONDS / 1e3;
    watcher->stage = stage;
    if (now - watcher->started < quiet_seconds || !stage)
        return;
    /* The program at the other end of a pipe may be reading the keyboard itself. */
    if (can_browse_partial && !is_receiving())
        take_keyboard();
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    size_t width = (size.ws_col ? size.ws_col : 80U) - 1;
    AUTO_BUFFER line = {0};
    buffer_add(&line, "\r");
    if (progress.input_count > 1)
        buffer_printf(&line, "%zu/%zu ", (size_t)progress.input + 1, (size_t)progress.input_count);
    progress_line(stage, downloaded ? downloaded - 1 : progress.done, downloaded ? 0 : progress.total,
                  now - watcher->stage_started, width - MIN(width, line.count - 1), &line);
    const char *hint = downloaded ? "  (Ctrl-C skips)" : keyboard >= 0 ? "  (Esc cancels)" : "";
    buffer_add(&line, line.count + strlen(hint) <= width ? hint : "");
    draw(watcher, &line);
}

static void *watch(void *argument)
{
    ProgressLine *watcher = argument;
    for (;;) {
        struct pollfd waits[] = {{watcher->finished, POLLIN, 0},
                                 {is_in_foreground(keyboard) ? keyboard : -1, POLLIN, 0}};
        poll(waits, ARRAY_LENGTH(waits), TICK_MILLISECONDS);
        if (waits[0].revents)
            break;
        char keys[16];
        ssize_t count = waits[1].revents ? read(keyboard, keys, sizeof keys) : 0;
        if (count == 1 && (keys[0] == ESCAPE || keys[0] == 'q'))
            progress.cancel.requests = 1;
        show_progress(watcher);
    }
    AUTO_BUFFER blank = {0};
    buffer_add(&blank, "\r");
    if (watcher->drawn)
        draw(watcher, &blank);
    restore_keyboard();
    if (keyboard >= 0)
        close(atomic_exchange(&keyboard, -1));
    return NULL;
}

const Profile *load_with_progress(const Inputs *inputs, LoadOptions *options, bool is_interactive, Binaries *binaries,
                                  Error *error)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGABRT, SIGTSTP};
    struct sigaction before[ARRAY_LENGTH(signals)];
    can_browse_partial = is_interactive;
    options->search.progress = &progress;
    on_out_of_memory(restore_keyboard);
    /* Only an interactive load changes the terminal's mode, and so has to see every end coming. */
    size_t handled = is_interactive ? ARRAY_LENGTH(signals) : 1;
    for (size_t i = 0; i < handled; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = signals[i] == SIGTSTP ? on_stop : on_signal},
                  &before[i]);

    int ends[2];
    pthread_t thread;
    bool has_pipe = isatty(STDERR_FILENO) && pipe2(ends, O_CLOEXEC) == 0;
    ProgressLine watcher = {.finished = has_pipe ? ends[0] : -1, .started = monotonic_seconds()};
    bool is_watched = has_pipe && pthread_create(&thread, NULL, watch, &watcher) == 0;
    const Profile *profile = profile_load_all(inputs, options, binaries, error);
    if (has_pipe)
        close(ends[1]);
    if (is_watched)
        pthread_join(thread, NULL);
    if (has_pipe)
        close(ends[0]);

    for (size_t i = 0; i < handled; i++)
        sigaction(signals[i], &before[i], NULL);
    progress_take_cancel(&progress);
    return profile;
}
