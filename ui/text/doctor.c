#include "ui/text/doctor.h"

#include "base/text.h"
#include "model/health/health.h"
#include "ui/text/inputs.h"
#include "ui/text/own_code.h"
#include "ui/text/weights.h"

#include <inttypes.h>

static void add_ends(const Result *result, Buffer *text)
{
    const Profile *profile = result->profile;
    Cost ends[END_KINDS] = {0};
    foreach_path (path, result)
        cost_add_one(&ends[path_stack(result, path)->end], (Cost[]){path_cost(result, path)});
    buffer_printf(text, "How the %sstacks of ", profile_baseline(profile) ? "new run's " : "");
    buffer_add_safe(text, result_event(result)->name);
    buffer_add(text, result->passed->count == result->all->count ? " end\n" : " that pass the filters end\n");
    for (StackEnd end = 0; end < END_KINDS; end++) {
        if (!ends[end].count)
            continue;
        buffer_printf(text, "  %6s  %-15s ", share_text(ends[end].weight, result->passed->weight).text,
                      stack_end_name(end));
        (result->series.values == VALUES_ARE_PERIODS ? add_amount : add_sample_count)(&result->series, &ends[end],
                                                                                      text);
        buffer_add(text, "\n");
    }
}

static void add_indented_lines(const char *lead, char *lines, Buffer *text)
{
    for (char *line; (line = text_next_line(&lines)); lead = "") {
        buffer_printf(text, "\n          %s", lead);
        buffer_add_safe(text, line);
    }
}

static void add_finding(const Result *result, Finding *finding, Buffer *text)
{
    buffer_printf(text, "  %6s  ", share_text(finding->weight, result->passed->weight).text);
    buffer_add_safe(text, finding->title);
    add_indented_lines("", finding->evidence, text);
    add_indented_lines("fix: ", finding->fix, text);
    buffer_add(text, "\n");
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
    enum { FEW_PERCENT = 10 };
    uint64_t affected = 0, unnamed = self_without_names(result);
    bool has_faults = findings->count && findings->items->is_fault;
    vec_foreach (finding, findings) {
        affected += finding->is_fault ? finding->weight : 0;
        unnamed = MAX(unnamed, finding->loses_names ? finding->weight : 0);
    }
    if (has_faults && percent_of(affected, result->passed->weight) >= 1 && !profile_imported_run(result->profile))
        return;
    if (profile_imported_run(result->profile))
        buffer_printf(text, "\nNothing %scan be checked: %s does not tell how its stacks were made.\n",
                      has_faults ? "more " : "", profile_imported_run(result->profile)->format);
    else if (percent_of(unnamed, result->passed->weight) >= FEW_PERCENT)
        buffer_printf(text, "\nNames are missing for %s of the cost.\n",
                      share_text(unnamed, result->passed->weight).text);
    else if (has_faults)
        buffer_add(text, "\nNearly all clear: the problems below affect less than 1% of the cost.\n");
    else
        buffer_printf(text, "\nAll clear: %s, and every binary was found.\n",
                      result_event(result)->call_graph != CALL_GRAPH_DWARF ? "the recorded chains look sound"
                      : result->truncated->count                           ? "every stack that exists is whole"
                                                                           : "no stack is truncated");
}

void doctor_describe_health(const Result *result, Buffer *text)
{
    Findings findings = {0};
    health_examine(result, &findings);
    if (result->passed->count) {
        add_ends(result, text);
    } else {
        AUTO_BUFFER reason = {0};
        result_explain_emptiness(result, &reason);
        buffer_add(text, "No stacks to examine: ");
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

void doctor_describe(const Result *result, Buffer *text)
{
    inputs_describe(result->profile, text);
    buffer_add(text, "\n");
    doctor_describe_health(result, text);
}
