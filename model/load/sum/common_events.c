#include "model/load/sum/common_events.h"

#include "base/text.h"
#include "model/profile/events.h"

static const char *keep(const CommonEvents *common, const char *text)
{
    return intern_name(&common->draft->strings, text);
}

static bool has_samples(const Profile *profile)
{
    return profile_first_wait(profile) || profile->waits.count;
}

/* The first slice and the last are often empty, and then nothing can be derived from them. */
static bool is_excused(const CommonEvents *common, const Profile *profile)
{
    return !has_samples(profile) && derivation_named(common->wanted);
}

static uint32_t leading_event(const CommonEvents *common, const Profile *profile, Error *error)
{
    uint32_t event = profile_find_event(profile, common->wanted, error);
    if (event == NONE)
        error_set(error, "%s: %s", profile_run(profile)->path, error->text);
    return event;
}

bool common_events_start(CommonEvents *common, Profile *draft, const char *wanted, Error *error)
{
    *common = (CommonEvents){draft, wanted, .mixes_call_graphs = false};
    uint32_t leader = is_excused(common, draft) ? NONE : leading_event(common, draft, error);
    for (uint32_t i = 0; i < draft->events.count; i++) {
        const Event *event = &draft->events.items[i];
        vec_push(&common->events,
                 (EventCensus){event->name, event->sample_count ? profile_run(draft)->path : NULL, NULL, i == leader});
    }
    return leader != NONE || is_excused(common, draft);
}

/* The first input with samples says which events can be derived. */
static void adopt_derived_events(CommonEvents *common, const Profile *part)
{
    const Profile *sum = common->draft;
    if (has_samples(sum) || common->events.count != sum->events.count)
        return;
    vec_foreach (theirs, &part->events) {
        if (theirs->derivation == RECORDED || profile_derived_event(sum, theirs->derivation) != NONE)
            continue;
        Event event = *theirs;
        event.sample_count = 0;
        builder_add_event(common->draft, event);
        vec_push(&common->events, (EventCensus){keep(common, event.name),
                                                .leads = event.derivation == derivation_named(common->wanted)});
    }
}

/* A recording may count one thing twice, so equal names pair up first, and no event is in two pairs. */
static uint32_t *pair_events(const Profile *sum, const Profile *part, bool *is_paired)
{
    uint32_t *ids = indices_new(part->events.count);
    for (int by_name = 1; by_name >= 0; by_name--) {
        for (uint32_t theirs = 0; theirs < part->events.count; theirs++) {
            for (uint32_t ours = 0; ours < sum->events.count && ids[theirs] == NONE; ours++) {
                const Event *a = &sum->events.items[ours], *b = &part->events.items[theirs];
                if (!is_paired[ours] && a->derivation == b->derivation && a->unit == b->unit &&
                    (by_name ? text_equal(a->name, b->name) : events_count_the_same(a, b))) {
                    ids[theirs] = ours;
                    is_paired[ours] = true;
                }
            }
        }
    }
    return ids;
}

static void note_extra_event(CommonEvents *common, const char *name, const char *path)
{
    vec_foreach (known, &common->events)
        if (known->name == name)
            return;
    vec_push(&common->events, (EventCensus){name, path, profile_run(common->draft)->path, false});
}

static void take_census(CommonEvents *common, const Profile *part, const uint32_t *ids, const bool *is_paired)
{
    const Profile *sum = common->draft;
    const char *path = keep(common, profile_run(part)->path);
    for (size_t i = 0; i < sum->events.count; i++)
        if (!is_paired[i] && !common->events.items[i].lacked_by &&
            (has_samples(part) || sum->events.items[i].derivation == RECORDED))
            common->events.items[i].lacked_by = path;
    for (size_t i = 0; i < part->events.count; i++) {
        const Event *event = &part->events.items[i];
        if (!event->sample_count)
            continue;
        if (ids[i] == NONE) {
            note_extra_event(common, keep(common, event->name), path);
            continue;
        }
        EventCensus *census = &common->events.items[ids[i]];
        census->had_by = census->had_by ? census->had_by : path;
        common->mixes_call_graphs |= event->call_graph != sum->events.items[ids[i]].call_graph &&
                                     !profile_run(part)->format && !profile_run(sum)->format;
    }
}

static bool refuse(const CommonEvents *common, const char *name, const Profile *part, uint32_t leader, Error *error)
{
    error_set(error, "cannot add up different events: %s has %s and %s has %s", profile_run(common->draft)->path, name,
              profile_run(part)->path, part->events.items[leader].name);
    if (run_has(profile_run(common->draft), RUN_EVENT_NAMES) != run_has(profile_run(part), RUN_EVENT_NAMES))
        return fail(error, "%s; %s", error->text, folded_event_advice);
    vec_foreach (event, &common->events)
        if (!common->wanted && event->had_by && !event->lacked_by)
            return fail(error, "%s; both have --event %s", error->text, event->name);
    return false;
}

uint32_t *common_events_add(CommonEvents *common, const Profile *part, Error *error)
{
    const Profile *sum = common->draft;
    if (is_excused(common, part))
        return indices_new(part->events.count);
    uint32_t leader = leading_event(common, part, error);
    if (leader == NONE)
        return NULL;
    adopt_derived_events(common, part);
    const char *former_leader = NULL;
    vec_foreach (event, &common->events)
        former_leader = !former_leader && event->leads && !event->lacked_by ? event->name : former_leader;
    AUTO_FREE bool *is_paired = xcalloc(sum->events.count, sizeof *is_paired);
    uint32_t *ids = pair_events(sum, part, is_paired);
    take_census(common, part, ids, is_paired);
    if (ids[leader] != NONE && !common->wanted)
        common->events.items[ids[leader]].leads = true;
    vec_foreach (event, &common->events)
        if (event->leads && !event->lacked_by)
            return ids;
    refuse(common, former_leader, part, leader, error);
    free(ids);
    return NULL;
}

/* An archive has its derived events even if the command had no need to derive them from the other inputs. */
static bool was_only_not_derived(const Profile *sum, const char *name)
{
    vec_foreach (run, &sum->runs)
        if (!run->has_waits && !run->is_archive)
            return false;
    return derivation_named(name) && !(sum->has & NEEDS_DERIVED_EVENTS);
}

void common_events_keep(const CommonEvents *common)
{
    Warnings *warnings = &common->draft->warnings;
    AUTO_FREE bool *is_kept = xcalloc(common->events.count, sizeof *is_kept);
    for (size_t i = 0; i < common->events.count; i++) {
        const EventCensus *event = &common->events.items[i];
        is_kept[i] = !event->lacked_by;
        if (event->lacked_by && event->had_by && !was_only_not_derived(common->draft, event->name))
            warnings_add(warnings, "%s is left out: %s has it, but %s does not", event->name, event->had_by,
                         event->lacked_by);
    }
    builder_keep_events(common->draft, is_kept);
    if (common->mixes_call_graphs)
        warnings_add(warnings, "the inputs have different kinds of call graph: trust Self more than Total");
}

void common_events_free(CommonEvents *common)
{
    vec_free(&common->events);
}
