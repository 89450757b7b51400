/* Waits in the browser, on a real recording. */
#include "model/profile/builder.h"
#include "model/query/time/timeline.h"
#include "model/query/totals/tasks.h"
#include "model/query/waits/wait_places.h"

#include "tests/unit/support/session.h"

#define TRACED "tests/fixtures/waits/x86_64/traced.data.xz"
#define SYSTEM_WIDE "tests/fixtures/waits/s390x/system-wide.data.xz"

static const char *event_of(const Session *session)
{
    return result_event(session->app->result)->name;
}

TEST(a_recording_of_switches_opens_on_their_time_and_tab_comes_to_every_event)
{
    static const char *const order[] = {
        "wall-time",          "cpu-clock/period=4000000/", "off-cpu",  "woken-by", "latency",
        "sched:sched_switch", "sched:sched_waking",        "wall-time"};
    Session *session = session_of(TRACED, 80, 24);
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++) {
        assert_string_equal(event_of(session), order[i]);
        if (!result_event(session->app->result)->derivation)
            assert_screen_has(session, "more events)");
        session_type(session, "Tab");
    }
    session_free(session);
}

static uint64_t weight_of_row(const Session *session)
{
    const Result *result = session->app->result;
    AUTO_FREE bool *is_in_row = view_cursor_paths(session->app->view);
    uint64_t weight = 0;
    foreach_path (path, result)
        weight += is_in_row[path] ? path_weight(result, path) : 0;
    return weight;
}

static void assert_same_screen(Session *session, const char *before)
{
    assert_memory_equal(session_screen(session), before, (size_t)(strstr(before, "? help") - before));
}

TEST(the_wakers_of_a_row_weigh_what_its_waits_do_and_the_same_key_returns)
{
    static const char *const settings[] = {"", "o", "T 0.3-1.1 Enter", "B", "B B B B B", "t", "I b", "K"};
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
        Session *session = session_of(TRACED, 80, 24);
        session_type(session, "Tab Tab");
        session_type(session, settings[i]);
        session_type(session, "E Home");
        for (int row = 0; row < 8; row++) {
            const uint64_t expected = weight_of_row(session);
            AUTO_FREE char *before = xstrdup(session_screen(session));
            session_type(session, "W");
            assert_string_equal(event_of(session), "woken-by");
            if (session->app->result->passed->weight != expected)
                fail_msg("after '%s', the wakers do not add up to this row:\n%s", settings[i], before);
            session_type(session, "W");
            assert_same_screen(session, before);
            session_type(session, "Down");
        }
        session_free(session);
    }
}

TEST(where_the_chart_has_no_sample_the_wakers_are_those_of_the_selected_function)
{
    Session *session = session_of(DEMO, 80, 24);
    session_type(session, ":event=off-cpu Enter 8 ) ) ) )");
    for (int column = 0; column < 200 && !strstr(session_screen(session), " no sample at "); column++)
        session_type(session, "Right");
    assert_screen_has(session, " no sample at ");
    const Result *result = session->app->result;
    const uint64_t total = key_total(result, result_key_for(result, session->app->view->selection.frame))->weight;
    assert_in_range(total, 1, result->passed->weight - 1);
    session_type(session, "W");
    assert_string_equal(event_of(session), "woken-by");
    assert_int_equal(session->app->result->passed->weight, total);
    session_free(session);
}

TEST(a_waker_that_is_no_thread_has_no_id_among_the_samples)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, ":event=woken-by Enter 6");
    assert_screen_has(session, " [preempted]            [preempted]");
    session_free(session);
}

TEST(wakers_that_are_no_threads_are_no_process_either)
{
    Session *session = session_of(TRACED, 80, 50);
    session_type(session, ":event=woken-by Enter :split-by=process Enter");
    const Result *result = session->app->result;
    Tasks tasks = {0};
    assert_true(tasks_find(result, TASKS_BY_COST, &tasks));
    size_t count = 0;
    vec_foreach (task, &tasks.rows) {
        assert_true(task->pid != NO_THREAD || (task->kind == TASK_THREAD && task->depth == 1));
        count += task->pid == NO_THREAD;
    }
    assert_true(count > 1);
    foreach_passing (at, result) {
        const Thread *waker = &result->profile->threads.items[at.sample.thread];
        if (waker->pid == NO_THREAD)
            assert_string_equal(frame_at(result->profile, path_root(&result->paths, at.path).frame)->name, waker->comm);
    }
    tasks_free(&tasks);
    session_free(session);
}

