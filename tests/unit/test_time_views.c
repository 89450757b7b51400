/* The flame chart, the heat map, and zooming in them and in the view of threads. */
#include "model/load/sum/diff.h"
#include "model/profile/builder.h"
#include "model/query/time/chart.h"
#include "model/query/time/heat.h"
#include "model/query/trees/key_search.h"
#include "ui/tui/views/time_axis.h"

#include "tests/unit/support/session.h"

#define TRACED "tests/fixtures/waits/x86_64/traced.data.xz"

static const uint64_t millisecond = 1000000, second = 1000000000;

static TimeAxis *axis_of(const Session *session)
{
    return session->app->view->time_axis;
}

static void assert_shown(const Session *session, Range time)
{
    assert_int_equal(axis_of(session)->shown.start, time.start);
    assert_int_equal(axis_of(session)->shown.end, time.end);
}

/* Samples of the first event, so far apart. With 0 they have no times. */
static Session *session_with_timer(size_t count, uint64_t period)
{
    Profile *draft = builder_reopen(random_profile(1, count));
    Samples *samples = &draft->samples;
    for (size_t i = 0; i < samples->count; i++) {
        Sample sample = samples_get(samples, i);
        sample.time = period ? second + i * period : 0;
        sample.weight = millisecond;
        sample.event = 0;
        samples_set(samples, i, &sample);
    }
    return session_new(builder_finish(draft), 80, 24);
}

static bool has_levels(const Result *result, const TrackSample *sample, const StackLevel *levels, uint32_t count)
{
    const bool has_marker = result->paths.items[sample->path].marker;
    PathFrame at =
        has_marker ? (PathFrame){sample->path, POSITION_ABOVE, NONE} : path_root(&result->paths, sample->path);
    for (uint32_t i = 0; i < count; i++) {
        if (levels[i].wait)
            return at.path == NONE && sample->state == levels[i].wait;
        if (at.path == NONE || key_at(result, at) != levels[i].key)
            return false;
        at = at.frame == NONE ? path_root(&result->paths, at.path) : path_next(&result->paths, at, TOWARDS_CALLEES);
    }
    return true;
}

/* By a plain count. Unless `is_whole`, only the part of a sample that is in the time counts. */
static double weigh(const Result *result, const Track *track, Range time, const StackLevel *levels, uint32_t count,
                    bool is_whole)
{
    double weight = 0;
    for (size_t i = 0; i < track->samples.count; i++) {
        const TrackSample *sample = &track->samples.items[i];
        const double part = (double)range_length(range_common(time, (Range){sample->start, sample->end})) /
                            (double)(sample->end - sample->start);
        if (part > 0 && has_levels(result, sample, levels, count))
            weight += (double)track_sample_weight(track, i) * (is_whole ? 1 : part);
    }
    return weight;
}

/* Returns how many boxes it has checked. */
static size_t check_chart(const Result *result, const Track *track, Slices slices)
{
    Chart chart = {0};
    Tree *tree = tree_of_paths(result, TOWARDS_CALLEES);
    size_t boxes = 0;
    chart_lay_out(&chart, result, track, slices, UINT32_MAX);
    for (uint32_t column = 0; column < slices.count; column++) {
        const Range time = slices_time(slices, column, column);
        const double all = weigh(result, track, time, NULL, 0, false);
        for (uint32_t level = 0; level < chart.columns[column].depth; level++) {
            const StackLevel *levels = chart_level(&chart, column, 0);
            assert_true(weigh(result, track, time, levels, level + 1, false) > 0.4 * all);
            const ChartBox box = chart_box_at(&chart, column, level);
            if (box.first != column)
                continue;
            assert_int_equal(chart_box_samples(&chart, box, track, tree).weight,
                             weigh(result, track, slices_time(slices, box.first, box.last), levels, level + 1, true));
            boxes++;
        }
        assert_true(chart.columns[column].depth || chart.columns[column].is_mixed || all == 0);
    }
    chart_free(&chart);
    tree_free(tree);
    return boxes;
}

