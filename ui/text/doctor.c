#include "ui/text/doctor.h"

#include "base/text.h"
#include "model/health/health.h"
#include "ui/text/own_code.h"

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
    static const char *const graphs[] = {"no call graph", "frame-pointer call graph", "DWARF call graph",
                                         "LBR call graph"};
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%s: %" PRIu64 " samples, %s %" PRIu64 ", %s", event->name, event->sample_count,
                  event->is_frequency ? "frequency" : "period", event->period, graphs[event->call_graph]);
    if (event->call_graph == CALL_GRAPH_DWARF)
        buffer_printf(&line, " from dumps of %" PRIu32 " bytes", event->dump_size);
    if (event->max_stack)
        buffer_printf(&line, ", recorded max-stack %" PRIu32, event->max_stack);
    add_fact(text, "event", buffer_string(&line));
}

static void add_recording(const Profile *profile, Buffer *text)
{
    const Run *run = profile_run(profile), *baseline = profile_baseline(profile);
    buffer_add(text, run->is_archive ? "Recording (from an archive)\n" : "Recording\n");
    add_fact(text, "file", run->path);
    add_fact(text, "baseline", baseline ? baseline->path : NULL);
    add_fact(text, "host", run->host);
    add_fact(text, "architecture", run->arch);
    add_fact(text, "cpu", run->cpu);
    add_fact(text, "kernel", run->kernel_release);
    add_fact(text, "perf version", run->perf_version);
    add_fact(text, "command", run->command);
    buffer_printf(text, "  %-13s %.3f s\n", "duration", (double)run->duration / 1e9);
    vec_foreach (event, &profile->events)
        add_event(event, text);
    AUTO_FREE char *lost = xprintf("%" PRIu64 " records, %" PRIu64 " samples", run->lost_records, run->lost_samples);
    add_fact(text, "lost", run->lost_records || run->lost_samples ? lost : "nothing");
}

static void add_ends(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    Cost ends[END_KINDS] = {0};
    for (uint32_t path = 0; path < result->paths.count; path++)
        cost_add(&(SeriesList){.count = 1}, &ends[profile->stacks.items[result->paths.items[path].stack].end],
                 path_cost(result, path));
    buffer_printf(text, "\nHow the %sstacks of ", profile_baseline(profile) ? "new run's " : "");
    buffer_add_safe(text, result_event(result)->name);
    buffer_add(text, result->passed->count == result->all->count ? " end\n" : " that pass the filters end\n");
    for (StackEnd end = 0; end < END_KINDS; end++)
        if (ends[end].count)
            buffer_printf(text, "  %6s  %-15s %" PRIu32 " sample%s\n",
                          share_text(ends[end].weight, result->passed->weight).text, stack_end_name(end),
                          ends[end].count, ends[end].count == 1 ? "" : "s");
}

static void add_finding(const Result *result, Finding *finding, Buffer *text)
{
    buffer_printf(text, "  %6s  ", share_text(finding->weight, result->passed->weight).text);
    buffer_add_safe(text, finding->title);
    for (char *rest = finding->evidence, *line; (line = text_next_line(&rest));) {
        buffer_add(text, "\n          ");
        buffer_add_safe(text, line);
    }
    buffer_printf(text, "%s%s\n", *finding->fix ? "\n          fix: " : "", finding->fix);
}

/* Those of under 1% share a line, as far as they stay small together too. */
static void add_faults(const Result *result, Finding *faults, size_t count, Buffer *text)
{
    enum { MOST_TITLES = 4, MOST_FOLDED_PERCENT = 10 };
    buffer_add(text, count ? "\nProblems, with the share of the cost that each affects\n" : "");
    size_t big = count;
    for (uint64_t folded = 0; big && percent_of(faults[big - 1].weight, result->passed->weight) < 1; big--) {
        folded += faults[big - 1].weight;
        if (percent_of(folded, result->passed->weight) > MOST_FOLDED_PERCENT)
            break;
    }
    for (size_t i = 0; i < big; i++)
        add_finding(result, &faults[i], text);
    for (size_t i = big; i < MIN(count, big + MOST_TITLES); i++) {
        buffer_add(text, i == big ? "     <1%  each: " : "; ");
        buffer_add_safe(text, faults[i].title);
    }
    if (count > big + MOST_TITLES)
        buffer_printf(text, "; and %zu more", count - big - MOST_TITLES);
    buffer_add(text, count > big ? "\n" : "");
}

static Interner subjects_of(const Findings *findings)
{
    Interner names = {0};
    vec_foreach (finding, findings)
        if (finding->dso)
            intern_string(&names, finding->dso->kind == DSO_JIT ? finding->dso->name : finding->dso->path);
    return names;
}

/* A finding says all that its DSO's warning does. Such a warning starts with the name and a colon. */
static bool is_spelt_out(const Interner *subjects, const char *warning)
{
    for (const char *colon = warning; (colon = strchr(colon, ':')); colon++)
        if (intern_find(subjects, warning, (size_t)(colon - warning)) != NONE)
            return true;
    return false;
}

/* Returns whether there are any. */
static bool add_warnings(const Profile *profile, const Findings *findings, Buffer *text)
{
    size_t count = 0;
    Interner subjects = subjects_of(findings);
    vec_foreach (warning, &profile->warnings) {
        if (is_spelt_out(&subjects, *warning))
            continue;
        buffer_add(text, count++ ? "  " : "\nWarnings\n  ");
        buffer_add_safe(text, *warning);
        buffer_add(text, "\n");
    }
    interner_free(&subjects);
    return count;
}

static void add_verdict(const Result *result, const Findings *findings, Buffer *text)
{
    uint64_t affected = 0;
    bool has_faults = findings->count && findings->items->is_fault;
    vec_foreach (finding, findings)
        affected += finding->is_fault ? finding->weight : 0;
    if (has_faults && percent_of(affected, result->passed->weight) < 1)
        buffer_add(text, "\nNearly all clear: the problems below affect less than 1% of the cost.\n");
    else if (!has_faults)
        buffer_printf(text, "\nAll clear: %s, and every binary was found.\n",
                      result_event(result)->call_graph != CALL_GRAPH_DWARF ? "the recorded chains look sound"
                      : result->truncated->count                           ? "every stack that exists is whole"
                                                                           : "no stack is truncated");
}

void doctor_describe(const Result *result, Buffer *text)
{
    Findings findings = {0};
    health_examine(result, &findings);
    add_recording(result->profile, text);
    if (result->passed->count) {
        add_ends(result, text);
    } else {
        AUTO_BUFFER reason = {0};
        result_explain_emptiness(result, &reason);
        buffer_add(text, "\nNo stacks to examine: ");
        buffer_add_safe(text, result->paths.count ? "only the old run has any" : buffer_string(&reason));
        buffer_add(text, "\n");
    }
    if (!add_warnings(result->profile, &findings, text) && result->passed->count)
        add_verdict(result, &findings, text);
    size_t faults = 0;
    while (faults < findings.count && findings.items[faults].is_fault)
        faults++;
    add_faults(result, findings.items, faults, text);
    for (size_t i = faults; i < findings.count; i++) {
        buffer_add(text, i == faults ? "\nNotes\n" : "");
        add_finding(result, &findings.items[i], text);
    }
    if (result->query.my_code)
        own_code_describe(result, text);
    findings_free(&findings);
}
