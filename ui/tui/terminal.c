#include "ui/tui/terminal.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "ui/tui/key_decoder.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

extern NCURSES_CONST char *const strnames[]; /* term.h has it, but also a macro for every capability */
extern const char builtin_terminfo_xterm[], builtin_terminfo_vt100[];

enum { DECODER_POLL_NANOSECONDS = 10000000, HANDLER_STACK = 1 << 16 };

static const char paste_marks_on[] = "\033[?2004h", paste_marks_off[] = "\033[?2004l";

/* Static, because signal handlers need it. */
static struct {
    SCREEN *screen;
    FILE *keyboard;
    struct termios found_mode;
    char farewell[256]; /* what gives the screen back, ready for a handler to write */
    volatile sig_atomic_t is_ours, was_resized, wants_to_stop, is_lent, catches_interrupt, was_interrupted;
    sigset_t usual_signals;
    KeyDecoder decoder;
    attr_t attributes[STYLE_COUNT];
    short pairs[STYLE_COUNT];
} terminal;

static void give_back(void)
{
    if (!terminal.is_ours)
        return;
    terminal.is_ours = false;
    file_write_all(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell));
    tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.found_mode);
}

static void on_fatal_signal(int number)
{
    if (terminal.is_lent && (number == SIGINT || number == SIGQUIT))
        return;
    if (number == SIGINT && terminal.catches_interrupt) {
        terminal.catches_interrupt = false;
        terminal.was_interrupted = true;
        return;
    }
    int saved = errno;
    give_back();
    signal(number, SIG_DFL);
    raise(number);
    errno = saved;
}

static void on_mild_signal(int number)
{
    *(number == SIGTSTP ? &terminal.wants_to_stop : &terminal.was_resized) = true;
}

/* The mild ones are let in only while we wait, so that none is missed. */
static void catch_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGABRT, SIGILL, SIGFPE, SIGXCPU},
                     mild[] = {SIGWINCH, SIGTSTP, SIGCONT};
    static char stack[HANDLER_STACK];
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK}, NULL);
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < ARRAY_LENGTH(mild); i++) {
        sigaction(mild[i], &(struct sigaction){.sa_handler = on_mild_signal}, NULL);
        sigaddset(&held, mild[i]);
    }
    sigprocmask(SIG_BLOCK, &held, &terminal.usual_signals);
    on_out_of_memory(give_back);
}

static void prepare_farewell(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmcup"};
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(capabilities); i++) {
        const char *sequence = tigetstr(capabilities[i]);
        if (sequence) /* up to any delay that it asks for */
            vec_append(&text, sequence, strcspn(sequence, "$"));
    }
    snprintf(terminal.farewell, sizeof terminal.farewell, "%s%s\r\n", paste_marks_off, buffer_string(&text));
}

static void learn_key(const char *capability, Press press)
{
    const char *sequence = tigetstr(capability);
    if (sequence && (intptr_t)sequence != -1)
        key_decoder_learn(&terminal.decoder, sequence, press);
}

/* The keys that we have no name for are learnt too, so that their bytes are not taken for other keys. */
static void learn_keys(void)
{
    static const char *const named[] = {"kcuu1", "kcud1", "kcuf1", "kcub1", "khome", "kich1", "kdch1", "kend",
                                        "kpp",   "knp",   "kf1",   "kf2",   "kf3",   "kf4",   "kf5",   "kf6",
                                        "kf7",   "kf8",   "kf9",   "kf10",  "kf11",  "kf12"};
    _Static_assert(ARRAY_LENGTH(named) == PRESS_F12 + 1 - PRESS_UP, "they are in the order of the presses");
    for (size_t i = 0; i < ARRAY_LENGTH(named); i++)
        learn_key(named[i], PRESS_UP + (Press)i);
    learn_key("kent", PRESS_ENTER);
    for (const char *const *name = strnames; *name; name++)
        if (starts_with(*name, "kf") || text_equal(*name, "kcbt"))
            learn_key(*name, PRESS_NONE);
}

static void mark_pastes(bool is_on)
{
    file_write_all(STDOUT_FILENO, is_on ? paste_marks_on : paste_marks_off, strlen(paste_marks_on));
}

