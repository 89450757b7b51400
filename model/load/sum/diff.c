#include "model/load/sum/diff.h"

#include "base/text.h"
#include "model/load/sum/merge.h"
#include "model/profile/events.h"

#include <math.h>

static double percent_truncated(const Profile *profile, uint32_t event)
{
    double all = 0, truncated = 0;
    const Range samples = event_samples(profile, event);
    for (size_t number = samples.start; number < samples.end; number++) {
        const Sample sample = profile_sample(profile, number);
        double weight = event_is_part_of(profile, sample.event, event) ? (double)sample.weight : 0;
        all += weight;
        truncated += stack_end_is_truncated(profile->stacks.items[sample.stack].end) ? weight : 0;
    }
    return all > 0 ? 100 * truncated / all : 0;
}

/* In new memory, or NULL. */
static char *describe_unequal_stacks(const Profile *old, uint32_t old_event, const Profile *new, uint32_t event)
{
    enum { TOLERATED_POINTS = 10 };
    double before = percent_truncated(old, old_event), after = percent_truncated(new, event);
    if (profile_imported_run(old) || profile_imported_run(new))
        return NULL;
    if (old->events.items[old_event].call_graph != new->events.items[event].call_graph)
        return xstrdup("the runs have different kinds of call graph");
    return fabs(after - before) <= TOLERATED_POINTS
               ? NULL
               : xprintf("%.0f%% of the old run's stacks are truncated and %.0f%% of the new one's", before, after);
}

static bool refuse(const Profile *old, const Event *old_event, const Profile *new, const Event *event, Error *error)
{
    error_set(error, "cannot compare different events: %s has %s and %s has %s", profile_run(old)->path,
              old_event->name, profile_run(new)->path, event->name);
    if (run_has(profile_run(old), RUN_EVENT_NAMES) != run_has(profile_run(new), RUN_EVENT_NAMES))
        return fail(error, "%s; %s", error->text, folded_event_advice);
    vec_foreach (a, &new->events)
        vec_foreach (b, &old->events)
            if (a->sample_count && b->sample_count && events_count_the_same(a, b))
                return fail(error, "%s; both have --event %.*s", error->text,
                            (int)(text_equal(a->name, b->name) ? strlen(a->name) : strcspn(a->name, ":/")), a->name);
    return false;
}

static bool find_event(const Profile *profile, const char *name, uint32_t *event, Error *error)
{
    *event = profile_find_event(profile, name, error);
    if (*event != NONE && profile->events.items[*event].derivation && text_equal(name, MEANWHILE_EVENT))
        return fail(error, "diff cannot compare meanwhile: export it from each run as folded text, and compare those");
    return *event != NONE || fail(error, "%s: %s", profile_run(profile)->path, error->text);
}

/* Keeps the event that is compared. Waits also need off-cpu, and wall-time to tell which threads are idle. Returns the
 * number that each of the old side's events then has, in new memory. */
static uint32_t *keep_compared_events(Profile *draft, uint32_t event, const Profile *old, uint32_t old_event)
{
    static const Derivation of_waits[] = {DERIVED_OFF_CPU, DERIVED_WALL_TIME};
    const Derivation derivation = draft->events.items[event].derivation;
    AUTO_FREE uint32_t *partners = indices_new(draft->events.count);
    partners[event] = old_event;
    for (size_t i = 0; derivation && derivation != DERIVED_LATENCY && i < ARRAY_LENGTH(of_waits); i++) {
        const uint32_t needed = profile_event_derived_as(draft, of_waits[i]);
        if (needed != NONE)
            partners[needed] = profile_event_derived_as(old, of_waits[i]);
    }
    AUTO_FREE bool *is_kept = xcalloc(draft->events.count, sizeof *is_kept);
    uint32_t *numbers = indices_new(old->events.count);
    for (uint32_t i = 0, kept = 0; i < draft->events.count; i++) {
        is_kept[i] = partners[i] != NONE;
        if (is_kept[i])
            numbers[partners[i]] = kept++;
    }
    builder_keep_events(draft, is_kept);
    return numbers;
}

const Profile *profile_compare(const Profile *old, const Profile *new, const char *event_name,
                               const SearchOptions *search, Error *error)
{
    uint32_t event, old_event;
    if (!find_event(new, event_name, &event, error) || !find_event(old, event_name, &old_event, error) ||
        !(events_count_the_same(&new->events.items[event], &old->events.items[old_event]) ||
          refuse(old, &old->events.items[old_event], new, &new->events.items[event], error))) {
        profile_free(old);
        profile_free(new);
        return NULL;
    }
    AUTO_FREE char *inequality = describe_unequal_stacks(old, old_event, new, event);
    Profile *draft = builder_reopen(new);
    AUTO_FREE uint32_t *events = keep_compared_events(draft, event, old, old_event);
    Merge *merge = merge_start(draft, NULL);
    if (inequality)
        warnings_add(&draft->warnings, "%s: trust Self more than Total", inequality);
    merge_add(merge, old, events, true, NULL);
    profile_free(old);
    return merge_finish(merge, search);
}
