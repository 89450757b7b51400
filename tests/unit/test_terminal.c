/* Cancelling long work, on a pseudo-terminal whose other end the test holds. */
#include "base/file.h"
#include "ui/command_line.h"
#include "ui/tui/terminal.h"
#include "ui/tui/watcher.h"

#include "tests/unit/support/unit.h"

#include <fcntl.h>
#include <unistd.h>

static const double hang_seconds = 20;

typedef struct {
    int user, real_input, real_output;
    Config config;
    Options options;
    Buffer shown;
} Desk;

static Cancel cancel;
static Watcher watcher;

static void type(const Desk *desk, const char *keys)
{
    file_write_all(desk->user, keys, strlen(keys));
}

static Press next_press(bool waits)
{
    Press press;
    return terminal_read(waits, &press) == INPUT_PRESS ? press : PRESS_NONE;
}

/* Leaves the work of a press under way, with `typed_ahead` waiting. */
static Desk start_work(const char *typed_ahead)
{
    Desk desk = {.user = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK),
                 .real_input = dup(STDIN_FILENO),
                 .real_output = dup(STDOUT_FILENO)};
    desk.options = options_default();
    int program = unlockpt(desk.user) == 0 ? open(ptsname(desk.user), O_RDWR | O_NOCTTY) : -1;
    assert_true(program >= 0);
    config_load_defaults(&desk.config, &desk.options);
    setenv("TERM", "vt100", true);
    dup2(program, STDIN_FILENO);
    dup2(program, STDOUT_FILENO);
    close(program);
    assert_true(terminal_start(&desk.config, &(Error){0}, &(Error){0}));
    AUTO_FREE char *keys = xprintf("I%s", typed_ahead);
    type(&desk, keys);
    assert_int_equal(next_press(true), 'I');
    watcher = (Watcher){.cancel = &cancel};
    watcher_start(&watcher);
    for (double end = monotonic_seconds() + hang_seconds; !strstr(buffer_string(&desk.shown), "Esc cancels");) {
        assert_true(monotonic_seconds() < end);
        char bytes[256];
        ssize_t count = read(desk.user, bytes, sizeof bytes);
        vec_append(&desk.shown, bytes, (size_t)MAX(count, 0));
    }
    return desk;
}

static bool cancels_within(double seconds)
{
    for (double end = monotonic_seconds() + seconds; monotonic_seconds() < end;)
        if (is_cancelled(&cancel))
            return true;
    return false;
}

static void leave(Desk *desk)
{
    terminal_stop();
    dup2(desk->real_input, STDIN_FILENO);
    dup2(desk->real_output, STDOUT_FILENO);
    close(desk->user);
    config_free(&desk->config);
    options_free(&desk->options);
    vec_free(&desk->shown);
}

TEST(esc_cancels_and_drops_the_keys_before_it)
{
    Desk desk = start_work("j");
    type(&desk, "k\033");
    bool cancelled = cancels_within(hang_seconds);
    watcher_stop(&watcher);
    Press left = next_press(false);
    leave(&desk);
    assert_true(cancelled);
    assert_int_equal(left, PRESS_NONE);
}

TEST(an_esc_typed_ahead_and_an_arrow_wait_for_their_turn)
{
    Desk desk = start_work("\033");
    bool cancelled = cancels_within(0.1);
    type(&desk, "\033[A");
    cancelled |= cancels_within(0.1);
    watcher_stop(&watcher);
    Press first = next_press(true), second = next_press(true);
    leave(&desk);
    assert_false(cancelled);
    assert_int_equal(first, PRESS_ESCAPE);
    assert_int_equal(second, PRESS_UP);
}

RUN(CASE(esc_cancels_and_drops_the_keys_before_it), CASE(an_esc_typed_ahead_and_an_arrow_wait_for_their_turn))
