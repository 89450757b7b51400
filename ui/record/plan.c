#include "ui/record/plan.h"

#include "base/text.h"
#include "model/load/record/growing_file.h"
#include "model/query/fields.h"
#include "ui/record/causes.h"
#include "ui/record/event_list.h"
#include "ui/record/runtimes/runtime.h"
#include "ui/record/switch_rate.h"

#include <inttypes.h>

enum { KILOBYTE = 1 << 10, MEGABYTE = 1 << 20 };
enum { SAMPLE_WITHOUT_DUMP = 512, PERFS_OWN_DUMP = 8 * KILOBYTE, SMALLEST_BUFFER = 128 * KILOBYTE };

/* None is a round number, so that sampling does not fall into step with a timer. */
static const uint32_t frequencies[] = {999, 499, 199, 99, 49};

static const char *const extra_names[EXTRAS] = {
    [EXTRA_BUILD_ID_MMAP] = "buildid-mmap",  [EXTRA_CONTROL] = "control", [EXTRA_NO_BPF_EVENT] = "no-bpf-event",
    [EXTRA_SAMPLE_CPU] = "sample-cpu",       [EXTRA_CLOCK] = "clockid",   [EXTRA_MAP_TIMEOUT] = "proc-map-timeout",
    [EXTRA_USER_CHAINS] = "user-callchains",
};

/* Frames are large on s390x and POWER. Where there are many waits, perf would lose records unless their dumps were
 * halved. Node's event loop has one frame of up to 16 KiB, and needs that on top. */
static uint32_t chosen_dump(const RecordPlan *plan)
{
    uint32_t size = starts_with(plan->host.arch, "s390") || starts_with(plan->host.arch, "ppc") ? 32 : 16;
    return (size / (plan->waits >= WAITS_STACKS && plan->waits_often ? 2 : 1) + (plan->runs_node ? 16 : 0)) * KILOBYTE;
}

static uint64_t sample_size(const RecordPlan *plan)
{
    const char *mode = plan->options->call_graph;
    uint64_t dump = !mode ? chosen_dump(plan) : starts_with(mode, "dwarf") ? PERFS_OWN_DUMP : 0;
    if (mode && starts_with(mode, "dwarf,"))
        parse_unsigned(mode + strlen("dwarf,"), UINT16_MAX, &dump);
    return dump + SAMPLE_WITHOUT_DUMP;
}

static uint32_t frequency_up_to(uint64_t limit)
{
    size_t i = 0;
    while (frequencies[i] > limit && i + 1 < ARRAY_LENGTH(frequencies))
        i++;
    return frequencies[i];
}

static uint32_t wanted_frequency(const RecordPlan *plan)
{
    enum { SAMPLES_A_SECOND = 8000 };
    uint64_t busy_cpus = plan->options->all_cpus ? plan->host.cpus : 1;
    return plan->options->frequency ? plan->options->frequency
                                    : frequency_up_to(MIN(SAMPLES_A_SECOND / busy_cpus, plan->host.most_frequency));
}

/* A buffer must last while perf waits for a CPU. */
static uint64_t safe_frequency(const RecordPlan *plan)
{
    enum { BUFFERS_A_SECOND = 20 };
    return plan->buffer * BUFFERS_A_SECOND / sample_size(plan);
}

static uint32_t frequency(const RecordPlan *plan)
{
    return plan->options->frequency ? (uint32_t)MIN(plan->options->frequency, plan->host.most_frequency)
                                    : MIN(wanted_frequency(plan), frequency_up_to(safe_frequency(plan)));
}

static uint64_t buffer_up_to(const Host *host, uint64_t limit)
{
    uint64_t size = MAX(SMALLEST_BUFFER, host->page_size);
    while (2 * size <= limit)
        size *= 2;
    return size;
}

/* About half a second of samples. The memory is locked, so all buffers together are bounded too. */
static uint64_t wanted_buffer(const RecordPlan *plan)
{
    enum { SWITCHES_A_SECOND = 8000, LEAST = 4 * MEGABYTE, MOST_IN_ALL = 256 * MEGABYTE, SHARE_OF_MEMORY = 16 };
    uint64_t samples = wanted_frequency(plan) + (plan->waits >= WAITS_STACKS ? SWITCHES_A_SECOND : 0);
    uint64_t most = MIN(MOST_IN_ALL, plan->host.memory / SHARE_OF_MEMORY) / plan->host.cpus;
    return buffer_up_to(&plan->host, MIN(MAX(samples * sample_size(plan) * 2 / 3, LEAST), most));
}

