#include "model/load/waits/plan.h"

#include "base/limits.h"
#include "model/load/waits/time_range.h"
#include "model/profile/events.h"
#include "perfdata/perf_options.h"

uint32_t first_with_role(const WaitPlan *plan, EventRole role)
{
    for (uint32_t event = 0; event < plan->roles.count; event++)
        if (plan->roles.items[event] == role)
            return event;
    return NONE;
}

static bool may_have_waits(const Recording *recording)
{
    bool has_event = false, has_samples = false;
    vec_foreach (attr, &recording->events.attrs) {
        has_event |= event_role(attr) == ROLE_SWITCH || event_role(attr) == ROLE_OFF_CPU;
        has_samples |= attr->was_sampled || would_sample_switches(recording, attr);
    }
    return has_samples && (has_event || recording->switch_log.record_count) &&
           recording->events.attrs.count + DERIVATIONS <= LIMIT_EVENTS;
}

/* Of the events that sample the CPU one is enough, or one for each kind of core. A program that mostly waits may have
 * no samples of that, nor of wakings. Any other event needs samples to have a role. */
static void cast_events(WaitPlan *plan, const Recording *recording, const Event *events)
{
    const EventAttr *attrs = recording->events.attrs.items;
    uint32_t best = NONE;
    int best_rank = 0;
    for (uint32_t i = 0; i < recording->events.attrs.count; i++) {
        const EventRole role = event_role(&attrs[i]);
        const bool is_sampled = attrs[i].was_sampled, has_chains = events[i].call_graph != CALL_GRAPH_NONE,
                   has_role = is_sampled || role == ROLE_WAKING || would_sample_switches(recording, &attrs[i]);
        const int rank = role_samples_cpu(role) ? 1 + (role == ROLE_CLOCK) + 2 * has_chains + 4 * is_sampled : 0;
        vec_push(&plan->roles, (uint8_t)(has_role ? role : ROLE_NONE));
        best = rank > best_rank ? i : best;
        best_rank = MAX(best_rank, rank);
    }
    plan->sampling_period = SECOND / 100;
    if (best == NONE)
        return;
    const Event *event = &events[best];
    for (uint32_t i = 0; i < plan->roles.count; i++)
        if (i == best)
            plan->roles.items[i] = (uint8_t)event_role(&attrs[i]);
        else if (role_samples_cpu(plan->roles.items[i]) && !events_are_twins(&events[i], event))
            plan->roles.items[i] = ROLE_NONE;
    plan->ticks_in_all_code =
        event_role(&attrs[best]) == ROLE_CLOCK && !attrs[best].excludes_kernel && !attrs[best].excludes_user;
    if (event->is_frequency && event->period)
        plan->sampling_period = MAX(SECOND / event->period, 1);
    else if (event->unit == UNIT_NANOSECONDS)
        plan->sampling_period = CLAMP(event->period, 1, SECOND);
}

/* Then sched_switch shows each thread come in too. The idle task is seen in no other recording, and without a gap in
 * the succession on any CPU nothing is missing. */