static void check_charts(const Result *result)
{
    Track track = {0};
    uint64_t weight = 0;
    size_t boxes = 0;
    assert_true(track_find_threads(&track, result));
    for (uint32_t rank = 0; rank < track.threads.count; rank++) {
        assert_true(track_follow(&track, result, rank));
        weight += track.weight;
        const Range time = track_time(&track);
        boxes += check_chart(result, &track, slices_across(time, 7));
        boxes += check_chart(result, &track, slices_across((Range){range_middle(time), time.end}, 60));
    }
    assert_int_equal(weight, result->passed->weight);
    assert_true(boxes);
    track_free(&track);
}

TEST(a_box_holds_most_of_its_columns_and_weighs_what_its_samples_do)
{
    static const char *const settings[] = {
        "", "I", "r", ":split-by=thread Enter", "M 2 Enter", ":group-by=file Enter", "T 20%-70% Enter", "Tab"};
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
        Session *sessions[] = {session_new(random_profile(i, 300), 80, 24), session_of(TRACED, 80, 24)};
        for (size_t kind = 0; kind < ARRAY_LENGTH(sessions); kind++) {
            session_type(sessions[kind], settings[i]);
            check_charts(sessions[kind]->app->result);
            session_free(sessions[kind]);
        }
    }
}

TEST(the_chart_has_the_slices_of_a_recording_in_time_order_however_they_were_given)
{
    enum { COUNT = 100 };
    Profile *draft = builder_reopen(random_profile(1, COUNT));
    Thread thread = *draft->threads.items;
    thread.run = vec_next_index(&draft->runs);
    builder_add_run(draft, (Run){.path = "earlier"});
    const uint32_t in_earlier_slice = builder_add_thread(draft, thread);
    for (size_t i = 0; i < COUNT; i++)
        samples_set(&draft->samples, i,
                    &(Sample){second + (i + COUNT / 2) % COUNT * millisecond, millisecond, draft->samples.stack[i],
                              .thread = i < COUNT / 2 ? 0 : in_earlier_slice});
    Session *session = session_new(builder_finish(draft), 80, 24);
    Track track = {0};
    assert_true(track_find_threads(&track, session->app->result) && track_follow(&track, session->app->result, 0));
    assert_int_equal(track.samples.count, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(track.samples.items[i].start, second + i * millisecond);
        assert_int_equal(track_sample_weight(&track, i), millisecond);
    }
    /* The heat map asks this at each move. */
    const Range cell = {second + 60 * millisecond, second + 63 * millisecond};
    assert_int_equal(range_length(passing_near(session->app->result, cell).samples), 3);
    track_free(&track);
    session_free(session);
}

TEST(the_cells_of_a_heat_map_add_up_to_what_passes)
{
    static const char *const settings[] = {":event=off-cpu Enter", "T 0.25-0.9 Enter", ":event=wall-time Enter", "U t"};
    Session *session = session_of(TRACED, 80, 24);
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
        session_type(session, settings[i]);
        const Result *result = session->app->result;
        const Range time = result_time(result);
        Heat heat = {0};
        heat_measure(&heat, result, slices_in_columns(time, time.start, 100 * millisecond, 20));
        uint64_t sum = 0;
        for (uint32_t slice = 0; slice < heat.slices.count; slice++) {
            HeatCell cell = heat_cell(result, slices_time(heat.slices, slice, slice));
            assert_int_equal(cell.weight, heat.weights[slice]);
            assert_int_equal(cell.wakeups > 0, !cell.weight && heat.has_wakeup[slice]);
            sum += cell.weight;
            vec_free(&cell.paths);
        }
        assert_int_equal(sum, i < 2 ? result->passed->weight
                                    : cost_in_state(&result->series, result->passed, STATE_RUNNING));
        heat_free(&heat);
    }
    session_free(session);
}

TEST(a_timer_shows_as_stripes_however_long_the_recording_is)
{
    Session *session = session_with_timer(1200, 250 * millisecond);
    session_type(session, "9");
    assert_screen(session, "heatmap-of-timer");
    session_type(session, "End");
    assert_screen_has(session, "At 299.75s");
    assert_int_equal(axis_of(session)->slices.step, 50 * millisecond);
    session_type(session, "C");
    assert_shown(session, result_time(session->app->result));
    session_free(session);
}

