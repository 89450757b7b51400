/* The browser while a stream moves on below it. */
#include "base/file.h"
#include "base/text.h"
#include "model/profile/builder.h"
#include "model/query/answer.h"
#include "model/query/carry_over.h"
#include "model/query/waits/waiters.h"

#include "tests/unit/support/session.h"
#include "tests/unit/support/streaming.h"

#include <stdio.h>

typedef struct {
    Buffer bytes;
    size_t fed;
    uint64_t seed;
    Streamer *streamer;
    Snapshot *shown;
    Session *session;
} Scene;

static void refresh(Scene *scene)
{
    Snapshot *snapshot = feeder_snapshot(scene->streamer->feeder);
    App *app = scene->session->app;
    const bool keeps_numbers = scene->shown && scene->shown->generation == snapshot->generation;
    if (!app_refresh(app, snapshot->profile, &snapshot->binaries, keeps_numbers)) {
        assert_true(starts_with(buffer_string(&app->message), "not refreshed: --vs-rest"));
        session_type(scene->session, "Esc U");
        assert_true(app_refresh(app, snapshot->profile, &snapshot->binaries, keeps_numbers));
    }
    snapshot_free(scene->shown);
    scene->shown = snapshot;
}

static void feed(Scene *scene, unsigned percent)
{
    size_t end = MIN(scene->fed + scene->bytes.count * percent / 100, scene->bytes.count);
    if (random_below(&scene->seed, 3))
        streamer_add(scene->streamer, scene->bytes.items + scene->fed, end - scene->fed, 0);
    else
        streamer_add_sweeping(scene->streamer, &scene->bytes, scene->fed, end);
    streamer_look_up(scene->streamer);
    scene->fed = end;
}

static Scene scene_new(double window, unsigned percent)
{
    Scene scene = {pipe_form_of(PROJECT_ROOT "/" DEMO), .seed = 1,
                   .streamer = streamer_new(fixture_search(DEMO), window), .session = session_of(DEMO, 80, 24)};
    feed(&scene, percent);
    refresh(&scene);
    return scene;
}

static void scene_free(Scene *scene)
{
    session_free(scene->session);
    snapshot_free(scene->shown);
    streamer_free(scene->streamer);
    vec_free(&scene->bytes);
}

static void press_any_key(Session *session, uint64_t *seed)
{
    const Binding *binding = &session->config.bindings.items[random_below(seed, session->config.bindings.count)];
    if (session->browser->prompt.question && random_below(seed, 2))
        session_type(session, "Esc");
    else if (!session->app->result->paths.count || !random_below(seed, 60))
        session_type(session, "Esc U");
    else if (!random_below(seed, 3))
        session_type(session, random_below(seed, 3) ? "Down" : "Enter");
    else if (binding->action != ACTION_SAVE && binding->action != ACTION_SAVE_ARCHIVE)
        browser_press(session->browser, binding->press);
}

static void assert_refresh_changes_nothing(Scene *scene, bool compacts)
{
    AUTO_FREE char *before = xstrdup(session_screen(scene->session));
    if (compacts)
        feeder_compact(scene->streamer->feeder);
    refresh(scene);
    if (!text_equal(before, session_screen(scene->session)))
        printf("%s\nturned into\n%s\n", before, session_screen(scene->session));
    assert_true(text_equal(before, session_screen(scene->session)));
}

TEST(a_refresh_that_brings_nothing_new_changes_nothing_on_the_screen)
{
    static const char *const keys[] = {
        "Down", "Down", "Down", "Up", "Enter", "Enter", "Right", "Left", "PgDn", "e",         "x", "w", "1", "1", "2",
        "3",    "4",    "5",    "6",  "a",     "A",     "i",     "?",    "o",    "I",         "J", "H", "z", "b", "*",
        "B",    "r",    "s",    "d",  "t",     "f",     "u",     "U",    "U",    "Backspace", ".", "8", "9", ")", "("};
    Scene scene = scene_new(0, 40);
    uint64_t seed = 1;
    for (int step = 0; step < 600; step++) {
        session_type(scene.session, keys[random_below(&seed, ARRAY_LENGTH(keys))]);
        assert_refresh_changes_nothing(&scene, !random_below(&scene.seed, 3));
    }
    scene_free(&scene);
}

