/* Which events can be derived from a recording, and from what. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/waits.h"

/* A zeroed one derives nothing. */
typedef struct {
    VEC(uint8_t) roles;           /* an EventRole for each recorded event; of CPU events only one kind has any */
    uint16_t events[DERIVATIONS]; /* the numbers that they will get; 0 for those that are not derived */
    uint32_t models[DERIVATIONS]; /* the recorded events whose stacks they have */
    bool follows_threads;
    bool adopts_off_cpu;          /* from perf's own --off-cpu, for want of switches */
    bool has_switch_records;      /* otherwise sched_switch stands for them */
    bool sees_every_cpu;          /* and every cgroup, so no recorded thread runs unseen */
    bool ticks_in_all_code;       /* the CPU event is a clock that leaves out neither the kernel nor the program */
    uint64_t sampling_period;     /* of the CPU event, in nanoseconds; a guess for cycles */
    uint64_t first_sample;        /* its time, or 0 */
    Range time_range;             /* from the first that is known to the last, which it includes */
    size_t unbelievable_switches; /* outside that */
} WaitPlan;

static inline bool derives(const WaitPlan *plan, Derivation derivation)
{
    return plan->events[derivation];
}

/* Whether following the threads makes waits, and not just latency. */
static inline bool follows_waits(const WaitPlan *plan)
{
    return derives(plan, DERIVED_OFF_CPU) && !plan->adopts_off_cpu;
}

static inline bool role_samples_cpu(EventRole role)
{
    return role == ROLE_CLOCK || role == ROLE_CYCLES;
}

/* The recorded event, or NONE. */
uint32_t first_with_role(const WaitPlan *plan, EventRole role);

/* Of the switches in those times, the ones that can be believed. */
static inline Switches switches_in_time_range(const WaitPlan *plan, const Recording *recording, Range times)
{
    const Range known = {MAX(plan->time_range.start, 1), plan->time_range.end + 1};
    return switch_log_between(&recording->switch_log, range_common(times, known));
}

/* The log must be sorted. In a stream, `earlier` keeps what has left the window in mind. */
WaitPlan wait_plan_new(const WaitInput *input, const WaitPlan *earlier);
/* Whether the same records give the same rows under both. */
bool wait_plans_agree(const WaitPlan *a, const WaitPlan *b);
void wait_plan_free(WaitPlan *plan);