TEST(a_number_of_waits_is_not_shown_as_a_time)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, ":event=off-cpu Enter :weight=samples Enter");
    assert_screen_has(session, "Tot%   Count");
    session_type(session, "6");
    assert_screen_lacks(session, " 1 ns ");
    session_free(session);
}

TEST(the_waits_of_a_waker_lead_on_to_their_wakers_and_each_step_can_be_taken_back)
{
    static const char *const starts[] = {"/ await_item Enter W Tab", "T 0.3-1.1 Enter / await_item Enter W Tab",
                                         ": event Space meanwhile Enter"};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++) {
        Session *session = session_of(TRACED, 80, 24);
        session_type(session, starts[i]);
        session_type(session, ": state Space blocked Enter Home");
        assert_string_equal(event_of(session), "meanwhile");
        const uint64_t expected = weight_of_row(session);
        assert_true(expected > 0);
        AUTO_FREE char *before = xstrdup(session_screen(session));
        for (const char *const *way = (const char *const[]){"W", "Backspace", "Tab Backspace", NULL}; *way; way++) {
            session_type(session, "W");
            assert_string_equal(event_of(session), "woken-by");
            assert_int_equal(session->app->result->passed->weight, expected);
            session_type(session, *way);
            assert_same_screen(session, before);
        }
        session_free(session);
    }
}

TEST(backspace_returns_to_the_waits_after_the_places_that_were_visited_since)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, "4 1 / await_item Enter");
    AUTO_FREE char *before = xstrdup(session_screen(session));
    session_type(session, "W");
    assert_screen_has(session, "Tab meanwhile");
    session_type(session, "Tab 4 Backspace");
    assert_string_equal(event_of(session), "meanwhile");
    session_type(session, "Backspace");
    assert_same_screen(session, before);
    session_free(session);
}

TEST(a_wait_spreads_over_its_span_and_loses_nothing)
{
    enum { SLICES = 41 };
    Session *session = session_of(TRACED, 80, 24);
    for (int is_clipped = 0; is_clipped < 2; is_clipped++) {
        session_type(session, is_clipped ? "T 0.25-0.9 Enter" : "");
        const Result *result = session->app->result;
        StateWeights slices[SLICES] = {0};
        Tasks tasks = {0};
        Timeline timeline = {0};
        assert_true(tasks_find(result, TASKS_BY_COST, &tasks) &&
                    timeline_cut(&timeline, result, slices_across(result_time(result), SLICES), tasks.row_of_thread,
                                 tasks.rows.count));
        timeline_add_rows(&timeline, 0, tasks.rows.items->end, slices);
        double longest = 2 * (double)timeline.slices.step;
        for (State kind = 0; kind < STATES; kind++) {
            uint64_t sum = 0;
            for (size_t i = 0; i < SLICES; i++) {
                sum += slices[i].in[kind];
                assert_true((double)(slices[i].in[STATE_BLOCKED] + slices[i].in[STATE_PREEMPTED]) <= longest);
            }
            assert_int_equal(sum, cost_in_state(&result->series, result->passed, kind));
        }
        tasks_free(&tasks);
        timeline_free(&timeline);
    }
    session_free(session);
}

TEST(filters_of_waits_do_not_stand_in_the_way_of_the_next_event)
{
    Session *session = session_of(TRACED, 80, 24);
    session_type(session, ": state Space blocked Enter W Tab Tab Tab");
    assert_string_equal(event_of(session), "sched:sched_switch");
    assert_int_equal(session->app->result->passed->count, session->app->result->all->count);
    session_free(session);
}

TEST(without_the_data_a_key_says_what_to_record)
{
    Session *session = session_of_cpu_time(80, 24);
    for (const char *const *key = (const char *const[]){"W", "_", NULL}; *key; key++) {
        session_type(session, *key);
        assert_screen_has(session, "record --waits");
    }
    session_free(session);
}

