/* Whole screens, compared as text with those in screens/. */
#include "model/load/diff.h"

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
    {"threads", "4 j Enter l l l m > m"},
    {"dsos", "5 j Enter"},
    {"samples", "6 j"},
    {"source", "I a Enter"},
    {"assembly", "A"},
    {"help", "? Space"},
};

static void check_demo_screens(int width, int height)
{
    for (size_t i = 0; i < ARRAY_LENGTH(demo_screens); i++) {
        Session *session = session_new(load_demo(), width, height);
        session_type(session, demo_screens[i][1]);
        /* A libopcodes that was built for another host alone says so instead. */
        if (!strstr(session_screen(session), "cannot disassemble"))
            assert_screen(session, demo_screens[i][0]);
        session_free(session);
    }
}

static void check_other_screens(int width, int height)
{
    Profile *profile = load_fixture("tests/fixtures/s390x/perf.data"),
            *old = load_fixture("tests/fixtures/x86_64/perf.data");
    profile->path = "s390x.data";
    Session *session = session_new(profile, width, height);
    session_type(session, "i");
    assert_screen(session, "info");
    session_free(session);

    profile = load_fixture("tests/fixtures/s390x/perf.data");
    assert_true(profile_add_baseline(profile, old, NULL, &(Error){0}));
    profile_free(old);
    session = session_new(profile, width, height);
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
    Session *session = session_new(load_demo(), 40, 10);
    session_type(session, "Enter");
    assert_screen(session, "tree");
    session_free(session);
}

RUN(CASE(at_80x24), CASE(at_140x30), CASE(at_40x10))