TEST(steady_work_has_no_stripes_however_short_the_recording_is)
{
    for (size_t count = 100; count < 3000; count *= 3) {
        Session *session = session_with_timer(count, millisecond);
        session->profile->events.items[0].is_frequency = true;
        session->profile->events.items[0].period = 1000;
        session_type(session, "9");
        assert_true(axis_of(session)->slices.step >= 4 * millisecond);
        session_free(session);
    }
}

TEST(a_range_that_is_marked_in_the_heat_map_is_the_filter)
{
    Session *session = session_with_timer(100, 100 * millisecond);
    session_type(session, "9 Home Right Down m Right Down Down m");
    assert_string_equal(app_query(session->app)->time, "1.050-2.199999999");
    assert_int_equal(session->app->result->passed->count, 11);
    session_type(session, "U Home Down Enter");
    assert_int_equal(session->app->result->passed->count, 0);
    session_type(session, "Backspace Up Enter");
    assert_string_equal(session->app->view->type->name, "flame");
    assert_int_equal(session->app->result->passed->count, 1);
    session_free(session);
}

TEST(waiting_before_the_first_sample_can_be_marked_in_a_sum_of_sessions_too)
{
    Profile *draft = builder_reopen(load_fixture(TRACED, NULL));
    const uint64_t first_sample = draft->start_time;
    Interval *wait = draft->waits.items;
    wait->duration += wait->start - (first_sample - second);
    wait->start = first_sample - second;
    builder_add_run(draft, (Run){.path = "another", .session = 1});
    Session *session = session_new(builder_finish(draft), 80, 24);
    assert_true(session->app->result->profile->has_several_sessions);
    session_type(session, ":event=off-cpu Enter 4 l l m l l l");
    const TimeAxis *axis = axis_of(session);
    const uint32_t cursor = time_axis_cursor_slice(axis);
    const Range marked = slices_time(axis->slices, cursor - 3, cursor);
    assert_true(marked.end < first_sample);
    session_type(session, "m");
    assert_screen_has(session, "time -0.");
    const Range kept = session->app->result->filter.time.kept.extent;
    assert_in_range(kept.start, marked.start - millisecond, marked.start + millisecond);
    assert_in_range(kept.end, marked.end - millisecond, marked.end + millisecond);
    session_free(session);
}

TEST(the_cells_before_the_first_sample_have_their_own_times)
{
    Profile *draft = builder_reopen(load_fixture(TRACED, NULL));
    Interval *wait = draft->waits.items;
    wait->duration = 5 * second;
    wait->start = draft->start_time - millisecond;
    Session *session = session_new(builder_finish(draft), 80, 24);
    session_type(session, ":event=off-cpu Enter 9 Home");
    assert_screen_has(session, "At -0.05s for 50.0 ms");
    session_type(session, "Right Right Right");
    assert_screen_has(session, "Offset -1s ");
    session_free(session);
}

TEST(only_running_darkens_a_cell_of_wall_time_in_a_diff_too)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, ":event=wall-time Enter 9");
    AUTO_FREE char *map = xstrdup(strstr(session_screen(session), " Offset"));
    *strstr(map, " ? help") = 0;
    session_free(session);
    const SearchOptions search = fixture_search(TRACED);
    session = session_new(
        profile_compare(load_fixture(TRACED, NULL), load_fixture(TRACED, NULL), "wall-time", &search, &(Error){0}), 80,
        24);
    session_type(session, ":event=wall-time Enter 9");
    assert_screen_has(session, map);
    session_free(session);
}

