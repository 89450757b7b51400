/* Finding things: the palette, the help, the menus and the key hints. */
#include "base/text.h"
#include "model/profile/builder.h"
#include "ui/tui/views/help.h"

#include "tests/unit/support/session.h"

#define TRACED "tests/fixtures/waits/x86_64/traced.data.xz"

static void ask(Session *session, const char *words)
{
    session_type(session, session->browser->prompt.question ? "Ctrl-U" : ":");
    for (const char *at = words; *at; at++)
        browser_press(session->browser, (unsigned char)*at);
    session_screen(session);
}

static const Offer *chosen(Session *session)
{
    const Offer *offer = palette_chosen(&session->browser->prompt.palette);
    assert_non_null(offer);
    return offer;
}

static const char *event_of(const Session *session)
{
    return result_event(session->app->result)->name;
}

TEST(every_action_comes_first_for_its_name_and_is_in_the_help)
{
    Session *session = session_of(DEMO, 80, 24);
    bool is_in_help[ACTION_COUNT] = {false};
    session_type(session, "?");
    for (size_t row = 0; row < session->app->view->list.count; row++) {
        const Offer *offer = help_chosen(session->app->view);
        is_in_help[offer && offer->kind == OFFER_ACTION ? offer->action : ACTION_NONE] = true;
        session_type(session, "Down");
    }
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        const ActionInfo *info = action_info(action);
        assert_true(is_in_help[action]);
        if (action == ACTION_OPTION || action == ACTION_CANCEL)
            continue;
        ask(session, info->name);
        assert_string_equal(chosen(session)->line, info->name);
        assert_screen_has(session, chosen(session)->help);
    }
    session_free(session);
}

TEST(the_words_of_users_lead_to_their_answers)
{
    static const char *const answers[][2] = {{"slow", "event wall-time"},  {"Why is it slow?", "event wall-time"},
                                             {"hangs", "event wall-time"}, {"lock", "event wall-time"},
                                             {"leak", "event leaked"},     {"memory", "event leaked"},
                                             {"compare", "vs-rest"},       {"p99", "view-spans"},
                                             {"chart", "view-chart"},      {"periodic", "view-heatmap"},
                                             {"ticket", "save"},           {"9", "view-heatmap"}};
    Session *session = session_of(DEMO, 80, 24);
    for (size_t i = 0; i < ARRAY_LENGTH(answers); i++) {
        ask(session, answers[i][0]);
        for (int row = 0; row < 2 && !text_equal(chosen(session)->line, answers[i][1]); row++)
            session_type(session, "Down");
        assert_string_equal(chosen(session)->line, answers[i][1]);
    }
    ask(session, "slow");
    session_type(session, "Enter");
    assert_string_equal(event_of(session), "wall-time");
    session_free(session);
}

TEST(what_cannot_be_used_comes_last_and_says_what_to_record)
{
    Session *session = session_of_cpu_time(80, 24);
    ask(session, "slow");
    assert_null(chosen(session)->obstacle);
    assert_screen_has(session, "record --waits");
    ask(session, "leak");
    session_type(session, "Enter");
    assert_screen_has(session, "heaptrack");
    assert_int_equal(session->app->undo.count, 0);
    session_free(session);
}

TEST(an_option_is_set_as_it_is_typed_though_longer_values_are_offered)
{
    Session *session = session_of(DEMO, 80, 24);
    ask(session, "comm rank");
    assert_screen_has(session, "comm ranker");
    session_type(session, "Enter");
    assert_string_equal(app_query(session->app)->comm, "rank");
    session_free(session);
}

TEST(enter_in_the_help_runs_the_row_in_the_view_behind_it)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "3 ? / mine Enter Enter");
    assert_int_equal(session->app->view->type->key, ACTION_VIEW_FLAME);
    assert_true(app_query(session->app)->my_code);
    session_type(session, "? / memory Enter Enter");
    assert_screen_has(session, "heaptrack");
    session_free(session);
}

TEST(the_key_of_a_choice_shows_the_others_and_the_palette_takes_any)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "b");
    assert_screen_has(session, " function [line] address  file  dso");
    session_type(session, ": Down Down Down Enter");
    assert_int_equal(app_query(session->app)->group_by, GROUP_FILE);
    session_free(session);
}

