#include "model/profile/events.h"

#include "base/text.h"

const char folded_event_advice[] =
    "if the values of the folded text are periods of the other event, name that in full with --event";

Unit event_unit_by_name(const char *name)
{
    name += starts_with(name, "software/") ? strlen("software/") : 0;
    return starts_with(name, "cpu-clock") || starts_with(name, "task-clock") || starts_with(name, "offcpu-time")
               ? UNIT_NANOSECONDS
               : UNIT_COUNT;
}

const char *const derived_event_names[DERIVATIONS] = {NULL, "off-cpu", "wall-time", "woken-by", "latency"};

const char *const wait_recording_options =
    "-e cpu-clock -e context-switches/period=1/ --switch-events --call-graph dwarf";

uint32_t profile_first_event(const Profile *profile)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].sample_count)
            return i;
    return 0;
}

Derivation derivation_named(const char *name)
{
    for (Derivation derivation = DERIVED_OFF_CPU; derivation < DERIVATIONS; derivation++)
        if (text_equal(name, derived_event_names[derivation]))
            return derivation;
    return text_equal(name, MEANWHILE_EVENT) ? DERIVED_WALL_TIME : RECORDED;
}

uint32_t profile_event_derived_as(const Profile *profile, Derivation derivation)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].derivation == derivation)
            return i;
    return NONE;
}

uint32_t profile_derived_event(const Profile *profile, Derivation derivation)
{
    uint32_t event = profile_event_derived_as(profile, derivation);
    return event != NONE && profile->events.items[event].sample_count ? event : NONE;
}

uint32_t profile_wait_event(const Profile *profile)
{
    uint32_t event = profile_derived_event(profile, DERIVED_WALL_TIME);
    return event == NONE ? profile_derived_event(profile, DERIVED_OFF_CPU) : event;
}

bool profile_has_meanwhile(const Profile *profile)
{
    return profile_event_derived_as(profile, DERIVED_WALL_TIME) != NONE &&
           profile_event_derived_as(profile, DERIVED_WOKEN_BY) != NONE && !profile_baseline(profile);
}

static bool is_called(const Event *event, const char *const *names)
{
    size_t length = strcspn(event->name, "/#");
    while (*names &&
           !(starts_with(event->name, *names) && (strlen(*names) == length || event->name[strlen(*names)] == ':')))
        names++;
    return *names;
}

bool event_counts_switches(const Event *event)
{
    return is_called(event, (const char *const[]){"sched:sched_switch", "context-switches", "cs", NULL});
}

bool event_counts_wakings(const Event *event)
{
    return is_called(event, (const char *const[]){"sched:sched_waking", NULL});
}

void profile_explain_no_samples(const Profile *profile, Buffer *text)
{
    bool is_of_waits = false;
    vec_foreach (event, &profile->events)
        is_of_waits |= event_counts_switches(event);
    buffer_printf(text, "the recording has no samples%s",
                  is_of_waits ? "; a thread that sleeps throughout leaves none, but after `cgbrowse record --waits -p "
                                "PID`, --event wall-time shows where"
                              : "");
}

static void explain_missing_derivation(const Profile *profile, const char *name, const char *events, Buffer *text)
{
    static const char *const needs[DERIVATIONS] = {
        [DERIVED_OFF_CPU] = "-e context-switches/period=1/ --switch-events --call-graph dwarf",
        [DERIVED_WOKEN_BY] = "-e sched:sched_switch -e sched:sched_waking --switch-events --call-graph dwarf",
        [DERIVED_LATENCY] = "-e cpu-clock --switch-events --call-graph dwarf"};
    const bool is_meanwhile = text_equal(name, MEANWHILE_EVENT);
    const char *options = needs[is_meanwhile ? DERIVED_WOKEN_BY : derivation_named(name)];
    if (profile->sample_count)
        buffer_printf(text, "%s needs `perf record %s%s`; the recording has: %s", name,
                      is_meanwhile ? "-e cpu-clock " : "", options ? options : wait_recording_options, events);
    else
        profile_explain_no_samples(profile, text);
}

/* "cycles" also finds "cycles:u" and "cycles/period=9/". */
static bool starts_with_word(const char *event, const char *name)
{
    return starts_with(event, name) && event[strlen(name)] && strchr(":/,", event[strlen(name)]);
}