static void prepare_styles(const Config *config)
{
    const char *no_colour = getenv("NO_COLOR");
    bool is_coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const StyleColors *look = &config->looks[style];
        terminal.attributes[style] =
            (look->attributes & LOOK_BOLD ? A_BOLD : 0) | (look->attributes & LOOK_DIM ? A_DIM : 0) |
            (look->attributes & LOOK_UNDERLINE ? A_UNDERLINE : 0) | (look->attributes & LOOK_REVERSE ? A_REVERSE : 0);
        bool needs_pair = is_coloured && (look->foreground != DEFAULT_COLOUR || look->background != DEFAULT_COLOUR);
        short pair = (short)(style + 1);
        terminal.pairs[style] =
            (short)(needs_pair && init_pair(pair, look->foreground, look->background) == OK ? pair : 0);
    }
}

/* ncurses takes a whole description from $TERMINFO, which serves machines that have no database. */
static SCREEN *open_builtin(const char *name, const char *description)
{
    AUTO_FREE char *text = xstrdup(description), *before = getenv("TERMINFO") ? xstrdup(getenv("TERMINFO")) : NULL;
    setenv("TERMINFO", text_trim(text), true);
    SCREEN *screen = newterm(name, stdout, terminal.keyboard);
    if (before)
        setenv("TERMINFO", before, true);
    else
        unsetenv("TERMINFO");
    return screen;
}

static SCREEN *open_screen(Error *note)
{
    const char *type = getenv("TERM");
    SCREEN *screen = newterm(type, stdout, terminal.keyboard);
    if (screen || !type)
        return screen;
    bool is_rich =
        strstr(type, "xterm") || strstr(type, "color") || starts_with(type, "tmux") || starts_with(type, "screen");
    const char *stand_in = is_rich ? "xterm-256color" : "vt100";
    if (!text_equal(type, stand_in))
        error_set(note, "unknown terminal type '%s': assuming %s", type, stand_in);
    return open_builtin(stand_in, is_rich ? builtin_terminfo_xterm : builtin_terminfo_vt100);
}

static void adopt_size(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, true);
}

bool terminal_start(const Config *config, Error *note, Error *error)
{
    /* Standard input may have carried the recording. */
    int fd = isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open("/dev/tty", O_RDONLY | O_CLOEXEC);
    terminal.keyboard = fd < 0 ? NULL : fdopen(fd, "r");
    if (!terminal.keyboard)
        return fail(error, "cannot read keys from the terminal: %s; use --stdio", strerror(errno));
    tcgetattr(STDOUT_FILENO, &terminal.found_mode);
    catch_signals();
    terminal.screen = open_screen(note);
    if (!terminal.screen || !tigetstr("cup")) {
        terminal_stop();
        return fail(error, "this terminal cannot move its cursor; use --stdio");
    }
    prepare_farewell();
    terminal.is_ours = true;
    cbreak();
    noecho();
    nonl();
    typeahead(-1);
    idlok(stdscr, true);
    prepare_styles(config);
    learn_keys();
    mark_pastes(true);
    return true;
}

void terminal_stop(void)
{
    if (terminal.is_ours)
        mark_pastes(false);
    if (terminal.screen) {
        endwin();
        delscreen(terminal.screen);
    }
    terminal.is_ours = false;
    terminal.screen = NULL;
    fclose(terminal.keyboard);
    key_decoder_free(&terminal.decoder);
}

void terminal_size(int *width, int *height)
{
    getmaxyx(stdscr, *height, *width);
}

void terminal_show(const Canvas *canvas)
{
    const Cell *cell = canvas->cells;
    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++, cell++) {
            cchar_t drawn;
            if (*cell->text &&
                setcchar(&drawn, cell->text, terminal.attributes[cell->style], terminal.pairs[cell->style], NULL) == OK)
                mvadd_wch(y, x, &drawn);
        }
    }
    bool is_typing = canvas->cursor_x >= 0;
    leaveok(stdscr, !is_typing);
    if (is_typing)
        move(canvas->cursor_y, canvas->cursor_x);
    curs_set(is_typing);
    refresh();
}

static void step_aside(void)
{
    mark_pastes(false);
    endwin();
    terminal.is_ours = false;
}

static void come_back(void)
{
    terminal.is_ours = true;
    mark_pastes(true);
    refresh();
    terminal.was_resized = true;
}

static void let_signals_in(sigset_t *held)
{
    signal(SIGTSTP, SIG_DFL);
    sigprocmask(SIG_SETMASK, &terminal.usual_signals, held);
}

static void hold_signals(const sigset_t *held)
{
    sigprocmask(SIG_SETMASK, held, NULL);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = on_mild_signal}, NULL);
    terminal.wants_to_stop = false;
}

void terminal_suspend(void)
{
    sigset_t held;
    step_aside();
    let_signals_in(&held);
    raise(SIGTSTP);
    hold_signals(&held);
    come_back();
}

