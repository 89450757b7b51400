/* Seeded walks of keys and resizes. They find most under the sanitizers. */
#include "base/file.h"
#include "base/text.h"
#include "model/load/sum/diff.h"
#include "ui/tui/views/time_axis.h"

#include "tests/unit/support/session.h"

#include <stdio.h>
#include <unistd.h>

static char folder[] = "/tmp/cgbrowse-test-XXXXXX";

static void enter_empty_folder(void)
{
    memcpy(strchr(folder, '-'), "-test-XXXXXX", sizeof "-test-XXXXXX");
    assert_int_equal(chdir(mkdtemp(folder)), 0);
}

static void leave_folder(void)
{
    assert_int_equal(chdir("/") | rmdir(folder), 0);
}

static void walk_randomly(Session *session, uint64_t seed, int steps)
{
    static const char *const answers[] = {
        "",     "1",     "0.1-0.5",   "!lib",         "(",        "twin|word", "[unknown]",
        "日本", "50%/2", "hide twin", "split-by cpu", "--root=f", "no-inline", "ratio faults/cycles"};
    enter_empty_folder();
    while (steps--) {
        const Binding *binding = &session->config.bindings.items[random_below(&seed, session->config.bindings.count)];
        if (!random_below(&seed, 40)) {
            session->width = (int)random_below(&seed, 170);
            session->height = (int)random_below(&seed, 50);
        } else if (session->browser->prompt.question && random_below(&seed, 2)) {
            session_type(session, answers[random_below(&seed, ARRAY_LENGTH(answers))]);
            browser_press(session->browser, random_below(&seed, 4) ? PRESS_ENTER : PRESS_ESCAPE);
        } else if (!session->app->result->paths.count && !random_below(&seed, 4)) {
            session_type(session, "Esc U");
        } else if (binding->action != ACTION_SAVE_ARCHIVE || !random_below(&seed, 50)) { /* which is slow */
            browser_press(session->browser, binding->press);
        }
        if (starts_with(buffer_string(&session->app->message), "saved as")) {
            unlink("cgbrowse.0.txt");
            unlink("cgbrowse.0.cgb");
        }
        /* Keys that come fast are handled without drawing in between. */
        for (const char *at = random_below(&seed, 3) ? session_screen(session) : ""; *at;) {
            int32_t character = utf8_next(&at);
            assert_true(character == '\n' || !is_control(character));
        }
    }
    session_free(session);
    leave_folder();
}

TEST(a_random_walk_of_keys_and_sizes_runs_clean)
{
    walk_randomly(session_of(DEMO, 80, 24), 1, 20000);
    walk_randomly(session_new(random_profile(2, 200), 80, 24), 2, 20000);
}

TEST(so_does_one_that_stays_in_the_views_of_time)
{
    static const char *const keys[] = {"4",    "8",   "9",    "8",     "9", ")", ")",        "(",     "C",
                                       "m",    "m",   "Left", "Right", "<", ">", "Up",       "Down",  "U",
                                       "u",    "G",   "g",    "n",     "N", ".", ",",        "Enter", "PgDn",
                                       "PgUp", "Tab", "t",    "Esc",   "^", "[", "Backspace"};
    const Profile *profiles[] = {load_fixture(DEMO, NULL), random_profile(9, 200),
                                 profile_compare(random_profile(5, 100), random_profile(4, 200), NULL,
                                                 &(SearchOptions){.symfs = NULL}, &(Error){""})};
    uint64_t seed = 9;
    for (size_t i = 0; i < ARRAY_LENGTH(profiles); i++) {
        Session *session = session_new(profiles[i], 80, 24);
        session_type(session, "/ r Enter");
        for (int step = 0; step < 1500; step++) {
            session->width = step % 50 ? session->width : (int)random_below(&seed, 130);
            session->height = step % 50 ? session->height : (int)random_below(&seed, 40);
            session_type(session, keys[random_below(&seed, ARRAY_LENGTH(keys))]);
            const TimeAxis *axis = session->app->view->time_axis;
            assert_true(!axis || !axis->slices.count || (range_length(axis->shown) && axis->slices.step));
        }
        session_free(session);
    }
}

TEST(so_does_one_on_an_empty_profile)
{
    walk_randomly(session_new(random_profile(3, 0), 80, 24), 3, 20000);
}

TEST(so_does_one_with_rows_that_the_first_event_lacks)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, ": events Space dummy,cpu-clock Enter");
    walk_randomly(session, 5, 3000);
}

TEST(so_does_one_on_inputs_that_lack_parts)
{
    static const char *const inputs[] = {"speedscope/evented",        "speedscope/our-export",
                                         "speedscope/sampled",        "cpuprofile/nodes",
                                         "perf-script/without-times", "folded/every-form-of-frame"};
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++) {
        AUTO_FREE char *path = path_join("tests/fuzz/inputs/readers", inputs[i]);
        walk_randomly(session_of(path, 80, 24), 6 + i, 1500);
    }
}

TEST(so_does_one_on_a_diff)
{
    const Profile *both =
        profile_compare(random_profile(5, 100), random_profile(4, 200), NULL, &(SearchOptions){0}, &(Error){0});
    walk_randomly(session_new(both, 80, 24), 4, 5000);
}

