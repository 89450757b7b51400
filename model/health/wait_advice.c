#include "model/health/wait_advice.h"

#include "base/text.h"
#include "model/profile/events.h"

/* perf adds the modifier itself when it may not sample the kernel. */
static bool excludes_kernel(const Event *event)
{
    const char *mark = event->name + strlen(event->name);
    while (mark > event->name && strchr("ukhpPGHSDWeI", mark[-1]))
        mark--;
    return mark > event->name && strchr(":/", mark[-1]) && strchr(mark, 'u') && !strchr(mark, 'k');
}

/* If switch records are there, waits were asked for, and `record` takes all of them that it may. */
const char *advice_to_record_waits(const Profile *profile)
{
    const bool has_switches =
        !profile_imported_run(profile) &&
        (profile_derived_event(profile, DERIVED_LATENCY) != NONE || profile_wait_event(profile) != NONE);
    return !has_switches ? "see `cgbrowse record --waits`"
                         : "only root may record that, with `sudo cgbrowse record --waits` and tracefs mounted";
}

static void advise(const Result *result, const char *title, const char *evidence, Findings *findings)
{
    const char *sudo = excludes_kernel(result->profile->events.items) ? "sudo " : "";
    AUTO_FREE char *fix =
        xprintf("%scgbrowse record --waits, or\n%sperf record %s", sudo, sudo, wait_recording_options);
    findings_add(findings, result->passed->weight, title, evidence, fix)->is_fault = false;
}

static const Event *find_switch_event(const Profile *profile)
{
    vec_foreach (event, &profile->events)
        if (event->sample_count && event_counts_switches(event))
            return event;
    return NULL;
}

/* In nanoseconds, or 0 if the event does not tell. */
static double cpu_time(const Result *result)
{
    const Event *event = result_event(result);
    if (event->unit == UNIT_NANOSECONDS)
        return starts_with(event->name, "offcpu") || result->query.weight ? 0 : (double)result->all->weight;
    return event->is_frequency && event->period && strstr(event->name, "cycles")
               ? 1e9 * result->all->count / (double)event->period
               : 0;
}

static void examine_idleness(const Result *result, Findings *findings)
{
    static const double shortest = 0.2e9;
    const Profile *profile = result->profile;
    const Run *run = profile_run(profile);
    double running = cpu_time(result),
           elapsed = (double)MAX(run->duration, run->last_exit - MIN(run->last_exit, run->start_time));
    bool has_idle_task = false;
    vec_foreach (thread, &profile->threads)
        has_idle_task |= !thread->tid;
    if (profile->runs.count > 1 || has_idle_task || !run->start_time || running <= 0 || elapsed < shortest ||
        running >= elapsed / 2)
        return;
    bool is_blind = excludes_kernel(result_event(result));
    AUTO_FREE char *evidence = xprintf("its samples account for %.2f s of %.2f s%s", running / 1e9, elapsed / 1e9,
                                       is_blind ? "; the kernel was not sampled, so the rest may be either" : "");
    advise(result,
           is_blind ? "the program was mostly in the kernel or waiting, and these samples do not say which"
                    : "the program was mostly off the CPU, and these samples do not say where",
           evidence, findings);
}

static void examine_thinned_switches(const Result *result, const Event *event, Findings *findings)
{
    if (event && (event->is_frequency || event->period > 1))
        advise(result, "only some switches were sampled, so the other waits have no stack",
               "-F and -c apply to every event without a period of its own", findings);
}

void examine_waits(const Result *result, Findings *findings)
{
    const Profile *profile = result->profile;
    const Event *switches = find_switch_event(profile);
    if (!(profile->has & NEEDS_DERIVED_EVENTS) || result->series.is_diff)
        return;
    if (profile_wait_event(profile) != NONE)
        examine_thinned_switches(result, switches, findings);
    else if (switches)
        advise(result, "switches are counted, but how long each wait took is not known",
               "the recording has no switch records, which --switch-events adds", findings);
    else if (profile_derived_event(profile, DERIVED_LATENCY) != NONE)
        advise(result, "the recording has switch records, but no stacks at the switches",
               "that is enough for --event latency, but not for wall-time", findings);
    else
        examine_idleness(result, findings);
}