static bool traces_every_switch(const Recording *recording, const Switches *switches, bool did_so_far)
{
    vec_foreach (attr, &recording->events.attrs)
        if (scheduler_event(attr).role == ROLE_SWITCH && (attr->is_frequency || attr->period > 1))
            return false;
    Map next_on_cpu = {0};
    uint64_t successions = 0, gaps = 0;
    bool has_idle = false, has_any = false;
    vec_foreach (at, switches) {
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
    return has_idle || ((successions || did_so_far) && !gaps) ||
           (has_any && covers_all_threads(&recording->switch_log.coverage, recording->origin.command));
}

static bool has_switch_record(const Recording *recording, const Switches *switches)
{
    for (size_t i = 0; recording->switch_log.record_count && i < switches->count; i++)
        if (switches->items[i].kind < SWITCH_FORK)
            return true;
    return false;
}

/* They follow the recorded ones, in the order of these calls. */
static void plan_event(WaitPlan *plan, Derivation derivation, uint32_t model)
{
    size_t number = plan->roles.count;
    for (size_t other = 0; other < DERIVATIONS; other++)
        number += derives(plan, (Derivation)other);
    plan->events[derivation] = (uint16_t)number;
    plan->models[derivation] = model;
}

static void choose_events(WaitPlan *plan, const WaitInput *input, const WaitPlan *earlier)
{
    const Recording *recording = input->recording;
    const Event *events = input->draft->events.items;
    const uint32_t cpu = MIN(first_with_role(plan, ROLE_CLOCK), first_with_role(plan, ROLE_CYCLES)),
                   switches = first_with_role(plan, ROLE_SWITCH), summed = first_with_role(plan, ROLE_OFF_CPU),
                   wakings = first_with_role(plan, ROLE_WAKING);
    const Switches log = switches_in_time_range(plan, recording, (Range){0, UINT64_MAX});
    plan->unbelievable_switches = recording->switch_log.switches.count - recording->switch_log.first - log.count;
    plan->has_switch_records =
        earlier->has_switch_records || asks_for_switch_records(recording) || has_switch_record(recording, &log);
    const bool can_follow = plan->has_switch_records ||
                            (switches != NONE && traces_every_switch(recording, &log, earlier->follows_threads)),
               has_waits = can_follow && switches != NONE;
    plan->follows_threads = has_waits || (can_follow && cpu != NONE);
    plan->adopts_off_cpu = !has_waits && summed != NONE;
    if (has_waits && cpu != NONE)
        plan_event(plan, DERIVED_WALL_TIME, events[switches].call_graph ? switches : cpu);
    if (has_waits)
        plan_event(plan, DERIVED_OFF_CPU, switches);
    if (has_waits && wakings != NONE && scheduler_event(&recording->events.attrs.items[wakings]).role)
        plan_event(plan, DERIVED_WOKEN_BY, wakings);
    if (can_follow && cpu != NONE)
        plan_event(plan, DERIVED_LATENCY, cpu);
    if (plan->adopts_off_cpu && cpu != NONE && (plan->roles.items[cpu] == ROLE_CLOCK || events[cpu].is_frequency))
        plan_event(plan, DERIVED_WALL_TIME, cpu);
    if (plan->adopts_off_cpu)
        plan_event(plan, DERIVED_OFF_CPU, summed);
}

/* 0 stands for no time. */
static uint64_t earliest(uint64_t a, uint64_t b)
{
    return a && b ? MIN(a, b) : a | b;
}

WaitPlan wait_plan_new(const WaitInput *input, const WaitPlan *earlier)
{
    const Recording *recording = input->recording;
    WaitPlan plan = {0};
    if (!may_have_waits(recording))
        return plan;
    cast_events(&plan, recording, input->draft->events.items);
    plan.sees_every_cpu =
        covers_all_cpus(&recording->switch_log.coverage, &recording->events, recording->origin.command) &&
        !perf_was_given(recording->origin.command, 'G', "cgroup");
    plan.first_sample = earliest(earlier->first_sample, input->samples.count ? *input->samples.time : 0);
    plan.time_range = find_time_range(input);
    plan.time_range.start = earliest(earlier->time_range.start, plan.time_range.start);
    choose_events(&plan, input, earlier);
    return plan;
}

bool wait_plans_agree(const WaitPlan *a, const WaitPlan *b)
{
    return a->roles.count == b->roles.count &&
           (!a->roles.count || !memcmp(a->roles.items, b->roles.items, a->roles.count)) &&
           !memcmp(a->events, b->events, sizeof a->events) && a->has_switch_records == b->has_switch_records &&
           a->sees_every_cpu == b->sees_every_cpu && a->first_sample == b->first_sample &&
           a->time_range.start == b->time_range.start;
}

void wait_plan_free(WaitPlan *plan)
{
    vec_free(&plan->roles);
}
