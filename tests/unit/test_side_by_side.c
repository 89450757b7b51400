/* Events side by side: their numbers against a plain count, their order, and how they look. */
#include "base/text.h"
#include "model/profile/builder.h"
#include "model/query/answer.h"
#include "model/query/filter/passing.h"
#include "model/query/totals/dso_costs.h"
#include "ui/text/columns.h"
#include "ui/text/event_captions.h"
#include "ui/text/event_columns.h"

#include "tests/unit/support/oracle.h"
#include "tests/unit/support/session.h"

enum { ROUNDS = 300, SAMPLES = 400 };

static const SearchOptions search = {.no_debuginfod = true};

/* The oracle knows one event at a time. */
static Count *count_of_series(const Result *result, uint32_t series)
{
    Result alone = *result;
    alone.query.event = series_event(result, series)->name;
    return oracle_count(&alone);
}

static void check_series(const Result *result, uint32_t series)
{
    AUTO_FREE Count *count = count_of_series(result, series);
    Tree *functions = tree_new(result), *paths = tree_of_paths(result, TOWARDS_CALLEES);
    uint64_t listed = 0, in_paths = 0, in_dsos = 0;
    for (NodeId id = 1; id <= tree_node(functions, TREE_ROOT)->child_count; id++) {
        const Node *node = tree_node(functions, id);
        assert_int_equal(node->self[series].weight, *count->self[node->key]);
        assert_int_equal(node->total[series].weight, *count->total[node->key]);
        listed += node->self[series].weight;
    }
    for (NodeId id = 1; id < paths->nodes.count; id++)
        in_paths += tree_open(paths, id)->self[series].weight;
    DsoCosts dsos = {0};
    dso_costs(result, &dsos);
    vec_foreach (dso, &dsos.dsos)
        in_dsos += dso->self[series].weight;
    assert_int_equal(result->passed[series].weight, *count->passed);
    assert_int_equal(listed, *count->passed);
    assert_int_equal(in_paths, *count->passed);
    assert_int_equal(in_dsos, *count->passed);
    dso_costs_free(&dsos);
    tree_free(functions);
    tree_free(paths);
}

static void check_samples_are_of_the_first(const Result *result)
{
    uint64_t weight = 0;
    foreach_passing (at, result)
        weight += at.sample.weight;
    assert_int_equal(weight, result->passed->weight);
}

TEST(each_event_has_the_numbers_that_it_has_alone)
{
    for (uint64_t round = 0, seed = 7; round < ROUNDS; round++) {
        const Profile *profile = random_profile(round, SAMPLES / 4);
        Analysis *analysis = analysis_new(profile, &search, 2);
        Query query = random_query(&seed);
        result_free(result_new(analysis, &query, &(Error){0})); /* its costs by stack must not be taken over */
        query.event = NULL;
        query.events = round % 2 ? "cycles,faults" : "faults,cycles";
        const Result *result = result_new(analysis, &query, &(Error){0});
        check_series(result, 0);
        check_series(result, 1);
        check_samples_are_of_the_first(result);
        result_free(result);
        analysis_free(analysis);
        profile_free(profile);
    }
}

TEST(ratios_fall_at_every_level_and_those_of_few_samples_come_last)
{
    size_t numbers = 0, blanks = 0;
    for (uint64_t round = 0; round < ROUNDS / 10; round++) {
        const Profile *profile = random_profile(round, SAMPLES);
        Analysis *analysis = analysis_new(profile, &search, 2);
        const Query query = {.ratio = "faults/cycles", .sort = SORT_RATIO, .order = round % 2, .children = true};
        const Result *result = result_new(analysis, &query, &(Error){0});
        Tree *tree = tree_new(result);
        double previous = 0;
        for (NodeId id = 1; id < MIN(tree->nodes.count, 200); id++) {
            const Node *node = tree_open(tree, id);
            const Cost *faults = node->total, *cycles = node->total + 1;
            bool is_number = faults->count >= 10 && cycles->count >= 10;
            double ratio = is_number ? (double)faults->weight / (double)cycles->weight : -1;
            assert_true(fabs(cost_ratio(&result->series, node->total) - ratio) < 1e-9);
            assert_true(id == tree_node(tree, node->parent)->first_child || ratio <= previous + 1e-9);
            previous = ratio;
            *(is_number ? &numbers : &blanks) += 1;
        }
        tree_free(tree);
        result_free(result);
        analysis_free(analysis);
        profile_free(profile);
    }
    assert_true(numbers > 100 && blanks > 100);
}