RecordPlan plan_choose(const RecordOptions *options, const Host *host, bool keeps_file, bool is_watched)
{
    RecordPlan plan = {options, *host, keeps_file, is_watched, .waits = options->waits ? WAITS_WAKERS : WAITS_NONE};
    /* Wall time adds running to waiting, so it needs a clock. The hardware sampler of s390x gives no call chains. */
    plan.counts_cycles = host->has_core_pmu && !host->is_guest && !starts_with(host->arch, "s390") && !options->waits &&
                         !options->events.count;
    plan.waits_often = options->waits && (options->all_cpus || processes_switch_often(options->pids));
    plan.runs_node = target_may_run(options, RUNS_NODE);
    plan.buffer = wanted_buffer(&plan);
    if (!host->is_root && host->paranoid >= 0)
        plan.buffer = MIN(plan.buffer, buffer_up_to(host, host->lockable));
    return plan;
}

static bool names_unknown_option(const char *complaint, const char *name)
{
    AUTO_FREE char *words = xprintf("unknown option `%s", name);
    return strstr(complaint, words);
}

static bool concede_extra(RecordPlan *plan, const char *complaint)
{
    for (PerfExtra extra = 0; extra < EXTRAS; extra++) {
        bool is_named = names_unknown_option(complaint, extra_names[extra]) ||
                        (extra == EXTRA_BUILD_ID_MMAP && strstr(complaint, "build id in mmap")) ||
                        (extra == EXTRA_CLOCK && strstr(complaint, "clockid") && strstr(complaint, "not supported"));
        if (is_named && !plan->lacks[extra])
            return plan->lacks[extra] = true;
    }
    return false;
}

static bool concede_buffer(RecordPlan *plan)
{
    uint64_t before = plan->buffer;
    plan->buffer = buffer_up_to(&plan->host, MIN(before / 2, plan->host.lockable));
    return plan->buffer < before;
}

bool plan_concede_kernel(RecordPlan *plan)
{
    bool needs_kernel = plan->waits >= WAITS_STACKS;
    plan->waits = MIN(plan->waits, WAITS_TIMES);
    return needs_kernel;
}

/* perf leaves out the kernel's samples by itself, but new kernels also want its call chains left out. */
static bool concede_kernel_chains(RecordPlan *plan)
{
    bool had_them = !plan->omits_kernel_chains;
    plan->omits_kernel_chains = true;
    return had_them;
}

bool plan_concede(RecordPlan *plan, const char *complaint)
{
    if (concede_extra(plan, complaint) || descendants_concede(&plan->descendants, complaint))
        return true;
    if (complaint_is_of_buffer(complaint))
        return concede_buffer(plan);
    if (plan->waits && names_unknown_option(complaint, "switch-events")) {
        plan->waits = WAITS_NONE;
        return true;
    }
    if (plan->waits == WAITS_WAKERS && !plan->guards_probes && /* context-switches takes no filter */
        (strstr(complaint, "sched") || strstr(complaint, "trac") || complaint_is_of_permission(complaint))) {
        plan->waits = WAITS_STACKS;
        return true;
    }
    if (complaint_is_of_permission(complaint))
        return plan_concede_kernel(plan) || concede_kernel_chains(plan);
    bool counted_cycles = plan->counts_cycles;
    plan->counts_cycles = false;
    return counted_cycles;
}

void plan_list_concessions(const RecordPlan *plan, Warnings *notes)
{
    if (plan->options->waits && plan->waits == WAITS_NONE)
        warnings_add(notes, "no waits are recorded: this perf has no --switch-events; install a newer one");
    else if (plan->waits == WAITS_TIMES)
        warnings_add(notes,
                     "waits have no stacks, so there is `latency` but no `off-cpu`%s, as kernel.perf_event_paranoid is "
                     "%d: use sudo, or `sudo sysctl kernel.perf_event_paranoid=1`",
                     target_may_run(plan->options, RUNS_HOTSPOT) ? " outside Java" : "", plan->host.paranoid);
    else if (plan->waits == WAITS_STACKS)
        warnings_add(notes, "who ends a wait is not recorded, as perf cannot open sched:sched_waking: %s",
                     plan->host.is_root ? "it needs tracefs at /sys/kernel/tracing" : "use sudo");
    if (plan->guards_probes)
        warnings_add(notes, "%s not sampled, because on s390x that can crash a program that has probes",
                     plan->waits ? "the kernel, preemptions and interrupts are" : "the kernel is");
    descendants_note_left_out(&plan->descendants, notes);
    if (plan->options->frequency > plan->host.most_frequency)
        warnings_add(notes, "the rate is lowered to %" PRIu64 ", which is kernel.perf_event_max_sample_rate",
                     plan->host.most_frequency);
    if (plan->buffer < wanted_buffer(plan) && safe_frequency(plan) < wanted_frequency(plan))
        warnings_add(notes,
                     "only %" PRIu64 " KiB of buffer may be locked for each CPU, so %s: raise `ulimit -l` or "
                     "kernel.perf_event_mlock_kb",
                     plan->buffer / KILOBYTE, plan->options->frequency ? "samples may be lost" : "the rate is lowered");
}

