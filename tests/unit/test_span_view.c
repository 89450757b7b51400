/* The view of spans, and the keys that lead from it. */
#include "tests/unit/support/session.h"

TEST(it_has_the_longest_under_their_histogram)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "7");
    assert_screen(session, "spans");
    session_free(session);
}

TEST(enter_narrows_to_one_span_and_backspace_returns_to_its_row)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "7 j j");
    assert_screen_has(session, "#3 at 0.259s");
    session_type(session, "Enter");
    assert_screen_has(session, "span at 0.259s");
    const uint64_t duration = session->app->result->filter.time.only_span.duration;
    assert_int_equal(duration / 100000, 192);
    assert_in_range(session->app->result->passed->weight, duration - 100, duration + 100);
    session_type(session, "Backspace");
    assert_screen_has(session, ">19.3 ms");
    session_free(session);
}

TEST(the_cause_is_the_first_row_and_its_ranking_ends_with_the_comparison)
{
    static const char *const ways_out[] = {"^", "U", "u", "7 Enter"};
    for (size_t i = 0; i < ARRAY_LENGTH(ways_out); i++) {
        Session *session = session_of(DEMO, 80, 24);
        session_type(session, "7 ^");
        assert_screen(session, "slowest-against-the-rest");
        session_type(session, ways_out[i]);
        assert_false(session->app->result->series.is_diff || query_ranks_by_total(app_query(session->app)));
        session_free(session);
    }
}

TEST(a_span_that_is_gone_keeps_nothing)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, ": span Space 1.5 Enter");
    assert_screen_has(session, "no sample passes --span 1.5");
    session_free(session);
}

RUN(CASE(it_has_the_longest_under_their_histogram), CASE(enter_narrows_to_one_span_and_backspace_returns_to_its_row),
    CASE(the_cause_is_the_first_row_and_its_ranking_ends_with_the_comparison), CASE(a_span_that_is_gone_keeps_nothing))
