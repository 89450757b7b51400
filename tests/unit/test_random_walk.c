/* Seeded walks of keys and resizes. They find most under the sanitizers. */
#include "base/file.h"
#include "base/text.h"
#include "model/load/diff.h"

#include "tests/unit/support/session.h"

#include <unistd.h>

/* P would leave files behind. */
static void walk_randomly(Profile *profile, uint64_t seed, int steps)
{
    static const char *const answers[] = {"", "1", "0.1-0.5", "!lib", "(", "twin|word", "[unknown]", "日本", "50%/2"};
    Session *session = session_new(profile, 80, 24);
    while (steps--) {
        const Binding *binding = &session->config.bindings.items[random_below(&seed, session->config.bindings.count)];
        if (!random_below(&seed, 40)) {
            session->width = (int)random_below(&seed, 170);
            session->height = (int)random_below(&seed, 50);
        } else if (session->app->prompt.question && random_below(&seed, 2)) {
            session_type(session, answers[random_below(&seed, ARRAY_LENGTH(answers))]);
            app_press(session->app, random_below(&seed, 4) ? PRESS_ENTER : PRESS_ESCAPE);
        } else if (!session->app->result->paths.count && !random_below(&seed, 4)) {
            session_type(session, "Esc U");
        } else if (binding->action != ACTION_SAVE) {
            app_press(session->app, binding->press);
        }
        /* Keys that come fast are handled without drawing in between. */
        for (const char *at = random_below(&seed, 3) ? session_screen(session) : ""; *at;) {
            int32_t character = utf8_next(&at);
            assert_true(character == '\n' || !is_control(character));
        }
    }
    session_free(session);
}

TEST(a_random_walk_of_keys_and_sizes_runs_clean)
{
    walk_randomly(load_demo(), 1, 20000);
    walk_randomly(random_profile(2, 200), 2, 20000);
}

TEST(so_does_one_on_an_empty_profile)
{
    walk_randomly(random_profile(3, 0), 3, 20000);
}

TEST(so_does_one_on_a_diff)
{
    Profile *profile = random_profile(4, 200), *old = random_profile(5, 100);
    assert_true(profile_add_baseline(profile, old, NULL, &(Error){0}));
    profile_free(old);
    walk_randomly(profile, 4, 5000);
}

static uint64_t temper;

static bool gives_up_at_times(void)
{
    return !random_below(&temper, 6);
}

/* All but the bottom line, where messages go. */
static char *screen_above_message(Session *session)
{
    char *screen = xstrdup(session_screen(session));
    *strrchr(screen, '\n') = '\0';
    *strrchr(screen, '\n') = '\0';
    return screen;
}

static void assert_same_memory(const App *a, const App *b)
{
    assert_int_equal(a->undo.count, b->undo.count);
    assert_int_equal(a->history.count, b->history.count);
    for (size_t i = 0; i < a->undo.count; i++)
        assert_int_equal(a->undo.items[i].selection.frame, b->undo.items[i].selection.frame);
    for (size_t i = 0; i < a->history.count; i++)
        assert_ptr_equal(a->history.items[i].type, b->history.items[i].type);
}

TEST(a_press_that_is_given_up_changes_nothing)
{
    static const char *const keys[] = {"o", "I", "K",     "b",   "r",         "t", "d", "f", "U", "U", "u",
                                       "{", "}", "n",     "Tab", "Backspace", "1", "2", "3", "4", "5", "6",
                                       "j", "j", "Enter", "m",   "Right",     "4", "a", "q", "?"};
    Session *impatient = session_new(random_profile(6, 300), 140, 40),
            *patient = session_new(random_profile(6, 300), 140, 40);
    session_type(impatient, "/ twin Enter");
    session_type(patient, "/ twin Enter");
    impatient->app->user_gives_up = gives_up_at_times;
    uint64_t seed = temper = 6;
    size_t given_up = 0;
    for (int step = 0; step < 8000; step++) {
        const char *key = keys[random_below(&seed, ARRAY_LENGTH(keys))];
        session_type(impatient, key);
        if (strstr(session_screen(impatient), "interrupted; nothing has changed"))
            given_up++;
        else
            session_type(patient, key);
        AUTO_FREE char *shown = screen_above_message(impatient), *expected = screen_above_message(patient);
        assert_string_equal(shown, expected);
        assert_same_memory(impatient->app, patient->app);
    }
    assert_in_range(given_up, 500, 4000);
    session_free(impatient);
    session_free(patient);
}

static bool always_gives_up(void)
{
    return true;
}

TEST(saving_a_view_is_never_cut_short)
{
    char folder[] = "/tmp/cgbrowse-test-XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    Session *session = session_new(random_profile(7, 300), 80, 24);
    session_type(session, "4 P");
    session->app->user_gives_up = always_gives_up;
    session_type(session, "P");
    session_free(session);
    AUTO_BUFFER first = {0};
    AUTO_BUFFER second = {0};
    assert_true(file_read_whole("cgbrowse.0.txt", UINT32_MAX, &first) &&
                file_read_whole("cgbrowse.1.txt", UINT32_MAX, &second));
    assert_int_equal(unlink("cgbrowse.0.txt") | unlink("cgbrowse.1.txt") | rmdir(folder) | chdir("/"), 0);
    assert_string_equal(buffer_string(&second), buffer_string(&first));
}

RUN(CASE(saving_a_view_is_never_cut_short), CASE(a_press_that_is_given_up_changes_nothing),
    CASE(a_random_walk_of_keys_and_sizes_runs_clean), CASE(so_does_one_on_an_empty_profile),
    CASE(so_does_one_on_a_diff))