static void assert_ratio(Unit over, uint64_t a, Unit under, uint64_t b, const char *narrow, const char *plain)
{
    SeriesList series = {.count = 2, .ratio = {true, 0, 1}};
    series.items[0].unit = over;
    series.items[1].unit = under;
    const Cost cost[] = {{.weight = a, .count = 10}, {.weight = b, .count = 10}};
    AUTO_BUFFER text = {0};
    add_ratio(&series, cost, false, &text);
    assert_string_equal(buffer_string(&text), narrow);
    text.count = 0;
    add_ratio(&series, cost, true, &text);
    assert_string_equal(buffer_string(&text), plain);
}

TEST(a_ratio_has_the_unit_that_its_events_give_it)
{
    assert_ratio(UNIT_COUNT, 85, UNIT_COUNT, 100, "0.85", "0.850");
    assert_ratio(UNIT_COUNT, 123, UNIT_COUNT, 100000, "0.0012", "0.00123");
    assert_ratio(UNIT_COUNT, 1, UNIT_COUNT, 50000, "2e-05", "2.00e-05");
    assert_ratio(UNIT_COUNT, 12345, UNIT_COUNT, 1, "12.3k", "12345.00");
    assert_ratio(UNIT_NANOSECONDS, 300, UNIT_NANOSECONDS, 20, "15.0", "15.00");
    assert_ratio(UNIT_NANOSECONDS, 52700, UNIT_COUNT, 10, "5.27 us", "5270.00");
    assert_ratio(UNIT_NANOSECONDS, 31, UNIT_COUNT, 100, "0.31 ns", "0.310");
    assert_ratio(UNIT_COUNT, 160, UNIT_NANOSECONDS, 1000000, "160k/s", "0.000160");
    assert_ratio(UNIT_COUNT, 5, UNIT_COUNT, 0, "-", "-");
}

static const char *const event_names[] = {"cpu/cycles,period=9/u", "context-switches/period=1/",
                                          "sched:sched_switch",    "cache-references:u",
                                          "cache-misses",          "instructions:u",
                                          "instructions:k",        "\033[2J\xff"};

static const Profile *profile_of_many_events(void)
{
    Profile *draft = builder_new("many.data", NEEDS_ALL);
    for (size_t i = 0; i < ARRAY_LENGTH(event_names); i++)
        builder_add_event(draft, (Event){.name = event_names[i]});
    return builder_finish(draft);
}

static void assert_captions(const Result *result, size_t width, const char *expected)
{
    AUTO_BUFFER text = {0};
    for (uint32_t i = 0; i < result->series.count; i++) {
        buffer_add(&text, i ? " " : "");
        add_event_caption(result, i, width, &text);
    }
    assert_string_equal(buffer_string(&text), expected);
}