TEST(the_same_keys_zoom_into_a_range_and_down_to_one_sample_and_out_again)
{
    static const char *const views[] = {"4", "8", "9"};
    for (size_t i = 0; i < ARRAY_LENGTH(views); i++) {
        Session *session = session_of(DEMO, 80, 24);
        session_type(session, views[i]);
        const Range whole = axis_of(session)->shown;
        session_type(session, "< m");
        const uint64_t start = time_axis_at_cursor(axis_of(session)).start;
        session_type(session, "Right Right Right");
        const Range marked = {start, time_axis_at_cursor(axis_of(session)).end};
        session_type(session, ")");
        assert_shown(session, marked);
        assert_null(app_query(session->app)->time);
        session_type(session, ") (");
        assert_shown(session, marked);
        session_type(session, "(");
        assert_shown(session, whole);
        session_type(session, ") ) ) ) ) ) ) ) ) ) ) )");
        assert_screen_has(session, "this is as far as it zooms in");
        assert_true(axis_of(session)->slices.step < 1000);
        session_type(session, "( ( ( ( ( ( ( ( ( ( ( (");
        assert_screen_has(session, "all of the time is in sight");
        assert_shown(session, whole);
        session_free(session);
    }
}

TEST(the_next_view_of_time_opens_at_the_same_time_and_thread)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "4 j j Right > )");
    const Range shown = axis_of(session)->shown;
    const int32_t tid = session->profile->threads.items[session->app->view->pointed.thread].tid;
    session_type(session, "8");
    assert_shown(session, shown);
    AUTO_FREE char *thread = xprintf(" %d  thread ", tid);
    assert_screen_has(session, thread);
    session_type(session, ".");
    assert_screen_lacks(session, thread);
    session_type(session, ", 9");
    assert_shown(session, shown);
    session_free(session);
}

TEST(the_chart_of_a_span_reaches_from_its_start_to_its_end)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, ":spans=waits Enter 7 8");
    assert_string_equal(session->app->view->type->name, "chart");
    const Range span = span_time(&session->app->result->filter.time.only_span);
    assert_true(range_length(span));
    assert_shown(session, span);
    session_type(session, "Backspace");
    assert_string_equal(session->app->view->type->name, "spans");
    session_type(session, "Enter 4 )");
    assert_shown(session, span);
    session_free(session);
}

TEST(a_wait_is_drawn_only_as_far_as_the_filters_keep_it)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, ":event=off-cpu Enter T 0.25-0.26 Enter 8");
    assert_screen_has(session, "  10.0 ms, a column");
    session_free(session);
}

TEST(a_search_finds_just_the_paths_that_have_a_key)
{
    for (uint64_t round = 0, seed = 5; round < 20; round++) {
        Session *session = session_new(random_profile(round, 300), 80, 24);
        const Result *result = session->app->result;
        AUTO_FREE bool *is_wanted = xcalloc(result->key_count, sizeof(bool));
        for (uint64_t i = 0; i < round; i++)
            is_wanted[random_below(&seed, result->key_count)] = true;
        for (Key key = 0; key < result->key_count; key++)
            is_wanted[key] &= !key_is_marker(key);
        AUTO_FREE Position *outermost = find_furthest(result, is_wanted, TOWARDS_CALLERS);
        for (uint32_t path = 0; path < result->paths.count; path++) {
            Position first = NONE;
            foreach_frame_from (at, path_root(&result->paths, path), TOWARDS_CALLEES, &result->paths) {
                first = is_wanted[key_at(result, at)] ? MIN(first, at.position) : first;
            }
            assert_int_equal(outermost[path], first);
        }
        session_free(session);
    }
}

TEST(a_search_zooms_in_until_its_match_has_a_box)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, "4 j j 8 / count_word Enter");
    for (int i = 0; i < 5; i++) {
        assert_non_null(
            strstr(frame_function(session->profile, session->app->view->pointed.frame)->name, "count_word"));
        session_type(session, i < 3 ? "n" : "N");
    }
    session_free(session);
}

TEST(samples_without_times_are_said_to_have_none)
{
    Session *session = session_with_timer(20, 0);
    for (const char *view = "489"; *view; view++) {
        browser_press(session->browser, *view);
        session_type(session, ") Right Down (");
        assert_screen_has(session, "have no times");
    }
    session_free(session);
}

