#include "base/text.h"
#include "ui/record/plan.h"
#include "ui/record/probes/span_setup.h"
#include "ui/record/transcript.h"

#include "tests/unit/support/unit.h"

#include <stdio.h>

static Host host_of(const char *arch, uint64_t cpus)
{
    Host host = {.has_core_pmu = true,
                 .is_root = true,
                 .paranoid = 2,
                 .most_frequency = 100000,
                 .cpus = cpus,
                 .page_size = 4096,
                 .memory = 64ULL << 30,
                 .lockable = 512 << 10};
    snprintf(host.arch, sizeof host.arch, "%s", arch);
    return host;
}

/* Also that the one note has `noted` in it, or that there is none. */
static void assert_chooses(RecordOptions options, Host host, const char *words, const char *noted)
{
    RecordPlan plan = plan_choose(&options, &host, true, false);
    PerfCommand command = plan_command(&plan, "perf.data", -1);
    AUTO_BUFFER line = {0};
    perf_command_spell(&command, &line);
    if (!strstr(buffer_string(&line), words))
        fail_msg("no '%s' in %s", words, line.items);
    Warnings notes = {0};
    plan_list_concessions(&plan, &notes);
    assert_int_equal(notes.count, noted != NULL);
    assert_true(!noted || strstr(notes.items[0], noted));
    warnings_free(&notes);
    perf_command_free(&command);
}

TEST(the_event_and_the_dump_suit_the_machine)
{
    RecordOptions plain = {.pids = "1"};
    Host guest = host_of("x86_64", 4), without_counters = host_of("aarch64", 4);
    guest.is_guest = true;
    without_counters.has_core_pmu = false;
    assert_chooses(plain, host_of("s390x", 4), "-e cpu-clock -F 999 --call-graph dwarf,32768 -m 16M", NULL);
    assert_chooses(plain, host_of("x86_64", 4), "-e cycles -F 999 --call-graph dwarf,16384 -m 8M", NULL);
    assert_chooses(plain, host_of("ppc64le", 4), "-e cycles -F 999 --call-graph dwarf,32768", NULL);
    assert_chooses(plain, guest, "-e cpu-clock -F 999 --call-graph dwarf,16384", NULL);
    assert_chooses(plain, without_counters, "-e cpu-clock -F 999", NULL);
    assert_chooses((RecordOptions){.waits = true}, host_of("x86_64", 4), "-e cpu-clock/freq=999,", NULL);
}

TEST(with_probes_on_s390x_no_stack_is_copied_on_the_way_out_of_the_kernel)
{
    const Host host = host_of("s390x", 4), other = host_of("x86_64", 4);
    assert_true(host_loses_probe_steps(&host) && !host_loses_probe_steps(&other));
    RecordOptions options = {.waits = true, .all_cpus = true, .spans = "handle"};
    RecordPlan plan = plan_choose(&options, &host, true, false);
    plan.span_events = "probes";
    plan.guards_probes = true;
    assert_false(plan_concede(&plan, "unknown tracepoint sched:sched_waking"));
    PerfCommand command = plan_command(&plan, "perf.data", -1);
    AUTO_BUFFER line = {0};
    perf_command_spell(&command, &line);
    perf_command_free(&command);
    assert_non_null(strstr(buffer_string(&line),
                           "record -e cpu-clock/freq=999/u -e sched:sched_switch --filter 'prev_state & 255' "
                           "-e sched:sched_waking --filter '!(common_flags & 24)' -e probes "));

    SpanSetup setup = {0};
    Error error;
    vec_push(&options.events, "page-faults");
    assert_false(span_setup_begin(&setup, &options, &host, &(SearchOptions){0}, &error));
    assert_non_null(strstr(error.text, "leave -e out"));
    vec_free(&options.events);
}

TEST(a_refused_counter_gives_way_to_the_clock)
{
    Host host = host_of("x86_64", 4);
    RecordOptions options = {.pids = "1"};
    RecordPlan plan = plan_choose(&options, &host, true, false);
    assert_true(plan_concede(&plan, "cycles: PMU Hardware doesn't support sampling"));
    assert_false(plan.counts_cycles);
    assert_false(plan_concede(&plan, "something else"));
}

TEST(a_large_machine_is_sampled_slowly_and_locks_little)
{
    RecordOptions all = {.all_cpus = true};
    assert_chooses(all, host_of("s390x", 8),
                   "-e cpu-clock/config1=0x1d1e,name=cpu-clock/ -F 999 --call-graph dwarf,32768 -m 16M", NULL);
    assert_chooses(all, host_of("s390x", 64), "-F 99 --call-graph dwarf,32768 -m 4M", NULL);
    assert_chooses(all, host_of("s390x", 512), "-F 49 --call-graph dwarf,32768 -m 512K", NULL);
}

TEST(the_rate_keeps_within_the_kernels_limit_and_the_users_buffer)
{
    Host user = host_of("s390x", 4), throttled = user;
    user.is_root = false;
    throttled.most_frequency = 250;
    assert_chooses((RecordOptions){0}, throttled, "-F 199 ", NULL);
    assert_chooses((RecordOptions){0}, user, "-F 199 --call-graph dwarf,32768 -m 512K", "the rate is lowered");
    assert_chooses((RecordOptions){.frequency = 4000}, user, "-F 4000 ", "samples may be lost");
    assert_chooses((RecordOptions){.call_graph = "fp"}, user, "-F 999 --call-graph fp -m 512K", NULL);
    user.lockable = 3 << 20;
    assert_chooses((RecordOptions){0}, user, "-F 999 --call-graph dwarf,32768 -m 2M", NULL);
}

static void assert_transcript(const char *written, size_t times, const char *shown, bool is_cut)
{
    Transcript *transcript = transcript_new();
    for (size_t i = 0; i < times; i++)
        transcript_add(transcript, written, strlen(written));
    AUTO_BUFFER text = {0};
    assert_int_equal(transcript_read(transcript, &text), is_cut);
    assert_true(starts_with(buffer_string(&text), shown) && ends_with(text.items, shown));
    assert_true(is_cut || text_equal(text.items, shown));
    transcript_free(transcript);
}

TEST(a_commands_output_becomes_plain_lines)
{
    assert_transcript("\033[1;31mred\033[0m\tx\r\n\n10%\r100%\n", 1, "red     x\n\n100%\n", false);
    assert_transcript("\033]0;title\aa\033]8;;link\033\\b\033(Bc\a\033[", 1, "abc\\x07\n", false);
    assert_transcript("a whole line\n", 100000, "a whole line\n", true);
}

RUN(CASE(the_event_and_the_dump_suit_the_machine),
    CASE(with_probes_on_s390x_no_stack_is_copied_on_the_way_out_of_the_kernel),
    CASE(a_refused_counter_gives_way_to_the_clock), CASE(a_large_machine_is_sampled_slowly_and_locks_little),
    CASE(the_rate_keeps_within_the_kernels_limit_and_the_users_buffer), CASE(a_commands_output_becomes_plain_lines))