bool plan_needs_pings(const RecordPlan *plan)
{
    return (plan->is_watched || plan->keeps_file) && !plan->lacks[EXTRA_CONTROL] && !plan->lacks_perf;
}

static void add(PerfCommand *command, const char *word)
{
    vec_push(&command->words, xstrdup(word));
}

/* Takes the value over. */
static void add_pair(PerfCommand *command, const char *option, char *value)
{
    add(command, option);
    vec_push(&command->words, value);
}

static char *chosen_event(const RecordPlan *plan, uint32_t own_frequency)
{
    AUTO_BUFFER terms = {0};
    if (own_frequency)
        buffer_printf(&terms, "freq=%" PRIu32 ",", own_frequency);
    if (plan->guards_probes)
        return xprintf("cpu-clock/freq=%" PRIu32 "/u", own_frequency);
    if (plan->options->all_cpus)
        buffer_printf(&terms, "config1=%#x,", HIDES_IDLE_LOOP);
    return plan->counts_cycles ? xstrdup("cycles")
           : terms.count       ? xprintf("cpu-clock/%sname=cpu-clock/", buffer_string(&terms))
                               : xstrdup("cpu-clock");
}

/* The states of sleep, and the flags of hard and soft interrupts. */
#define ONLY_BLOCKING "prev_state & 255"
#define OUTSIDE_INTERRUPTS "!(common_flags & 24)"

static void add_scheduler_event(const RecordPlan *plan, PerfCommand *command, const char *event, const char *guard)
{
    add_pair(command, "-e", xstrdup(event));
    if (plan->guards_probes)
        add_pair(command, "--filter", xstrdup(guard));
}

/* -F would also thin out the tracepoints, which take no period of their own. Beside them, each other event gets the
 * rate as a term. */
static void add_events(const RecordPlan *plan, PerfCommand *command)
{
    const RecordOptions *options = plan->options;
    bool spares_tracepoints = plan->waits == WAITS_WAKERS || plan->span_events;
    vec_foreach (list, &options->events)
        spares_tracepoints |= event_list_has_tracepoint(*list) && !options->frequency;
    uint32_t own_frequency = spares_tracepoints ? frequency(plan) : 0;
    vec_foreach (list, &options->events)
        add_pair(command, "-e", own_frequency ? event_list_with_frequency(*list, own_frequency) : xstrdup(*list));
    if (!options->events.count)
        add_pair(command, "-e", chosen_event(plan, own_frequency));
    if (plan->waits == WAITS_WAKERS) {
        add_scheduler_event(plan, command, "sched:sched_switch", ONLY_BLOCKING);
        add_scheduler_event(plan, command, "sched:sched_waking", OUTSIDE_INTERRUPTS);
    } else if (plan->waits == WAITS_STACKS) {
        add_pair(command, "-e", xstrdup("context-switches/period=1/"));
    }
    if (plan->span_events)
        add_pair(command, "-e", xstrdup(plan->span_events));
    if (plan->waits)
        add(command, "--switch-events");
    if (!spares_tracepoints)
        add_pair(command, "-F", xprintf("%" PRIu32, frequency(plan)));
}

/* Takes the value over, which is NULL for a switch. False if perf lacks the option. */
static bool add_extra(const RecordPlan *plan, PerfCommand *command, PerfExtra extra, char *value)
{
    if (!plan->lacks[extra])
        vec_push(&command->words, xprintf("--%s%s%s", extra_names[extra], value ? "=" : "", value ? value : ""));
    free(value);
    return !plan->lacks[extra];
}

/* With its table of build ids perf also caches the binaries, so a recording of one's own program still opens after a
 * rebuild. Ids in the mappings are what a stream can have, and are right in containers. */
static void add_build_ids(const RecordPlan *plan, PerfCommand *command)
{
    bool is_own_program = plan->keeps_file && !record_attaches(plan->options);
    if ((is_own_program || !add_extra(plan, command, EXTRA_BUILD_ID_MMAP, NULL)) && plan->keeps_file)
        add(command, "--buildid-all");
}