/* What follows the PMU in "cpu_core/cycles/P", or NULL. */
static const char *after_pmu(const char *event)
{
    const char *slash = strchr(event, '/');
    return slash && slash[1] && slash[1 + strcspn(slash + 1, "=/,")] != '=' ? slash + 1 : NULL;
}

uint32_t profile_find_event(const Profile *profile, const char *name, Error *error)
{
    if (!name)
        return profile_first_event(profile);
    uint32_t loose = NONE, in_pmu = NONE;
    AUTO_BUFFER names = {0};
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *event = &profile->events.items[i];
        if (text_equal(event->name, name))
            return i;
        if (loose == NONE && starts_with_word(event->name, name))
            loose = i;
        if (after_pmu(event->name) && starts_with_word(after_pmu(event->name), name) &&
            (in_pmu == NONE || event->sample_count > profile->events.items[in_pmu].sample_count))
            in_pmu = i;
        buffer_printf(&names, "%s%s", i ? ", " : "", event->name);
    }
    if (text_equal(name, MEANWHILE_EVENT) && profile_has_meanwhile(profile))
        return profile_event_derived_as(profile, DERIVED_WALL_TIME);
    if (loose != NONE || in_pmu != NONE)
        return loose == NONE ? in_pmu : loose;
    AUTO_BUFFER cause = {0};
    if (derivation_named(name))
        explain_missing_derivation(profile, name, buffer_string(&names), &cause);
    else
        buffer_printf(&cause, "no event is called '%s'; the recording has: %s", name, buffer_string(&names));
    error_set(error, "%s", buffer_string(&cause));
    return NONE;
}

bool events_are_twins(const Event *a, const Event *b)
{
    return after_pmu(a->name) && text_equal(after_pmu(a->name), after_pmu(b->name));
}

/* `record --waits` spells perf's options so. */
static bool was_recorded_for_waits(const Profile *profile)
{
    const char *command = profile_run(profile)->command;
    return command && !profile_baseline(profile) && strstr(command, " --switch-events ") &&
           strstr(command, " --clockid=mono ");
}

uint32_t profile_main_event(const Profile *profile)
{
    enum { FEW_SAMPLES = 10 };
    uint32_t first = profile_first_event(profile), best = first, waits = profile_wait_event(profile);
    const Event *events = profile->events.items;
    for (uint32_t i = first + 1; i < profile->events.count && !events[i].derivation; i++) {
        /* Other formats put their default first. */
        bool dwarfs_first = !profile_run(profile)->format && events[first].sample_count < FEW_SAMPLES &&
                            events[i].sample_count >= FEW_SAMPLES * events[first].sample_count;
        if ((events_are_twins(&events[first], &events[i]) || dwarfs_first) &&
            events[i].sample_count > events[best].sample_count)
            best = i;
    }
    const bool is_of_waits =
        event_counts_switches(&events[best]) || event_counts_wakings(&events[best]) || was_recorded_for_waits(profile);
    return waits != NONE && is_of_waits ? waits : best;
}

/* An event's name without how precisely, how often and with what call graph it was sampled. cycles and cycles:u count
 * different things. */
static char *what_is_counted(const char *event)
{
    const char *mark = strrchr(event, strchr(event, '/') ? '/' : ':');
    const char *modifiers = mark && !mark[1 + strspn(mark + 1, ":ukhpPGHSDWeI")] ? mark : "";
    AUTO_FREE char *parts = xstrndup(event, strlen(event) - strlen(modifiers));
    AUTO_BUFFER counted = {0};
    for (char *rest = parts, *part; (part = strsep(&rest, "/,"));) {
        AUTO_FREE char *term = xstrndup(part, strcspn(part, "="));
        if (*part && !list_contains("software,freq,period,call-graph,stack-size,max-stack,cpu", term))
            buffer_printf(&counted, "%s,", text_equal(part, "cpu-cycles") ? "cycles" : part);
    }
    bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    return xprintf("%s%s", buffer_string(&counted), user == kernel ? "" : user ? ":u" : ":k");
}

bool events_count_the_same(const Event *a, const Event *b)
{
    AUTO_FREE char *first = what_is_counted(a->name), *second = what_is_counted(b->name);
    return text_equal(first, second);
}
