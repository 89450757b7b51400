/* Decides which events can be derived, and from what. */
#include "model/load/waits/waits.h"

#include "base/limits.h"
#include "base/sort.h"
#include "model/load/waits/deriver.h"
#include "model/profile/events.h"
#include "perfdata/perf_options.h"

#include <inttypes.h>

_Static_assert((int)MARKS <= (int)MOST_WAIT_MARKS, "a stream makes room for them");

static uint32_t first_with_role(const Deriver *deriver, EventRole role)
{
    const uint8_t *found = memchr(deriver->roles, (int)role, deriver->profile->events.count);
    return found ? (uint32_t)(found - deriver->roles) : NONE;
}

/* Sets the roles of the events that could have one to whether they have samples. */
static void find_sampled(Deriver *deriver)
{
    const EventAttr *attrs = deriver->recording->events.attrs.items;
    size_t unseen = 0;
    for (size_t i = 0; i < deriver->profile->events.count; i++)
        unseen += event_role(&attrs[i]) != ROLE_NONE;
    for (size_t row = 0; unseen && row < deriver->recorded->count; row++) {
        uint16_t event = samples_get(deriver->recorded, row).event;
        unseen -= !deriver->roles[event] && event_role(&attrs[event]) != ROLE_NONE;
        deriver->roles[event] = true;
    }
}

static bool samples_cpu(EventRole role)
{
    return role == ROLE_CLOCK || role == ROLE_CYCLES;
}

static bool asks_for_switch_records(const Recording *recording)
{
    vec_foreach (attr, &recording->events.attrs)
        if (attr->records_switches)
            return true;
    return false;
}

/* Where nothing ever ran, the events are all that tells of what would have been recorded. */
static bool would_sample_switches(const Recording *recording, const EventAttr *attr)
{
    return event_role(attr) == ROLE_SWITCH && !attr->excludes_kernel && asks_for_switch_records(recording);
}

/* Of the events that sample the CPU one is enough, or one for each kind of core. A program that mostly waits may have
 * no samples of that, nor of wakings. Any other event needs samples to have a role. */
static void cast_events(Deriver *deriver)
{
    const Recording *recording = deriver->recording;
    const Profile *profile = deriver->profile;
    deriver->roles = xcalloc(profile->events.count + DERIVATIONS, 1);
    find_sampled(deriver);
    uint32_t best = NONE;
    int best_rank = 0;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const EventAttr *attr = &recording->events.attrs.items[i];
        EventRole role = event_role(attr);
        bool is_sampled = deriver->roles[i] || attr->was_sampled,
             has_chains = profile->events.items[i].call_graph != CALL_GRAPH_NONE;
        int rank = samples_cpu(role) ? 1 + (role == ROLE_CLOCK) + 2 * has_chains + 4 * is_sampled : 0;
        deriver->roles[i] =
            (uint8_t)(is_sampled || role == ROLE_WAKING || would_sample_switches(recording, attr) ? role : ROLE_NONE);
        best = rank > best_rank ? i : best;
        best_rank = MAX(best_rank, rank);
    }
    for (uint32_t i = 0; best != NONE && i < profile->events.count; i++)
        if (i == best)
            deriver->roles[i] = (uint8_t)event_role(&recording->events.attrs.items[i]);
        else if (samples_cpu(deriver->roles[i]) &&
                 !events_are_twins(&profile->events.items[i], &profile->events.items[best]))
            deriver->roles[i] = ROLE_NONE;
    const Event *event = best == NONE ? NULL : &profile->events.items[best];
    const EventAttr *attr = event ? &recording->events.attrs.items[best] : NULL;
    bool ticks = attr && deriver->roles[best] == ROLE_CLOCK && !attr->excludes_kernel && !attr->excludes_user;
    deriver->ticks_from = ticks && deriver->recorded->count ? *deriver->recorded->time : UINT64_MAX;
    deriver->sampling_period = event && event->is_frequency && event->period ? MAX(SECOND / event->period, 1)
                               : event && event->unit == UNIT_NANOSECONDS    ? CLAMP(event->period, 1, SECOND)
                                                                             : SECOND / 100;
}

/* Then sched_switch shows each thread come in too. The idle task is seen in no other recording, and without a gap in
 * the succession on any CPU nothing is missing. */
static bool traces_every_switch(const Deriver *deriver)
{
    const Recording *recording = deriver->recording;
    vec_foreach (attr, &recording->events.attrs)
        if (scheduler_event(attr).role == ROLE_SWITCH && (attr->is_frequency || attr->period > 1))
            return false;
    Map next_on_cpu = {0};
    uint64_t successions = 0, gaps = 0;
    bool has_idle = false, has_any = false;
    vec_foreach (at, &deriver->log->switches) {
        if (at->kind == TRACED_IN)
            map_set(&next_on_cpu, at->cpu, 0, (uint32_t)at->tid);
        if (at->kind < TRACED_BLOCKED || at->kind > TRACED_EXIT)
            continue;
        uint32_t expected = map_get(&next_on_cpu, at->cpu, 0);
        successions += expected != NONE;
        gaps += expected != NONE && expected != (uint32_t)at->tid && at->tid >= 0;
        has_any = true;
        if ((has_idle = !at->tid))
            break;
    }
    map_free(&next_on_cpu);
    return has_idle || (successions && !gaps) ||
           (has_any && covers_all_threads(&recording->switch_log.coverage, recording->origin.command));
}