static PerfCommand command_up_to_output(const RecordPlan *plan, int control)
{
    const RecordOptions *options = plan->options;
    PerfCommand command = {.ignores_config = plan->host.has_perf_config};
    add(&command, "perf");
    add(&command, "record");
    add_events(plan, &command);
    add_pair(&command, "--call-graph",
             options->call_graph ? xstrdup(options->call_graph) : xprintf("dwarf,%" PRIu32, chosen_dump(plan)));
    if (plan->omits_kernel_chains)
        add_extra(plan, &command, EXTRA_USER_CHAINS, NULL);
    add_pair(&command, "-m",
             plan->buffer < MEGABYTE ? xprintf("%" PRIu64 "K", plan->buffer / KILOBYTE)
                                     : xprintf("%" PRIu64 "M", plan->buffer / MEGABYTE));
    add_build_ids(plan, &command);
    add_extra(plan, &command, EXTRA_CLOCK, xstrdup("mono")); /* the clock of jitdumps */
    if (!options->all_cpus) {
        add_extra(plan, &command, EXTRA_SAMPLE_CPU, NULL);
        add_extra(plan, &command, EXTRA_NO_BPF_EVENT, NULL); /* watching for BPF delays perf's end by a second */
    }
    if (record_attaches(options))
        add_extra(plan, &command, EXTRA_MAP_TIMEOUT, xstrdup("5000"));
    if (plan_needs_pings(plan))
        add_extra(plan, &command, EXTRA_CONTROL, xprintf("fd:%d", control));
    else if (plan->is_watched)
        add(&command, "--no-buffering");
    if (options->all_cpus)
        add(&command, "-a");
    const bool names_threads = plan->descendants.old_threads.count;
    if (names_threads)
        add(&command, "--inherit"); /* which -t turns off */
    if (options->pids)
        add_pair(&command, names_threads ? "-t" : "-p", descendants_spell(&plan->descendants, options->pids));
    return command;
}

static PerfCommand finished(PerfCommand command)
{
    vec_push(&command.words, NULL);
    command.words.count--;
    return command;
}

static void add_users_command(const RecordPlan *plan, PerfCommand *command)
{
    const StringVec *words = &plan->options->command;
    add(command, words->items[0]);
    vec_foreach (word, &plan->setup.arguments)
        add(command, *word);
    for (size_t i = 1; i < words->count; i++)
        add(command, words->items[i]);
    command->setup = &plan->setup;
}

static PerfCommand command_without_perf(const RecordPlan *plan)
{
    PerfCommand command = {0};
    if (plan->options->command.count)
        add_users_command(plan, &command);
    else
        add_pair(&command, "sleep", xprintf("%.9g", plan->options->duration > 0 ? plan->options->duration : INT32_MAX));
    return finished(command);
}

PerfCommand plan_command(const RecordPlan *plan, const char *output, int control)
{
    const RecordOptions *options = plan->options;
    if (plan->lacks_perf)
        return command_without_perf(plan);
    PerfCommand command = command_up_to_output(plan, control);
    add_pair(&command, "-o", xstrdup(output));
    if (options->command.count) {
        add(&command, "-q"); /* it shares its standard error with the command */
        add(&command, "--");
        add_users_command(plan, &command);
    } else if (options->duration > 0) {
        add(&command, "--");
        add_pair(&command, "sleep", xprintf("%.9g", options->duration));
    }
    return finished(command);
}

PerfCommand plan_trial_command(const RecordPlan *plan, int control)
{
    PerfCommand command = command_up_to_output(plan, control);
    add_pair(&command, "-o", xstrdup("-"));
    add_pair(&command, "--", xstrdup("true"));
    return finished(command);
}

void perf_command_spell(const PerfCommand *command, Buffer *text)
{
    if (command->setup && command->setup->variable) {
        const char *variable = command->setup->variable, *value = strchr(variable, '=') + 1;
        AUTO_BUFFER word = {0};
        add_shell_word(&word, value);
        buffer_printf(text, "%.*s%s ", (int)(value - variable), variable, buffer_string(&word) + 1);
    }
    buffer_printf(text, "%s%s", command->ignores_config ? "PERF_CONFIG=/dev/null " : "", command->words.items[0]);
    for (size_t i = 1; i < command->words.count; i++)
        add_shell_word(text, command->words.items[i]);
}

void perf_command_free(PerfCommand *command)
{
    vec_foreach (word, &command->words)
        free(*word);
    vec_free(&command->words);
}
