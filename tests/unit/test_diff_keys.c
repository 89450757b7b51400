#include "model/load/sum/diff.h"

#include "tests/unit/support/session.h"

TEST(one_key_sets_a_range_against_the_rest_and_the_range_ends_it)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "^");
    assert_screen_has(session, "first choose a time range, with m in view 4");
    session_type(session, "4 m > >");
    assert_screen_has(session, "^ vs the rest");
    session_type(session, "^");
    assert_screen(session, "range-against-rest");
    session_type(session, "Backspace");
    assert_screen_has(session, "all threads");
    session_type(session, "1 ^");
    assert_true(app_query(session->app)->time && !session->app->result->series.is_diff);
    session_type(session, "^ :time Enter");
    assert_true(!app_query(session->app)->vs_rest && app_query(session->app)->sort == SORT_SELF);
    session_type(session, "u");
    assert_screen_has(session, "against the rest");
    session_free(session);
}

TEST(one_key_shows_the_biggest_changes)
{
    const Profile *old = load_fixture("tests/fixtures/x86_64/perf.data", NULL);
    const Profile *new = load_fixture("tests/fixtures/s390x/perf.data", NULL);
    Session *session = session_new(profile_compare(old, new, NULL, &(SearchOptions){0}, &(Error){0}), 80, 24);
    assert_screen_has(session, "! changes");
    session_type(session, "G 3 !");
    assert_screen(session, "biggest-changes");
    session_type(session, "!");
    assert_int_equal(app_query(session->app)->sort, SORT_SELF);
    session_type(session, "^");
    assert_screen_has(session, "this is a diff of runs");
    session_free(session);
}

RUN(CASE(one_key_sets_a_range_against_the_rest_and_the_range_ends_it), CASE(one_key_shows_the_biggest_changes))