static void join_losses(Ranges *losses)
{
    sort_by_leading_key(losses->items, losses->count, sizeof(Range));
    for (size_t i = 1; i < losses->count; i++)
        losses->items[i].end = MAX(losses->items[i].end, losses->items[i - 1].end);
}

/* A thread other than the first that calls exec ends the first, takes its id, and leaves no exit record. */
static void add_execs(const Deriver *deriver, SwitchLog *log)
{
    const Lives *lives = deriver->ancestry->lives;
    size_t count = log->switches.count;
    vec_foreach (life, &lives->all) {
        uint64_t time = CLAMP(life->ended, deriver->time_range.start, deriver->time_range.end);
        if (!life->ended_by_exec || !has_ended(deriver, life) || lives_find(lives, life->tid, time) != life)
            continue;
        vec_push(&log->switches, (Switch){time, life->tid, NO_CPU, .kind = SWITCH_EXIT});
        if (time == life->ended)
            vec_push(&log->switches, (Switch){time, life->pid, NO_CPU, .kind = SWITCH_EXEC});
    }
    if (log->switches.count > count)
        switch_log_sort(log);
}

static void add_event(Deriver *deriver, Derivation derivation, uint32_t source)
{
    Event event = deriver->profile->events.items[source];
    deriver->events[derivation] = builder_add_event(
        deriver->builder,
        (Event){derived_event_names[derivation], .period = 1, .call_graph = event.call_graph, .unit = UNIT_NANOSECONDS,
                .max_stack = event.max_stack, .dump_size = event.dump_size, .derivation = (uint8_t)derivation});
}

/* perf has summed the waits itself, and stamps each with its end. */
static void adopt_off_cpu_samples(Deriver *deriver)
{
    for (size_t i = 0; i < deriver->recorded->count; i++) {
        Sample row = samples_get(deriver->recorded, i);
        EventRole role = deriver->roles[row.event];
        if (role == ROLE_OFF_CPU) {
            vec_push(deriver->waits,
                     (Interval){row.time - (time_is_real(row.time) ? MIN(row.weight, row.time - 1) : 0), row.weight,
                                row.stack, row.thread, row.layout, row.cpu, .state = STATE_BLOCKED});
        } else if (samples_cpu(role) && derives(deriver, DERIVED_WALL_TIME) &&
                   deriver->profile->threads.items[row.thread].tid) {
            row.weight = role == ROLE_CLOCK ? row.weight : deriver->sampling_period;
            row.event = (uint16_t)deriver->events[DERIVED_WALL_TIME];
            row.raw_data = 0;
            samples_add(deriver->derived, &row);
        }
    }
}

static bool weighs_from(void *start, Sample *sample)
{
    return sample->weight && sample->time >= *(const uint64_t *)start;
}

/* What is empty goes too. */
static void drop_time_before(const Deriver *deriver, uint64_t start)
{
    Samples *derived = deriver->derived;
    size_t first = 0;
    while (first < derived->count && derived->weight[first] && derived->time[first] >= start)
        first++;
    samples_edit_from(derived, first, weighs_from, &start);
    size_t kept = 0;
    vec_foreach (wait, deriver->waits) {
        wait->duration -= MIN(wait->duration, start - MIN(wait->start, start));
        wait->start = MAX(wait->start, start);
        if (wait->duration)
            deriver->waits->items[kept++] = *wait;
    }
    deriver->waits->count = kept;
}

static void warn_of_doubts(const Deriver *deriver)
{
    Warnings *warnings = builder_warnings(deriver->builder);
    if (deriver->log->damaged)
        warnings_add(warnings, "%" PRIu64 " damaged records of switches or wake-ups are left out",
                     deriver->log->damaged);
    const Recording *recording = deriver->recording;
    if (derives(deriver, DERIVED_OFF_CPU) &&
        !covers_all_cpus(&recording->switch_log.coverage, &recording->events, recording->origin.command))
        warnings_add(warnings, "only some CPUs were recorded, so time on the others counts as off-cpu");
}