/* The place of a wait in two functions, of which the second calls or has inlined the first. */
static const char *place_among(const char *const names[2], const char *file, bool is_inlined, StackEnd end)
{
    Profile *draft = builder_new("made up", NEEDS_ALL);
    uint32_t dso = builder_add_dso(draft, (Dso){.path = "/opt/shop", .name = "shop", .kind = DSO_FILE}), locations[2];
    SourceLine line = {builder_add_source(draft, (Source){.path = file, .dso = dso}), 1};
    Frame frames[2];
    for (int i = 0; i < 2; i++)
        frames[i] =
            (Frame){.function = builder_add_function(draft, (Function){dso, names[i], NULL, !strstr(names[i], "+0x")}),
                    .line = line};
    for (int i = 0; i < 2; i++)
        locations[i] = builder_add_location(draft, (Location){.dso = dso, .frame_count = is_inlined && !i ? 2 : 1},
                                            (Frame[]){frames[i], frames[is_inlined || i], frames[1]});
    uint32_t stack = builder_add_stack(draft, (CallChain){locations, 2, 2, (uint8_t)end});
    builder_add_event(draft, (Event){.name = "off-cpu", .derivation = DERIVED_OFF_CPU});
    builder_finish(draft);
    AUTO_FREE FrameOfStack *places = wait_places_find(draft, &(IndexVec){&stack, .count = 1}, &(Cancel){0});
    const FrameOfStack place = wait_place_shown(draft, &draft->stacks.items[stack], *places);
    uint32_t frame = MAX(place.frame, draft->locations.items[locations[1 - place.level]].first_frame);
    const char *name = names[frame_at(draft, frame)->function == frames[1].function];
    profile_free(draft);
    return name;
}

TEST(a_wait_lies_outside_what_is_inlined_from_a_library)
{
    const char *const names[] = {"wait<pool()::<lambda()> >", "pool"},
                      *header = "/usr/include/c++/12/condition_variable";
    assert_string_equal(place_among(names, header, true, END_COMPLETE), "pool");
    assert_string_equal(place_among(names, "/src/queue.h", true, END_COMPLETE), names[0]);
    assert_string_equal(place_among(names, header, false, END_COMPLETE), names[0]);
}

TEST(a_wait_that_is_truncated_before_the_program_lies_in_its_last_frame)
{
    const char *const names[] = {"pthread_cond_wait", "JVM_Sleep"};
    assert_string_equal(place_among(names, "a.c", false, END_NO_CFI), "JVM_Sleep");
    assert_string_equal(place_among(names, "a.c", false, END_COMPLETE), "pthread_cond_wait");
}

TEST(a_wait_in_a_function_without_a_name_lies_in_the_call_that_it_made)
{
    assert_string_equal(place_among((const char *[]){"pthread_join", "shop+0x40"}, "a.c", false, END_COMPLETE),
                        "pthread_join");
    const char *const interpreted[] = {"InterpreterRuntime::monitorenter", "Interpreter"};
    assert_string_equal(place_among(interpreted, "a.c", false, END_COMPLETE), interpreted[0]);
    assert_string_equal(place_among((const char *[]){"pthread_join", "finish"}, "a.c", false, END_COMPLETE), "finish");
}

TEST(the_screens)
{
    Session *session = session_of(SYSTEM_WIDE, 80, 24);
    session_type(session, "4");
    assert_screen(session, "waits-threads");
    session_type(session, "1 S _ J");
    assert_screen(session, "waits");
    session_type(session, "/ await_item Enter W");
    assert_screen(session, "waits-wakers");
    session_free(session);
}

RUN(CASE(a_recording_of_switches_opens_on_their_time_and_tab_comes_to_every_event),
    CASE(the_wakers_of_a_row_weigh_what_its_waits_do_and_the_same_key_returns),
    CASE(where_the_chart_has_no_sample_the_wakers_are_those_of_the_selected_function),
    CASE(a_waker_that_is_no_thread_has_no_id_among_the_samples), CASE(wakers_that_are_no_threads_are_no_process_either),
    CASE(a_number_of_waits_is_not_shown_as_a_time),
    CASE(the_waits_of_a_waker_lead_on_to_their_wakers_and_each_step_can_be_taken_back),
    CASE(backspace_returns_to_the_waits_after_the_places_that_were_visited_since),
    CASE(a_wait_spreads_over_its_span_and_loses_nothing),
    CASE(filters_of_waits_do_not_stand_in_the_way_of_the_next_event), CASE(without_the_data_a_key_says_what_to_record),
    CASE(a_wait_lies_outside_what_is_inlined_from_a_library),
    CASE(a_wait_that_is_truncated_before_the_program_lies_in_its_last_frame),
    CASE(a_wait_in_a_function_without_a_name_lies_in_the_call_that_it_made), CASE(the_screens))