TEST(the_hints_offer_to_hide_the_kernel_where_it_fills_the_first_rows)
{
    Session *session = session_of(DEMO, 80, 24);
    assert_screen_lacks(session, "hide kernel");
    session_free(session);
    session = session_of(TRACED, 80, 24);
    ask(session, "event sched:sched_switch");
    session_type(session, "Enter");
    assert_screen_has(session, "K hide kernel");
    session_type(session, "K");
    assert_screen_lacks(session, "hide kernel");
    session_free(session);
}

TEST(the_headings_stay_above_a_deep_row_and_a_line_says_where_it_is)
{
    Session *session = session_of(DEMO, 80, 14);
    session_type(session, "o");
    assert_screen_has(session, "Function, then what it calls");
    assert_screen_has(session, "level 9: thread_entry > ");
    session_free(session);
}

TEST(the_samples_can_be_sorted_by_their_weight)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, "Tab Tab 6 s");
    assert_screen_has(session, "longest first");
    assert_screen_has(session, "\n>  0.908520   1    307 ms waits 29984            blocked   system_call\n"
                               "   0.387635   1    304 ms waits 29984            blocked   system_call\n"
                               "   1.431661   1    300 ms waits 29984            blocked   system_call\n"
                               "   0.000029   1    172 ms waits 29984            blocked   system_call\n");
    session_type(session, "s");
    assert_screen_lacks(session, "longest first");
    assert_true(session->app->view->list.cursor > 0);
    assert_int_equal(session->app->undo.count, 2);
    session_free(session);
}

static void reopen_as_recording_waits(Session *session)
{
    browser_free(session->browser);
    session->options.record.waits = true;
    session->browser =
        browser_new(session->profile, &session->binaries, &session->options, &session->config, NULL, &(Error){0});
    session->app = &session->browser->app;
}

TEST(wall_time_stays_on_the_screen_when_a_hung_process_comes_to_run)
{
    Profile *draft = builder_reopen(load_fixture(DEMO, NULL));
    AUTO_FREE bool *is_kept = xcalloc(draft->events.count, sizeof *is_kept);
    for (size_t i = 0; i < draft->events.count; i++)
        is_kept[i] = draft->events.items[i].derivation != RECORDED;
    builder_keep_events(draft, is_kept);
    Session *session = session_new(builder_finish(draft), 80, 24);
    reopen_as_recording_waits(session);
    assert_string_equal(event_of(session), "wall-time");
    const Profile *later = load_fixture(DEMO, NULL);
    assert_true(app_refresh(session->app, later, &session->binaries, false));
    assert_string_equal(event_of(session), "wall-time");
    session_free(session);
    profile_free(later);
}

TEST(the_wall_time_of_a_server_offers_its_slow_requests)
{
    Session *session = session_of(DEMO, 80, 24);
    session->options.record.pids = "1";
    assert_screen_lacks(session, "7 slow requests");
    reopen_as_recording_waits(session);
    assert_screen_has(session, "7 slow requests");
    session_free(session);
}

TEST(whoever_records_waits_starts_at_wall_time_and_is_offered_cpu_time)
{
    Session *session = session_of(DEMO, 80, 24);
    reopen_as_recording_waits(session);
    assert_string_equal(event_of(session), "wall-time");
    assert_screen_has(session, "Tab CPU time");
    session_type(session, "Tab");
    assert_string_equal(event_of(session), "cpu-clock:u");
    session_free(session);
}

RUN(CASE(whoever_records_waits_starts_at_wall_time_and_is_offered_cpu_time),
    CASE(wall_time_stays_on_the_screen_when_a_hung_process_comes_to_run),
    CASE(the_wall_time_of_a_server_offers_its_slow_requests),
    CASE(every_action_comes_first_for_its_name_and_is_in_the_help), CASE(the_words_of_users_lead_to_their_answers),
    CASE(what_cannot_be_used_comes_last_and_says_what_to_record),
    CASE(an_option_is_set_as_it_is_typed_though_longer_values_are_offered),
    CASE(enter_in_the_help_runs_the_row_in_the_view_behind_it),
    CASE(the_key_of_a_choice_shows_the_others_and_the_palette_takes_any),
    CASE(the_hints_offer_to_hide_the_kernel_where_it_fills_the_first_rows),
    CASE(the_headings_stay_above_a_deep_row_and_a_line_says_where_it_is),
    CASE(the_samples_can_be_sorted_by_their_weight))