TEST(any_number_of_events_keep_their_names_apart_and_leave_room_for_the_function)
{
    const Profile *profile = profile_of_many_events();
    Analysis *analysis = analysis_new(profile, &search, 2);
    AUTO_BUFFER list = {0};
    for (uint32_t count = 1; count <= ARRAY_LENGTH(event_names); count++) {
        buffer_printf(&list, "%s%s", list.count ? "," : "", event_names[count - 1]);
        const Query query = {.events = buffer_string(&list), .ratio = "cycles/context-switches"};
        const Result *result = result_new(analysis, &query, &(Error){0});
        for (int room = 39; room < 200; room++) {
            Columns columns = columns_of_tree(result, room, 1);
            assert_in_range(columns_width(&columns), 1, room - 18);
            assert_true(room < 79 || count > 7 || columns.caption_count == MAX(count, 2) + 1);
        }
        if (count == ARRAY_LENGTH(event_names)) {
            assert_captions(result, 20,
                            "cycles context-switches sched_switch cache-references cache-misses instructions:u "
                            "instructions:k ?[2J?");
            assert_captions(result, 7, "cycles con-swi sch_swi cac-ref cac-mis instr:u instr:k ?[2J?");
        }
        result_free(result);
    }
    analysis_free(analysis);
    profile_free(profile);
}

/* The demo, with every third sample given to an event in the place of its dummy. That shows once the events change. */
static Session *session_of_two_events(int width, int height)
{
    Session *session = session_of_cpu_time(width, height);
    const Profile *profile = session->profile;
    profile->events.items[1] = (Event){.name = "page-faults", .call_graph = CALL_GRAPH_DWARF};
    for (size_t i = 0; i < profile->samples.count; i += 3) {
        Sample sample = samples_get(&profile->samples, i);
        sample.event = 1;
        sample.weight = 1 + sample.thread;
        samples_set(&builder_reopen(profile)->samples, i, &sample);
        profile->events.items[0].sample_count--;
        profile->events.items[1].sample_count++;
    }
    return session;
}

TEST(the_screens_at_80x24)
{
    static const char *const screens[][2] = {
        {"side-by-side", "= j"},
        {"side-by-side-by-ratio", ": ratio Space pa Tab /cpu Tab Enter s s s g"},
        {"side-by-side-neighbours", ": ratio Space cpu-clock/page-faults Enter j 2"},
        {"side-by-side-source", ": ratio Space cpu-clock/page-faults Enter a"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(screens); i++) {
        Session *session = session_of_two_events(80, 24);
        session_type(session, screens[i][1]);
        assert_screen(session, screens[i][0]);
        session_free(session);
    }
}

TEST(a_row_that_the_first_event_lacks_is_placed_by_the_next)
{
    Session *session = session_of_cpu_time(80, 24);
    session_type(session, ": events Space dummy,cpu-clock Enter");
    assert_screen_has(session, "0.0   0.0  26.7  26.7 + memcmp                          libc.c:14");
    session_type(session, "6");
    assert_screen_has(session, "only the first event, dummy");
    session_free(session);
}

TEST(tab_makes_the_next_event_rank_and_the_key_brings_back_one)
{
    Session *session = session_of_two_events(80, 24);
    session_type(session, "= Tab");
    assert_screen_has(session, "page-faults   cpu-clock");
    session_type(session, ": ratio Space cpu-clock/page-faults Enter s s s =");
    assert_screen_has(session, "page-faults (1 more event)");
    assert_screen_lacks(session, "atio");
    assert_screen_has(session, "= all events");
    session_type(session, ": events Space cpu-clock,page-faults Enter");
    assert_screen_has(session, "cpu-clock  page-faults");
    session_free(session);

    session = session_of_cpu_time(80, 24);
    assert_screen_lacks(session, "= all events");
    session_type(session, "=");
    assert_screen_has(session, "no other event has samples");
    session_free(session);
}

RUN(CASE(each_event_has_the_numbers_that_it_has_alone),
    CASE(ratios_fall_at_every_level_and_those_of_few_samples_come_last),
    CASE(a_ratio_has_the_unit_that_its_events_give_it),
    CASE(any_number_of_events_keep_their_names_apart_and_leave_room_for_the_function), CASE(the_screens_at_80x24),
    CASE(a_row_that_the_first_event_lacks_is_placed_by_the_next),
    CASE(tab_makes_the_next_event_rank_and_the_key_brings_back_one))