TEST(a_threads_share_of_what_is_filtered_is_that_of_the_tree)
{
    static const char *const filters[] = {"", "T 0.2-0.5 Enter"};
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
        Session *session = session_of(DEMO, 80, 24);
        session_type(session, filters[i]);
        session_type(session, ":event=off-cpu Enter j W 4 End");
        const Result *result = session->app->result;
        assert_true(result->passed->weight < result->all->weight);
        uint64_t weight = 0;
        foreach_passing (at, result)
            weight += at.sample.thread == session->app->view->pointed.thread ? at.sample.weight : 0;
        assert_screen_has(session, "100.0   all threads");
        AUTO_FREE char *share = xprintf(">%5.1f ", percent_of(weight, result->passed->weight));
        assert_screen_has(session, weight ? share : ">      ");
        session_free(session);
    }
}

TEST(the_threads_keep_their_waits_while_a_range_is_compared_with_the_rest)
{
    static const char *const events[] = {":event=off-cpu Enter", ":event=wall-time Enter"};
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++) {
        Session *session = session_of(TRACED, 80, 24);
        session_type(session, events[i]);
        session_type(session, "T 0%-50% Enter 4");
        AUTO_FREE char *rows = xstrdup(strstr(session_screen(session), "%   # run"));
        *strstr(rows, " ? help") = 0;
        session_type(session, "1 ^ 4");
        assert_true(session->app->result->series.is_diff);
        assert_screen_has(session, rows);
        session_free(session);
    }
}

TEST(the_row_of_truncated_stacks_has_a_timeline_of_just_their_samples)
{
    Session *session = session_new(random_profile(1, 300), 140, 24);
    session_type(session, "o C Home");
    assert_screen_has(session, ">       31.3 + [cut]");
    const Result *result = session->app->result;
    const Slices slices = session->app->panes.timeline.slices;
    AUTO_FREE bool *has_sample = xcalloc(slices.count, sizeof(bool));
    foreach_passing (at, result)
        has_sample[slice_at(slices, at.sample.time)] |=
            marker_key(result->paths.items[at.path].marker) == KEY_TRUNCATED;
    const char *bar = strstr(strstr(session_screen(session), "when this row ran"), "| ") + strlen("| ");
    for (uint32_t slice = 0; slice < slices.count; slice++) {
        assert_int_equal(*bar != ' ' && *bar != '\n', has_sample[slice]);
        bar += has_sample[slice] ? strlen("█") : *bar == ' ';
    }
    session_free(session);
}

TEST(the_screens)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, ":event=cpu-clock Enter 8");
    assert_screen(session, "chart");
    session_type(session, ") ) )");
    assert_screen(session, "chart-of-single-samples");
    session_type(session, "C 9");
    assert_screen(session, "heatmap");
    session_free(session);
    session = session_of(TRACED, 80, 24);
    session_type(session, "8 End");
    assert_screen(session, "chart-with-waits");
    session_free(session);
}

RUN(CASE(waiting_before_the_first_sample_can_be_marked_in_a_sum_of_sessions_too),
    CASE(a_box_holds_most_of_its_columns_and_weighs_what_its_samples_do),
    CASE(the_chart_has_the_slices_of_a_recording_in_time_order_however_they_were_given),
    CASE(the_cells_of_a_heat_map_add_up_to_what_passes), CASE(a_timer_shows_as_stripes_however_long_the_recording_is),
    CASE(steady_work_has_no_stripes_however_short_the_recording_is),
    CASE(a_range_that_is_marked_in_the_heat_map_is_the_filter),
    CASE(the_cells_before_the_first_sample_have_their_own_times),
    CASE(only_running_darkens_a_cell_of_wall_time_in_a_diff_too),
    CASE(the_same_keys_zoom_into_a_range_and_down_to_one_sample_and_out_again),
    CASE(the_next_view_of_time_opens_at_the_same_time_and_thread),
    CASE(the_chart_of_a_span_reaches_from_its_start_to_its_end),
    CASE(a_wait_is_drawn_only_as_far_as_the_filters_keep_it), CASE(a_search_finds_just_the_paths_that_have_a_key),
    CASE(a_search_zooms_in_until_its_match_has_a_box), CASE(samples_without_times_are_said_to_have_none),
    CASE(a_threads_share_of_what_is_filtered_is_that_of_the_tree),
    CASE(the_threads_keep_their_waits_while_a_range_is_compared_with_the_rest),
    CASE(the_row_of_truncated_stacks_has_a_timeline_of_just_their_samples), CASE(the_screens))
