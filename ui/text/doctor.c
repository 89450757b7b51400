#include "ui/text/doctor.h"

#include "base/text.h"
#include "model/health.h"

#include <inttypes.h>

static void add_fact(Buffer *text, const char *label, const char *value)
{
    if (!value)
        return;
    buffer_printf(text, "  %-13s ", label);
    buffer_add_safe(text, value);
    buffer_add(text, "\n");
}

static void add_event(const Event *event, Buffer *text)
{
    static const char *const graphs[] = {"no call graph", "chains from the kernel", "stack dumps",
                                         "branch call stacks"};
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%s: %" PRIu64 " samples, %s %" PRIu64 ", %s", event->name, event->sample_count,
                  event->is_frequency ? "frequency" : "period", event->period, graphs[event->call_graph]);
    if (event->call_graph == CALL_GRAPH_DUMP)
        buffer_printf(&line, " of %" PRIu32 " bytes", event->dump_size);
    if (event->max_stack)
        buffer_printf(&line, ", recorded max-stack %" PRIu32, event->max_stack);
    add_fact(text, "event", buffer_string(&line));
}

static void add_recording(const Profile *profile, Buffer *text)
{
    const Origin *origin = &profile->origin;
    buffer_add(text, profile->is_archive ? "Recording (from an archive)\n" : "Recording\n");
    add_fact(text, "file", profile->path);
    add_fact(text, "baseline", profile->baseline_path);
    add_fact(text, "host", origin->host);
    add_fact(text, "architecture", origin->arch);
    add_fact(text, "cpu", origin->cpu);
    add_fact(text, "kernel", origin->kernel_release);
    add_fact(text, "perf version", origin->perf_version);
    add_fact(text, "command", origin->command);
    buffer_printf(text, "  %-13s %.3f s\n", "duration", (double)(profile->end_time - profile->start_time) / 1e9);
    vec_foreach (event, &profile->events)
        add_event(event, text);
    buffer_printf(text, "  %-13s %" PRIu64 " records, %" PRIu64 " samples\n", "lost", profile->lost_records,
                  profile->lost_samples);
}

static void add_ends(const Result *result, Buffer *text)
{
    Cost ends[END_KINDS] = {0};
    vec_foreach (path, &result->paths)
        cost_add(&ends[result->profile->stacks.items[path->stack].end], &path->cost);
    buffer_add(text, "\nHow the stacks of ");
    buffer_add_safe(text, result->profile->events.items[result->filter.event].name);
    buffer_add(text, " end\n");
    for (StackEnd end = 0; end < END_KINDS; end++)
        if (ends[end].count)
            buffer_printf(text, "  %5.1f%%  %-15s %" PRIu32 " samples\n",
                          percent_of(ends[end].weight, result->passed.weight), stack_end_name(end), ends[end].count);
}

static void add_finding(const Result *result, Finding *finding, Buffer *text)
{
    buffer_printf(text, "  %5.1f%%  ", percent_of(finding->weight, result->passed.weight));
    buffer_add_safe(text, finding->title);
    for (char *rest = finding->evidence, *line; (line = text_next_line(&rest));) {
        buffer_add(text, "\n          ");
        buffer_add_safe(text, line);
    }
    buffer_printf(text, "\n          fix: %s\n", finding->fix);
}

/* A finding says all that its DSO's warning does. */
static bool is_about_dso(const Profile *profile, const char *warning)
{
    vec_foreach (dso, &profile->dsos)
        if ((dso->problem || dso->flaw) && (starts_with(warning, dso->path) || starts_with(warning, dso->name)))
            return true;
    return false;
}

void doctor_describe(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    add_recording(profile, text);
    if (result->passed.count)
        add_ends(result, text);
    size_t warned = 0;
    vec_foreach (warning, &profile->warnings) {
        if (is_about_dso(profile, *warning))
            continue;
        buffer_add(text, warned++ ? "  " : "\nWarnings\n  ");
        buffer_add_safe(text, *warning);
        buffer_add(text, "\n");
    }
    Findings findings = {0};
    health_examine(result, &findings);
    if (result->passed.count && !warned && (!findings.count || !findings.items->is_fault))
        buffer_add(text, "\nAll clear: no stack is cut short, and every binary was found.\n");
    vec_foreach (finding, &findings) {
        if (finding == findings.items || finding->is_fault != finding[-1].is_fault)
            buffer_add(text, finding->is_fault ? "\nProblems, with the share of the cost that each affects\n"
                                               : "\nMore detail is possible\n");
        add_finding(result, finding, text);
    }
    findings_free(&findings);
}
