#include "ui/text/inputs.h"

#include "base/file.h"
#include "base/text.h"
#include "model/query/missing_parts.h"

#include <inttypes.h>
#include <stddef.h>

static void add_fact(Buffer *text, const char *label, const char *value)
{
    if (!value)
        return;
    buffer_printf(text, "  %-13s ", label);
    buffer_add_safe(text, value);
    buffer_add(text, "\n");
}

static void add_event(const Event *event, const Run *run, Buffer *text)
{
    static const char *const graphs[] = {"no call graph", "frame-pointer call graph", "DWARF call graph",
                                         "LBR call graph"};
    AUTO_BUFFER line = {0};
    if (!run_has(run, RUN_COUNTS))
        buffer_add(&line, event->name);
    else if (run->format)
        buffer_printf(&line, "%s: %" PRIu64 " samples", event->name, event->sample_count);
    else
        buffer_printf(&line, "%s: %" PRIu64 " samples, %s %" PRIu64 ", %s", event->name, event->sample_count,
                      event->is_frequency ? "frequency" : "period", event->period, graphs[event->call_graph]);
    if (event->call_graph == CALL_GRAPH_DWARF)
        buffer_printf(&line, " from dumps of %" PRIu32 " bytes", event->dump_size);
    if (event->max_stack)
        buffer_printf(&line, ", recorded max-stack %" PRIu32, event->max_stack);
    add_fact(text, "event", buffer_string(&line));
}

/* Each value that the runs have, once. */
static void add_values(const Side *side, const char *label, size_t member, Buffer *text)
{
    enum { MOST_VALUES = 4 };
    Map seen = {0};
    for (uint32_t i = 0; i < side->count; i++) {
        const char *value = *(const char *const *)((const char *)&side->items[i] + member);
        if (value && map_intern(&seen, (uintptr_t)value, 0, i) == i && seen.count <= MOST_VALUES)
            add_fact(text, seen.count == 1 ? label : "", value);
    }
    if (seen.count > MOST_VALUES)
        buffer_printf(text, "  %-13s and %zu more\n", "", seen.count - MOST_VALUES);
    map_free(&seen);
}

static void add_runs(const Profile *profile, Buffer *text)
{
    AUTO_FREE uint64_t *counts = xcalloc(profile->runs.count, sizeof *counts);
    const Range samples = event_samples(profile, profile_baseline(profile) ? 0 : NONE);
    for (size_t number = samples.start; number < samples.end; number++)
        counts[profile->threads.items[profile_sample(profile, number).thread].run]++;
    buffer_add(
        text,
        "\nRuns, by the numbers that stand before their pids\n  Run   Samples      Lost    Start  Duration  Input\n");
    for (size_t i = 0; i < profile->runs.count; i++) {
        const Run *run = &profile->runs.items[i];
        uint64_t start = run->start_time + run->time_shift;
        buffer_printf(text, "  %3" PRIu32 "  ", run->session + 1);
        if (!run_has(run, RUN_COUNTS))
            buffer_printf(text, "%8s", "-");
        else
            buffer_add_decimal(text, counts[i], 8);
        if (run->start_time)
            buffer_printf(text, "  %8" PRIu64 " %7.3fs %8.3fs  ", MAX(run->lost_records, run->lost_samples),
                          (double)(start - MIN(start, profile->start_time)) / 1e9, (double)run->duration / 1e9);
        else
            buffer_printf(text, "  %8s %8s %9s  ", "-", "-", "-");
        buffer_add_safe(text, run->name);
        buffer_add(text, run->is_baseline ? " (old)\n" : "\n");
    }
}

static void add_machines(const Side *side, Buffer *text)
{
    add_values(side, "host", offsetof(Run, host), text);
    add_values(side, "architecture", offsetof(Run, arch), text);
    add_values(side, "cpu", offsetof(Run, cpu), text);
    add_values(side, "kernel", offsetof(Run, kernel_release), text);
}

void inputs_describe_machines(const Profile *profile, Buffer *text)
{
    const Side side = profile_side(profile, false), old = profile_side(profile, true);
    add_machines(&side, text);
    add_values(&old, "baseline host", offsetof(Run, host), text);
}

void inputs_describe(const Profile *profile, Buffer *text)
{
    const Side side = profile_side(profile, false), old = profile_side(profile, true);
    const Run *run = side.items;
    if (side.count > 1)
        buffer_printf(text, "%zu runs%s", side.count,
                      side.session_count == 1           ? ", which are slices of one recording"
                      : side.session_count < side.count ? ", some of which are slices of one recording"
                                                        : "");
    else
        buffer_printf(text, "%s%s", run->format ? "Profile" : "Recording", run->is_archive ? " (from an archive)" : "");
    buffer_add(text, "\n");
    add_values(&side, "file", offsetof(Run, path), text);
    add_values(&old, "baseline", offsetof(Run, path), text);
    add_machines(&side, text);
    add_values(&side, "perf version", offsetof(Run, perf_version), text);
    add_values(&side, "command", offsetof(Run, command), text);
    add_values(&side, "format", offsetof(Run, format), text);
    AUTO_BUFFER lacks = {0};
    add_missing_parts(profile, &lacks);
    add_fact(text, "has no", lacks.count ? buffer_string(&lacks) : NULL);
    if (!profile_run_without(profile, RUN_TIMES))
        buffer_printf(text, "  %-13s %.3f s%s\n", "duration", (double)side.duration / 1e9,
                      side.session_count > 1 ? ", with all started together" : "");
    vec_foreach (event, &profile->events)
        add_event(event, run, text);
    AUTO_FREE char *lost = xprintf("%" PRIu64 " records, %" PRIu64 " samples", side.lost_records, side.lost_samples);
    add_fact(text, "lost",
             side.lost_records || side.lost_samples ? lost
             : profile_imported_run(profile)        ? NULL
                                                    : "nothing");
    if (side.count > 1 || old.count > 1)
        add_runs(profile, text);
}

void add_side_name(const Side *side, Buffer *text)
{
    buffer_add(text, path_base(side->items->path));
    if (side->count > 1 && side->items->path == vec_last(side).path)
        buffer_printf(text, " (%zu runs)", side->count);
    else if (side->count > 1)
        buffer_printf(text, " +%zu", side->count - 1);
}
