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

/* With off-cpu if it is made of waits. Returns the event's new number. */
static uint32_t keep_only_event(ProfileBuilder *builder, uint32_t event)
{
    const Profile *profile = builder_draft(builder);
    AUTO_FREE bool *is_kept = xcalloc(profile->events.count, sizeof(bool));
    uint32_t off_cpu = profile_event_derived_as(profile, DERIVED_OFF_CPU);
    Derivation derivation = profile->events.items[event].derivation;
    is_kept[event] = true;
    if (off_cpu != NONE && (derivation == DERIVED_WALL_TIME || derivation == DERIVED_WOKEN_BY))
        is_kept[off_cpu] = true;
    builder_keep_events(builder, is_kept);
    return off_cpu < event && is_kept[off_cpu];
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
    ProfileBuilder *builder = builder_reopen(new);
    event = keep_only_event(builder, event);
    Merge *merge = merge_start(builder, NULL);
    if (inequality)
        warnings_add(builder_warnings(builder), "%s: trust Self more than Total", inequality);
    AUTO_FREE uint32_t *events = indices_new(old->events.count);
    uint32_t old_off_cpu = profile_event_derived_as(old, DERIVED_OFF_CPU);
    if (old_off_cpu != NONE)
        events[old_off_cpu] = profile_event_derived_as(new, DERIVED_OFF_CPU);
    events[old_event] = event;
    merge_add(merge, old, events, true, NULL);
    profile_free(old);
    return merge_finish(merge, search);
}