TEST(of_several_rows_of_one_function_the_cursor_keeps_its_own)
{
    static const char *const ways[] = {
        "3 o Right Right", /* a box of the flame graph, from the leaves */
        "3 o : group-by=file Enter Right",
        "/ write_clause Enter 2 Home", /* a caller that is a callee too */
        "B End Up Up I",
        ": event=woken-by Enter B o / preempted Enter Enter", /* a split's root and a waker of one name */
        "B : group-by=dso Enter e End I",
        "/ write_phrase Enter 6 : group-by=dso Enter", /* a frame that is folded away once led to another sample's stack
                                                        */
    };
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        Scene scene = scene_new(0, 40);
        session_type(scene.session, ways[i]);
        for (int step = 0; step < 6; step++) {
            assert_refresh_changes_nothing(&scene, false);
            assert_refresh_changes_nothing(&scene, true);
            session_type(scene.session, "Down");
        }
        scene_free(&scene);
    }
}

TEST(every_key_works_while_the_window_moves_on_and_runs_empty)
{
    for (uint64_t seed = 1, round = 0; round < 3; round++) {
        Scene scene = scene_new(0.1, 10);
        for (int step = 0; step < 110; step++) {
            for (int keys = 0; keys < 5; keys++)
                press_any_key(scene.session, &seed);
            feed(&scene, 1);
            streamer_add(scene.streamer, NULL, 0, scene.fed == scene.bytes.count ? 0.02 : 0);
            refresh(&scene);
            session_screen(scene.session);
        }
        assert_int_equal(scene.shown->profile->sample_count, 0);
        scene_free(&scene);
    }
}

/* The rows differ in their numbers and their order, so only the cursor's function is compared. */
static char *selected_name(const Scene *scene)
{
    const View *view = scene->session->app->view;
    return xstrdup(frame_function(view->profile, view->selection.frame)->name);
}

TEST(the_selection_stays_on_its_function_in_every_view_and_on_the_way_back)
{
    static const char *const ways[] = {"Down Enter Down Down", "o Enter Down Down Down", "Down 2 Down", "3 Down Down",
                                       "I Down Down",          "B Down Enter Down"};
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        Scene scene = scene_new(0, 40);
        session_type(scene.session, ways[i]);
        AUTO_FREE char *before = selected_name(&scene);
        feed(&scene, 30);
        if (i % 2)
            feeder_compact(scene.streamer->feeder);
        refresh(&scene);
        AUTO_FREE char *after = selected_name(&scene);
        session_type(scene.session, "5 1 Down");
        feed(&scene, 30);
        refresh(&scene);
        session_type(scene.session, "Backspace Backspace");
        AUTO_FREE char *back = selected_name(&scene);
        assert_string_equal(after, before);
        assert_string_equal(back, before);
        scene_free(&scene);
    }
}

TEST(the_selection_stays_when_its_debug_information_comes_late)
{
    static const char *const ways[] = {"Down", "o Enter Down Down Down", "Down 2 Down", "3 Down Down"};
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        Scene scene = scene_new(0, 10);
        streamer_add(scene.streamer, scene.bytes.items + scene.fed, scene.bytes.count - scene.fed, 0);
        refresh(&scene);
        session_type(scene.session, ways[i]);
        AUTO_FREE char *before = selected_name(&scene);
        const uint32_t generation = scene.shown->generation;
        const size_t frames = scene.shown->profile->frames.count;
        streamer_look_up(scene.streamer);
        refresh(&scene);
        AUTO_FREE char *after = selected_name(&scene);
        assert_int_equal(scene.shown->generation, generation);
        assert_true(scene.shown->profile->frames.count > frames);
        assert_string_equal(after, before);
        scene_free(&scene);
    }
}

/* The row without its first column, whose seconds count from the window's start. */
static char *selected_sample(Scene *scene)
{
    const char *row = strstr(session_screen(scene->session), "\n>") + strlen("\n>  0.000000");
    return xprintf("%.*s", (int)strcspn(row, "\n"), row);
}

TEST(the_cursor_stays_on_its_sample_or_wait_while_the_window_moves)
{
    static const char *const events[] = {"cpu-clock", "off-cpu", "wall-time", "woken-by"};
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
        Scene scene = scene_new(0.2, 60);
        AUTO_FREE char *keys = xprintf(": event=%s Enter 6 End PgUp", events[i]);
        session_type(scene.session, keys);
        const uint64_t start = scene.shown->profile->start_time;
        for (int step = 0; step < 4; step++) {
            AUTO_FREE char *before = selected_sample(&scene);
            feed(&scene, 4);
            refresh(&scene);
            AUTO_FREE char *after = selected_sample(&scene);
            assert_string_equal(after, before);
            session_type(scene.session, "Up");
        }
        assert_true(scene.shown->profile->start_time > start);
        scene_free(&scene);
    }
}