static uint64_t looks, looks_allowed;

static bool patience_is_over(void)
{
    return ++looks > looks_allowed;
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

/* Cancels at a random one of the looks that the work takes at its token. Returns whether it got that far. */
static bool press_impatiently(Session *session, Press press, uint64_t *seed)
{
    looks = 0;
    looks_allowed = random_below(seed, 1U << random_below(seed, 17));
    session->progress.cancel.probe = patience_is_over;
    browser_press(session->browser, press);
    bool was_cancelled = looks > looks_allowed;
    assert_int_equal(starts_with(buffer_string(&session->app->message), "cancelled; nothing has"), was_cancelled);
    looks = 0;
    session_screen(session);
    session->progress.cancel.probe = NULL;
    cancel_reset(&session->progress.cancel);
    return was_cancelled;
}

static void compare_with_patient_user(size_t samples, uint64_t seed, int steps)
{
    static const char *const keys[] = {"o", "I",    "K",        "b",   "r",         "t", "d", "f", "U", "U", "u",
                                       "{", "}",    "n",        "Tab", "Backspace", "1", "2", "3", "4", "5", "6",
                                       "j", "j",    "Enter",    "m",   "Right",     "4", "a", "q", "?", "E", "C",
                                       "x", "s",    "J",        "H",   "z",         "R", "B", "c", "*", "G", "i",
                                       "N", "Left", "PageDown", ".",   "8",         "9", ")", "(", ">", "^"};
    Session *impatient = session_new(random_profile(seed, samples), 140, 40),
            *patient = session_new(random_profile(seed, samples), 140, 40);
    session_type(impatient, "/ twin Enter");
    session_type(patient, "/ twin Enter");
    int cancelled = 0, in_mid_loop = 0;
    for (int step = 0; step < steps; step++) {
        const char *key = keys[random_below(&seed, ARRAY_LENGTH(keys))];
        if (press_impatiently(impatient, press_by_name(key), &seed)) {
            cancelled++;
            in_mid_loop += looks_allowed > 50;
            /* Like a prompt, the help has closed before the work on its row begins. */
            if (patient->app->view->type->key == ACTION_HELP && impatient->app->view->type->key != ACTION_HELP)
                session_type(patient, "q");
        } else {
            session_type(patient, key);
        }
        AUTO_FREE char *shown = screen_above_message(impatient), *expected = screen_above_message(patient);
        if (!text_equal(shown, expected)) {
            fprintf(stderr, "%s\ninstead of\n%s\n", shown, expected);
            fail_msg("after %s at step %d, the screens above differ", key, step);
        }
        assert_same_memory(impatient->app, patient->app);
    }
    assert_in_range(cancelled, steps / 10, steps * 3 / 4);
    assert_true(in_mid_loop > steps / 40);
    session_free(impatient);
    session_free(patient);
}

TEST(a_press_that_is_cancelled_anywhere_in_its_work_changes_nothing)
{
    compare_with_patient_user(300, 6, 8000);
    compare_with_patient_user(8000, 8, 600);
}

TEST(a_view_is_saved_whole_or_not_at_all)
{
    enter_empty_folder();
    Session *session = session_new(random_profile(7, 300), 80, 24);
    session_type(session, "E P");
    AUTO_BUFFER whole = {0};
    assert_true(file_read_whole("cgbrowse.0.txt", UINT32_MAX, &whole) && unlink("cgbrowse.0.txt") == 0);
    int cancelled = 0;
    for (uint64_t seed = 7, round = 0; round < 60; round++) {
        bool was_cancelled = press_impatiently(session, 'P', &seed);
        AUTO_BUFFER saved = {0};
        assert_int_equal(file_read_whole("cgbrowse.0.txt", UINT32_MAX, &saved), !was_cancelled);
        assert_string_equal(buffer_string(&saved), was_cancelled ? "" : buffer_string(&whole));
        cancelled += was_cancelled;
        unlink("cgbrowse.0.txt");
    }
    assert_in_range(cancelled, 5, 55);
    session_free(session);
    leave_folder();
}

TEST(a_view_with_nothing_in_it_can_be_saved)
{
    enter_empty_folder();
    for (const char *view = "12345689aA"; *view; view++) {
        Session *session = session_of(DEMO, 80, 24);
        browser_press(session->browser, *view);
        session_type(session, "& zzz Enter P");
        assert_screen_has(session, "saved as cgbrowse.0.txt");
        assert_int_equal(unlink("cgbrowse.0.txt"), 0);
        session_free(session);
    }
    leave_folder();
}

RUN(CASE(a_view_is_saved_whole_or_not_at_all), CASE(a_view_with_nothing_in_it_can_be_saved),
    CASE(a_press_that_is_cancelled_anywhere_in_its_work_changes_nothing),
    CASE(a_random_walk_of_keys_and_sizes_runs_clean), CASE(so_does_one_that_stays_in_the_views_of_time),
    CASE(so_does_one_on_an_empty_profile), CASE(so_does_one_with_rows_that_the_first_event_lacks),
    CASE(so_does_one_on_inputs_that_lack_parts), CASE(so_does_one_on_a_diff))
