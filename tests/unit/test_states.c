/* The time and the state of rows of off-cpu and wall-time. */
#include "model/profile/builder.h"
#include "model/query/answer.h"
#include "model/query/trees/tree.h"
#include "ui/text/report.h"

#include "tests/unit/support/session.h"

static const SearchOptions search = {.no_debuginfod = true};

enum { OFF_CPU, WALL_TIME };

/* Makes the first two events off-cpu and wall-time. Each sample then needs a state, and the profile a new finish. */
static void make_events_derived(const Profile *profile)
{
    static const Event events[] = {[OFF_CPU] = {.name = "off-cpu", .derivation = DERIVED_OFF_CPU},
                                   [WALL_TIME] = {.name = "wall-time", .derivation = DERIVED_WALL_TIME}};
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
        profile->events.items[i] = events[i];
        profile->events.items[i].unit = UNIT_NANOSECONDS;
        profile->events.items[i].call_graph = CALL_GRAPH_DWARF;
    }
}

static void add_in_state(const Profile *profile, Sample sample, State state)
{
    sample.event = WALL_TIME;
    if (state == STATE_RUNNING)
        builder_add_sample(builder_reopen(profile), sample);
    else
        builder_add_wait(builder_reopen(profile), (Interval){sample.time, sample.weight, sample.stack, sample.thread,
                                                             sample.layout, sample.cpu, .state = (uint8_t)state});
}

static void finish_without_recorded(const Profile *profile)
{
    samples_free(&builder_reopen(profile)->samples);
    builder_finish(builder_reopen(profile));
}

static void check_parts(const Result *result, bool has_running)
{
    const SeriesList *series = &result->series;
    AUTO_FREE uint64_t(*selfs)[STATES] = xcalloc(result->key_count, sizeof *selfs);
    uint64_t samples = 0, in_paths[STATES] = {0}, in_all[STATES] = {0};
    for (size_t number = 0; number < result->profile->sample_count; number++) {
        const Sample sample = profile_sample(result->profile, number);
        const State state = sample_state(&sample);
        if ((state == STATE_RUNNING && !has_running) || (result->query.cpu && sample.cpu != 1))
            continue;
        selfs[key_at(result, path_leaf(&result->paths, result_path_under(result, sample.stack, NONE)))][state] +=
            sample.weight;
        in_all[state] += sample.weight;
        samples++;
    }
    assert_int_equal(cost_samples(series, result->passed),
                     samples + (result->query.events ? result->passed[1].count : 0));
    Tree *tree = tree_of_paths(result, TOWARDS_CALLEES);
    for (State state = 0; state < STATES; state++) {
        for (Key key = 0; key < result->key_count; key++)
            assert_int_equal(cost_in_state(series, key_self(result, key), state), selfs[key][state]);
        for (NodeId id = 1; id < tree->nodes.count; id++)
            in_paths[state] += cost_in_state(series, tree_open(tree, id)->self, state);
    }
    assert_memory_equal(in_paths, in_all, sizeof in_all);
    tree_free(tree);
}

TEST(the_states_of_a_row_are_those_of_its_samples_and_count_once)
{
    static const Query queries[] = {{.event = "off-cpu"},
                                    {.event = "wall-time"},
                                    {.event = "wall-time", .cpu = "1"},
                                    {.event = "wall-time", .events = "wall-time,off-cpu", .cpu = "1"},
                                    {.event = "off-cpu", .events = "off-cpu,wall-time", .no_inline = true}};
    for (uint64_t round = 0, seed = 9; round < 40; round++) {
        const Profile *profile = random_profile(round, 200);
        make_events_derived(profile);
        for (size_t row = 0; row < profile->samples.count; row++)
            add_in_state(profile, samples_get(&profile->samples, row), random_below(&seed, STATES));
        finish_without_recorded(profile);
        Analysis *analysis = analysis_new(profile, &search, 2);
        for (const Query *query = queries; query < queries + ARRAY_LENGTH(queries); query++) {
            const Result *result = result_new(analysis, query, &(Error){0});
            check_parts(result, result->filter.event == WALL_TIME);
            result_free(result);
        }
        analysis_free(analysis);
        profile_free(profile);
    }
}

/* The demo, as if its packing were preempted, its C library ran, and the rest mostly blocked. */
static Session *session_of_waits(int width, int height, const char *event)
{
    Session *session = session_of_cpu_time(width, height);
    const Profile *profile = session->profile;
    make_events_derived(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        const Sample sample = samples_get(&profile->samples, i);
        const Location *leaf = stack_location(profile, &profile->stacks.items[sample.stack], 0);
        const char *file = frame_file(profile, leaf->first_frame);
        file = file ? file : "";
        add_in_state(profile, sample,
                     strstr(file, "pack.c")                 ? STATE_PREEMPTED
                     : strstr(file, "libc.c") || i % 3 == 0 ? STATE_RUNNING
                                                            : STATE_BLOCKED);
    }
    finish_without_recorded(profile);
    browser_free(session->browser);
    session->browser = browser_new(profile, &session->binaries, &session->options, &session->config, NULL, &(Error){0});
    session->app = &session->browser->app;
    session_type(session, ": event Space");
    session_type(session, event);
    session_type(session, "Enter");
    return session;
}

TEST(the_screens)
{
    static const struct {
        const char *name, *event, *keys;
        int width, height;
    } screens[] = {{"states", "off-cpu", "", 80, 24},
                   {"states-mixed", "wall-time", "", 80, 24},
                   {"states-mixed", "wall-time", "", 40, 10},
                   {"states-source", "wall-time", "a", 80, 24},
                   {"states-side-by-side", "wall-time", "=", 80, 24}};
    for (size_t i = 0; i < ARRAY_LENGTH(screens); i++) {
        Session *session = session_of_waits(screens[i].width, screens[i].height, screens[i].event);
        session_type(session, screens[i].keys);
        assert_screen(session, screens[i].name);
        session_free(session);
    }
}

TEST(every_view_of_numbers_has_the_time_and_the_state)
{
    static const char *const keys[] = {"o", "2", "5", "A"};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        Session *session = session_of_waits(80, 24, "off-cpu");
        session_type(session, keys[i]);
        if (!strstr(session_screen(session), "cannot disassemble"))
            assert_screen_has(session, "Time       State");
        session_free(session);
    }
}

static void assert_report_has(Session *session, const Options *options, const char *expected)
{
    Output output = {.fd = -1};
    report_print(session->app->result, options, &output);
    if (!strstr(buffer_string(&output.text), expected))
        fail_msg("%.2000s\nlacks: %s", output.text.items, expected);
    vec_free(&output.text);
}

TEST(so_do_the_reports)
{
    Session *session = session_of_waits(80, 24, "wall-time");
    const Options listing = {.chain_style = CHAINS_NONE};
    assert_report_has(session, &listing, "# Time: 618 ms, of which 50% running, 45% blocked, 6% preempted\n");
    assert_report_has(session, &listing, "\n     4.12%  25.5 ms      preempted  libpack.so");
    assert_report_has(session, &(Options){.as_tree = true, .chain_threshold = 50},
                      "\n   4.12   4.12 25.5 ms     preempted - ~crc_of_byte ");
    assert_report_has(session, &(Options){.json = true},
                      "\"self_states\":{\"running\":0,\"blocked\":0,\"preempted\":25500000}");
    session_free(session);
}

RUN(CASE(the_states_of_a_row_are_those_of_its_samples_and_count_once), CASE(the_screens),
    CASE(every_view_of_numbers_has_the_time_and_the_state), CASE(so_do_the_reports))