static char *chosen_waiters(const Scene *scene)
{
    App *app = scene->session->app;
    Error note = {""}, error;
    AUTO_FREE bool *passes = waiters_passing(app->analysis, app_query(app), 0, NULL, &note, &error);
    assert_string_equal(note.text, "");
    WordVec waiters = {0};
    for (size_t i = 0; i < analysis_waiters(app->analysis)->all.count; i++)
        if (passes[i])
            vec_push(&waiters, i);
    assert_in_range(waiters.count, 1, analysis_waiters(app->analysis)->all.count - 1);
    AUTO_BUFFER text = {0};
    waiters_spell(app->analysis, &waiters, SPELL_STACKS, &text);
    return xstrdup(buffer_string(&text));
}

TEST(the_wakers_stay_those_of_the_chosen_waits)
{
    static const char fixture[] = "tests/fixtures/waits/x86_64/traced.data.xz";
    AUTO_FREE char *path = path_join(PROJECT_ROOT, fixture);
    Scene scene = {pipe_form_of(path), .streamer = streamer_new(fixture_search(fixture), 0),
                   .session = session_of(fixture, 80, 24)};
    feed(&scene, 101);
    streamer_add(scene.streamer, NULL, 0, 1);
    refresh(&scene);
    scene.session->app->stream_status = "live";
    session_type(scene.session, ": event=off-cpu Enter Home W");
    AUTO_FREE char *chosen = chosen_waiters(&scene);
    for (int step = 0; step < 4; step++) {
        streamer_add(scene.streamer, NULL, 0, 0.01);
        if (step % 2)
            feeder_compact(scene.streamer->feeder);
        refresh(&scene);
        AUTO_FREE char *kept = chosen_waiters(&scene);
        assert_string_equal(kept, chosen);
    }
    scene_free(&scene);
}

TEST(the_source_stays_in_sight_while_its_program_is_out_of_the_window)
{
    Scene scene = scene_new(0.1, 100);
    session_type(scene.session, ": event=cpu-clock Enter a");
    const View *view = scene.session->app->view;
    const size_t cursor = view->list.cursor, rows = view->list.count;
    assert_in_range(cursor, 1, rows);
    for (int step = 0; step < 3; step++) {
        streamer_add(scene.streamer, NULL, 0, 1);
        feeder_compact(scene.streamer->feeder);
        refresh(&scene);
    }
    assert_int_equal(scene.shown->profile->dsos.count, 0);
    assert_int_equal(scene.session->app->view->list.count, rows);
    assert_true(app_refresh(scene.session->app, scene.session->profile, &scene.session->binaries, false));
    assert_int_equal(scene.session->app->view->list.cursor, cursor);
    assert_true(scene.session->app->view->pointed.frame != NONE);
    scene_free(&scene);
}

TEST(the_way_from_the_wakers_to_the_waits_stays_when_the_window_has_run_empty)
{
    Scene scene = scene_new(0.1, 100);
    session_type(scene.session, ": event=woken-by Enter");
    for (int step = 0; step < 3; step++)
        streamer_add(scene.streamer, NULL, 0, 1);
    refresh(&scene);
    assert_int_equal(scene.shown->profile->sample_count, 0);
    session_type(scene.session, "W");
    assert_screen_has(scene.session, "wall-time");
    scene_free(&scene);
}

TEST(a_filter_its_undo_and_a_half_typed_answer_outlast_a_refresh)
{
    Scene scene = scene_new(0, 40);
    session_type(scene.session, "M 3 Enter D lib");
    feed(&scene, 30);
    refresh(&scene);
    assert_screen_has(scene.session, "max-stack 3");
    session_type(scene.session, "c Enter");
    assert_string_equal(app_query(scene.session->app)->dso, "libc");
    session_type(scene.session, "u u");
    assert_screen_lacks(scene.session, "max-stack");
    scene_free(&scene);
}

TEST(a_name_that_has_left_the_window_does_not_turn_into_a_pattern)
{
    Scene scene = scene_new(0.2, 15);
    session_type(scene.session, ": event=wall-time Enter / new.thread Enter X");
    assert_screen_has(scene.session, "drop [new thread]");
    feed(&scene, 80);
    refresh(&scene);
    feeder_compact(scene.streamer->feeder);
    refresh(&scene);
    const Result *result = scene.session->app->result;
    assert_true(result->all->weight > 0);
    assert_int_equal(result->passed->weight, result->all->weight);
    scene_free(&scene);
}

