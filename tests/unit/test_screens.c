/* Whole screens, compared as text with those in screens/. */
#include "model/load/sum/diff.h"

#include "tests/unit/support/session.h"

static const char *const demo_screens[][2] = {
    {"tree", ""},
    {"tree-hottest-path", "Enter j j j j"},
    {"tree-caller-order", "o"},
    {"tree-inline-chain", "I x"},
    {"tree-max-stack", "M 2 Enter o"},
    {"tree-by-line-of-parent", "b % Enter"},
    {"tree-bad-pattern", "D word(mill Enter"},
    {"tree-dso-frames", "D !mill Tab Tab Enter"},
    {"tree-nothing-passes", "D nonesuch Enter"},
    {"neighbours", "/ parse_term Enter 2"},
    {"flame", "o 3"},
    {"flame-zoomed", "3 j j j j l Enter"},
    {"threads", "4 j j Enter l l l m > m"},
    {"dsos", "5 j Enter"},
    {"samples", "6 j"},
    {"source", "I a Enter"},
    {"tree-by-file", "b b b"},
    {"tree-split-by-thread", "B B B o"},
    {"tree-hidden-pruned-rooted", "H z / ^count_word Enter R o"},
    {"tree-my-code", "J Home x"},
    {"option-prompt", ": gr"},
    {"help", "?"},
};

static void check_demo_screens(int width, int height)
{
    for (size_t i = 0; i < ARRAY_LENGTH(demo_screens); i++) {
        Session *session = session_of(DEMO, width, height);
        session_type(session, demo_screens[i][1]);
        assert_screen(session, demo_screens[i][0]);
        session_free(session);
    }
}

static void check_other_screens(int width, int height)
{
    const char *recording = "tests/fixtures/s390x/perf.data";
    Session *session = session_of(recording, width, height);
    session->profile->runs.items[0].path = "s390x.data";
    session_type(session, "i");
    assert_screen(session, "info");
    session_free(session);

    const Profile *old = load_fixture("tests/fixtures/x86_64/perf.data", NULL);
    session = session_new(profile_compare(old, load_fixture(recording, NULL), NULL, &(SearchOptions){0}, &(Error){0}),
                          width, height);
    session_type(session, "s s s g");
    assert_screen(session, "diff");
    session_type(session, "2");
    assert_screen(session, "diff-neighbours");
    session_free(session);
}

TEST(at_80x24)
{
    check_demo_screens(80, 24);
    check_other_screens(80, 24);
}

TEST(at_140x30)
{
    check_demo_screens(140, 30);
    check_other_screens(140, 30);
}

TEST(at_40x10)
{
    Session *session = session_of(DEMO, 40, 10);
    session_type(session, "Enter");
    assert_screen(session, "tree");
    session_free(session);
}

TEST(the_assembly_view)
{
    for (int is_wide = 0; is_wide <= 1; is_wide++) {
        Session *session = session_of(DEMO, is_wide ? 140 : 80, is_wide ? 30 : 24);
        session_type(session, "A");
#ifndef __x86_64__
        /* A libopcodes may have been built for its own host alone. */
        if (strstr(session_screen(session), "cannot disassemble")) {
            session_free(session);
            skip();
        }
#endif
        assert_screen(session, "assembly");
        session_free(session);
    }
}

RUN(CASE(the_assembly_view), CASE(at_80x24), CASE(at_140x30), CASE(at_40x10))