InputKind terminal_read(bool waits, Press *press)
{
    for (;;) {
        if (terminal.wants_to_stop)
            terminal_suspend();
        if (terminal.was_interrupted) {
            terminal.was_interrupted = false;
            return INPUT_INTERRUPTED;
        }
        if (terminal.was_resized) {
            terminal.was_resized = false;
            adopt_size();
            return INPUT_RESIZED;
        }
        *press = key_decode(&terminal.decoder, monotonic_seconds());
        if (*press != PRESS_NONE)
            return INPUT_PRESS;
        struct pollfd keyboard = {fileno(terminal.keyboard), POLLIN, 0};
        struct timespec patience = {0, waits ? DECODER_POLL_NANOSECONDS : 0};
        int ready = ppoll(&keyboard, 1, waits && !key_decoder_is_waiting(&terminal.decoder) ? NULL : &patience,
                          &terminal.usual_signals);
        if (!ready && !waits)
            return INPUT_NONE;
        char bytes[1024];
        ssize_t count = ready > 0 ? read(keyboard.fd, bytes, sizeof bytes) : 0;
        if (ready > 0 && count <= 0 && (!count || (errno != EINTR && errno != EAGAIN)))
            return INPUT_CLOSED;
        vec_append(&terminal.decoder.bytes, bytes, (size_t)MAX(count, 0));
    }
}

void terminal_await(int fd, double seconds)
{
    struct pollfd waits[] = {{fileno(terminal.keyboard), POLLIN, 0}, {fd, POLLIN, 0}};
    bool is_decoding = key_decoder_is_waiting(&terminal.decoder);
    struct timespec patience = is_decoding ? (struct timespec){0, DECODER_POLL_NANOSECONDS} : timespec_of(seconds);
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    if (!terminal.was_interrupted && !terminal.was_resized && !terminal.wants_to_stop)
        ppoll(waits, ARRAY_LENGTH(waits), is_decoding || seconds >= 0 ? &patience : NULL, &terminal.usual_signals);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void terminal_catch_interrupt(bool catches)
{
    terminal.catches_interrupt = catches;
}

const char *terminal_pasted_text(void)
{
    return buffer_string(&terminal.decoder.pasted);
}

void terminal_show_notice(const char *text)
{
    attr_set(terminal.attributes[STYLE_WARNING], terminal.pairs[STYLE_WARNING], NULL);
    mvaddnstr(LINES - 1, 0, text, COLS - 1);
    attr_set(A_NORMAL, 0, NULL);
    clrtoeol();
    refresh();
}

/* An Esc that was read before the work began is meant for what comes after it. */
bool terminal_await_escape(int done)
{
    enum { QUIET_MILLISECONDS = 20 };
    KeyDecoder *decoder = &terminal.decoder;
    struct pollfd waits[] = {{done, POLLIN, 0}, {fileno(terminal.keyboard), POLLIN, 0}};
    for (size_t first = decoder->bytes.count;;) {
        int ready = poll(waits, ARRAY_LENGTH(waits), QUIET_MILLISECONDS);
        if (ready > 0 && waits[0].revents)
            return false;
        char bytes[1024];
        ssize_t count = ready > 0 ? read(waits[1].fd, bytes, sizeof bytes) : 0;
        if (ready > 0 && !count)
            waits[1].fd = -1;
        vec_append(&decoder->bytes, bytes, (size_t)MAX(count, 0));
        if (key_decoder_take_escape(decoder, first, count <= 0, monotonic_seconds()))
            return true;
    }
}

void terminal_repaint(void)
{
    terminal.was_resized = true;
}

void terminal_copy(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    AUTO_BUFFER request = {0};
    buffer_add(&request, "\033]52;c;");
    for (size_t at = 0, length = strlen(text); at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < length ? (uint8_t)text[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            vec_push(&request, (char)(at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
    buffer_add(&request, "\a");
    file_write_all(STDOUT_FILENO, request.items, request.count);
}

static int spawn(char *const *arguments, pid_t *child)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    sigset_t ignored;
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &terminal.usual_signals);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, fileno(terminal.keyboard), STDIN_FILENO);
    int problem = posix_spawnp(child, arguments[0], &files, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

bool terminal_run(char *const *arguments, Error *error)
{
    step_aside();
    terminal.is_lent = true;
    pid_t child;
    sigset_t held;
    let_signals_in(&held); /* Ctrl-Z then stops us along with the program */
    int problem = spawn(arguments, &child);
    while (!problem && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    hold_signals(&held);
    terminal.is_lent = false;
    come_back();
    return !problem || fail(error, "cannot start %s: %s", arguments[0], strerror(problem));
}