TEST(a_filter_keeps_its_function_or_dso_when_the_other_names_change)
{
    Session *session = session_new(random_profile(1, 300), 80, 24);
    App *app = session->app;
    Profile *draft = builder_reopen(random_profile(1, 300));
    for (uint32_t i = 0; i < draft->functions.count; i++)
        if (text_equal(draft->functions.items[i].name, "twin") && draft->functions.items[i].dso != 3)
            builder_rename_function(draft, i, "other", true);
    draft->dsos.items[2].path = draft->dsos.items[2].name = "another program";
    const Profile *later = builder_finish(draft);
    session_type(session, ": dso=program Enter U");
    Query query = *app_query(app);
    query.focus = (PatternList){{"twin (libc++.so.1)"}, 1};
    assert_true(app_set_query(app, &query));
    const uint64_t weight = app->result->passed->weight;
    assert_true(weight > 0 && app_refresh(app, later, &session->binaries, false));
    assert_int_equal(app->result->passed->weight, weight);
    session_type(session, "u u");
    assert_string_equal(app_query(app)->dso, "program");
    assert_int_equal(app->result->passed->weight, 0);
    session_free(session);
    profile_free(later);
}

static void assert_same_costs(const Result *carried, const Result *fresh)
{
    assert_int_equal(carried->all->weight, fresh->all->weight);
    assert_int_equal(carried->paths.count, fresh->paths.count);
    foreach_path (path, fresh) {
        assert_int_equal(path_weight(carried, path), path_weight(fresh, path));
        assert_int_equal(path_cost(carried, path).count, path_cost(fresh, path).count);
    }
}

TEST(costs_that_are_carried_over_are_those_of_the_window)
{
    for (int round = 0; round < 4; round++) {
        Scene scene = scene_new(round % 2 ? 0.3 : 0, 20);
        const Query query = {.weight = round / 2 ? WEIGHT_SAMPLES : WEIGHT_PERIOD};
        const SearchOptions search = {0};
        Analysis *earlier = NULL;
        int carried_count = 0;
        for (int step = 0; step < 40; step++) {
            const size_t end = MIN(scene.fed + scene.bytes.count / 50, scene.bytes.count);
            streamer_add(scene.streamer, scene.bytes.items + scene.fed, end - scene.fed, 0);
            scene.fed = end;
            Snapshot *snapshot = feeder_snapshot(scene.streamer->feeder);
            Analysis *later = analysis_new(snapshot->profile, &search, 1),
                     *alone = analysis_new(snapshot->profile, &search, 1);
            if (earlier)
                carry_costs_over(later, earlier);
            carried_count += later->stack_costs.rows != NULL;
            const Result *carried = result_new(later, &query, &(Error){0}),
                         *fresh = result_new(alone, &query, &(Error){0});
            assert_same_costs(carried, fresh);
            result_free(carried);
            result_free(fresh);
            analysis_free(alone);
            analysis_free(earlier);
            earlier = later;
            assert_true(app_refresh(scene.session->app, snapshot->profile, &snapshot->binaries, false));
            snapshot_free(scene.shown);
            scene.shown = snapshot;
        }
        assert_in_range(carried_count, 20, 39);
        analysis_free(earlier);
        scene_free(&scene);
    }
}

TEST(waits_are_shown_once_they_come_even_after_a_key)
{
    Scene scene = {pipe_form_of(PROJECT_ROOT "/" DEMO), .seed = 1, .streamer = streamer_new(fixture_search(DEMO), 0),
                   .session = session_of_cpu_time(80, 24)};
    scene.session->options.record.waits = true;
    session_type(scene.session, "j");
    feed(&scene, 50);
    refresh(&scene);
    assert_screen_has(scene.session, "wall-time  ");
    scene_free(&scene);
}

RUN(CASE(waits_are_shown_once_they_come_even_after_a_key), CASE(costs_that_are_carried_over_are_those_of_the_window),
    CASE(a_refresh_that_brings_nothing_new_changes_nothing_on_the_screen),
    CASE(of_several_rows_of_one_function_the_cursor_keeps_its_own),
    CASE(every_key_works_while_the_window_moves_on_and_runs_empty),
    CASE(the_selection_stays_on_its_function_in_every_view_and_on_the_way_back),
    CASE(the_selection_stays_when_its_debug_information_comes_late), CASE(the_wakers_stay_those_of_the_chosen_waits),
    CASE(the_cursor_stays_on_its_sample_or_wait_while_the_window_moves),
    CASE(the_way_from_the_wakers_to_the_waits_stays_when_the_window_has_run_empty),
    CASE(a_name_that_has_left_the_window_does_not_turn_into_a_pattern),
    CASE(a_filter_keeps_its_function_or_dso_when_the_other_names_change),
    CASE(the_source_stays_in_sight_while_its_program_is_out_of_the_window),
    CASE(a_filter_its_undo_and_a_half_typed_answer_outlast_a_refresh))