static void choose_and_derive(Deriver *deriver)
{
    const Recording *recording = deriver->recording;
    uint32_t cpu = MIN(first_with_role(deriver, ROLE_CLOCK), first_with_role(deriver, ROLE_CYCLES));
    uint32_t switches = first_with_role(deriver, ROLE_SWITCH), summed = first_with_role(deriver, ROLE_OFF_CPU);
    uint32_t wakings = first_with_role(deriver, ROLE_WAKING);
    bool follows = deriver->has_switch_records || (switches != NONE && traces_every_switch(deriver));
    bool has_waits = follows && switches != NONE;
    if (has_waits && cpu != NONE)
        add_event(deriver, DERIVED_WALL_TIME, deriver->profile->events.items[switches].call_graph ? switches : cpu);
    if (has_waits)
        add_event(deriver, DERIVED_OFF_CPU, switches);
    if (has_waits && wakings != NONE && scheduler_event(&recording->events.attrs.items[wakings]).role)
        add_event(deriver, DERIVED_WOKEN_BY, wakings);
    if (follows && cpu != NONE)
        add_event(deriver, DERIVED_LATENCY, cpu);
    if (follows && (has_waits || cpu != NONE))
        follow_threads(deriver);
    if (has_waits || summed == NONE)
        return;
    if (cpu != NONE && (deriver->roles[cpu] == ROLE_CLOCK || deriver->profile->events.items[cpu].is_frequency))
        add_event(deriver, DERIVED_WALL_TIME, cpu);
    add_event(deriver, DERIVED_OFF_CPU, summed);
    adopt_off_cpu_samples(deriver);
}

bool recording_has_waits(const Recording *recording)
{
    vec_foreach (attr, &recording->events.attrs)
        if (event_role(attr) == ROLE_OFF_CPU ||
            (event_role(attr) == ROLE_SWITCH && recording->switch_log.record_count) ||
            would_sample_switches(recording, attr))
            return true;
    return false;
}

static bool may_have_waits(const Samples *rows, const Recording *recording, const SwitchLog *log)
{
    bool has_event = false, has_samples = rows->count;
    vec_foreach (attr, &recording->events.attrs) {
        has_event |= event_role(attr) == ROLE_SWITCH || event_role(attr) == ROLE_OFF_CPU;
        has_samples |= attr->was_sampled || would_sample_switches(recording, attr);
    }
    return has_samples && (has_event || log->record_count) &&
           recording->events.attrs.count + DERIVATIONS <= LIMIT_EVENTS;
}

Deriver *derive_rows(ProfileBuilder *builder, WaitTables tables, const Recording *recording, SwitchLog *log,
                     const Ancestry *ancestry)
{
    if (!may_have_waits(tables.samples, recording, log))
        return NULL;
    const uint32_t no_layout = intern(tables.layouts, &(Placement){0}, 0);
    Deriver *deriver = xmalloc(sizeof *deriver);
    *deriver = (Deriver){builder,
                         builder_draft(builder),
                         recording,
                         tables.samples,
                         builder_derived_samples(builder),
                         builder_waits(builder),
                         tables.stacks->items,
                         log,
                         ancestry,
                         .first_mark_stack = vec_next_index(tables.stacks),
                         .mark_layout = no_layout};
    /* Pages that stay untouched cost nothing, and moving a table as it grows would. */
    samples_reserve(deriver->derived, tables.samples->count);
    vec_reserve(deriver->waits, log->switches.count / 2);
    memset(deriver->events, 0xff, sizeof deriver->events);
    while (tables.mark_stacks->count < MARKS)
        vec_push(tables.mark_stacks, NONE);
    deriver->mark_stacks = tables.mark_stacks->items;
    memset(deriver->mark_threads, 0xff, sizeof deriver->mark_threads);
    cast_events(deriver);
    find_time_range(deriver, log);
    join_losses(&log->losses);
    deriver->has_switch_records = (log->window.end && log->record_count) || asks_for_switch_records(recording);
    for (size_t i = 0; i < log->switches.count && !deriver->has_switch_records; i++)
        deriver->has_switch_records = log->switches.items[i].kind < SWITCH_FORK;
    add_execs(deriver, log);
    translate_tids(deriver, log);
    choose_and_derive(deriver);
    vec_free(&log->switches);
    return deriver;
}

typedef struct {
    const Recording *recording;
    Samples *taken;
} BlockedStackSamples;

static bool is_perfs_own(void *context, Sample *sample)
{
    const BlockedStackSamples *stacks = context;
    if (sample->weight || event_role(&stacks->recording->events.attrs.items[sample->event]) != ROLE_SWITCH)
        return true;
    if (stacks->taken)
        samples_add(stacks->taken, sample);
    return false;
}

void take_blocked_stacks(Samples *samples, const Recording *recording, Samples *taken)
{
    size_t first = 0;
    while (first < samples->count && samples->weight[first])
        first++;
    samples_edit_from(samples, first, is_perfs_own, &(BlockedStackSamples){recording, taken});
}

void finish_derived_rows(Deriver *deriver, const Samples *samples)
{
    if (!deriver)
        return;
    deriver->recorded = samples;
    name_interrupts(deriver);
    credit_exits(deriver);
    add_mark_stacks(deriver);
    /* Switch records come even while sampling has not begun. */
    size_t first = 0;
    while (first < samples->count && is_of_blocked_thread(deriver, samples_get(samples, first)))
        first++;
    bool is_delayed = first < samples->count && perf_was_given(deriver->recording->origin.command, 'D', "delay");
    drop_time_before(deriver, is_delayed ? samples->time[first] : 0);
    warn_of_doubts(deriver);
    free(deriver->roles);
    vec_free(&deriver->interrupted);
    vec_free(&deriver->exits);
    vec_free(&deriver->with_exits);
    free(deriver);
}
