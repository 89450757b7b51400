/* The fields of tracepoints in the browser. They come from an archive, which every build reads. */
#include "tests/unit/support/session.h"

static Session *open_writer(void)
{
    return session_of("tests/fixtures/archives/fields.cgb", 80, 24);
}

TEST(the_samples_view_shows_fields_and_finds_them)
{
    Session *session = open_writer();
    session_type(session, "6 / fd=99 Enter");
    assert_screen(session, "fields");
    session_free(session);
}

TEST(the_key_that_splits_comes_to_each_field_but_addresses_and_then_to_none)
{
    Session *session = open_writer();
    session_type(session, "o : split-by=cpu Enter B");
    assert_screen_has(session, "split by field:fd");
    assert_screen_has(session, "fd=2");
    session_type(session, "B");
    assert_screen_has(session, "count=80");
    session_type(session, "B");
    assert_screen_lacks(session, "split by");
    session_type(session, "u u");
    assert_screen_has(session, "fd=2");
    session_free(session);
}

TEST(a_weight_is_completed_and_lasts_while_the_event_has_its_field)
{
    Session *session = open_writer();
    session_type(session, ": weight=field:c Tab Enter");
    assert_screen_has(session, "weight field:count");
    assert_int_equal(session->app->result->all->weight, 3 * 4096 + 10 * 80 + 7);
    assert_screen_has(session, "Tot%   Sum ");
    assert_screen_has(session, "100.0 13.1k ");
    session_type(session, "Tab");
    assert_screen_has(session, "sys_exit_write");
    assert_screen_lacks(session, "weight field");
    session_type(session, ": weight=field:count");
    assert_screen_has(session, "has no field 'count'; it has: __syscall_nr, ret");
    session_type(session, "Esc u : no-weight Enter");
    assert_int_equal(session->app->result->all->weight, 3 + 10 + 1);
    session_free(session);
}

TEST(a_query_outlives_the_profile_that_its_names_came_from)
{
    Session *session = open_writer();
    session_type(session, "Tab c H : weight=field:ret Enter");
    const Profile *first = session->profile;
    assert_ptr_not_equal(app_query(session->app)->event, result_event(session->app->result)->name);
    session->profile = load_fixture("tests/fixtures/archives/fields.cgb", NULL);
    assert_true(app_refresh(session->app, session->profile, &session->binaries, false));
    profile_free(first);
    session_type(session, "I");
    assert_screen_has(session, "sys_exit_write");
    assert_int_equal(session->app->result->passed->count, 14);
    session_free(session);
}

RUN(CASE(a_query_outlives_the_profile_that_its_names_came_from), CASE(the_samples_view_shows_fields_and_finds_them),
    CASE(the_key_that_splits_comes_to_each_field_but_addresses_and_then_to_none),
    CASE(a_weight_is_completed_and_lasts_while_the_event_has_its_field))
