/* Shares the time that a thread ran among its samples of the CPU. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/follower.h"

/* Moves that much of the task's running time to a row of its own. */
void add_unsampled(Follower *follower, ThreadState *task, uint64_t amount, Mark mark);
void take_cpu_sample(Follower *follower, ThreadState *task, Sample sample);

/* Once all is played. Cycles become time at the rate of the whole recording. */
void weigh_latency(Follower *follower);
/* Leaves each row, and each task's running, only the time from `start` on. Rows may be left empty. */
void cut_to_window(Follower *follower, uint64_t start);
/* Switches tell how long a thread ran, and its samples where. */
void share_out_running_time(Follower *follower);

/* The rest is inline, as it runs at every switch. */

/* Running for so many periods without a sample is no chance. */
enum { MOST_PERIODS_UNSAMPLED = 8 };
/* Longer than this without a sample, sampling was paused. */
enum { LONGEST_STEAL = 1000 * MILLISECOND };

/* Time in which samples may be lost goes to none of those that were kept. */
static inline void run_until(Follower *follower, ThreadState *task, uint64_t time)
{
    uint64_t amount = time - MIN(time, task->since), period = follower->deriver->plan.sampling_period;
    bool is_lost = amount > period + period / 2 && first_loss(follower->deriver, task->since, time) != UINT64_MAX;
    task->running += amount;
    task->unsampled += amount;
    task->since += amount;
    if (is_lost)
        add_unsampled(follower, task, amount - period, MARK_LOST);
    else if (task->unsampled / MOST_PERIODS_UNSAMPLED > period)
        add_unsampled(follower, task, task->unsampled - period, MARK_NOT_SAMPLED);
}

/* A guest's clock goes on while its host runs something else. Returns the time that this has left without samples,
 * which counts as run. */
static inline uint64_t take_stolen_time(const Deriver *deriver, ThreadState *task, uint64_t time)
{
    const WaitPlan *plan = &deriver->plan;
    uint64_t stretch = time - MIN(time, task->since), period = plan->sampling_period;
    if (task->phase != RUNNING || stretch <= period + period / 2 || stretch > LONGEST_STEAL ||
        !plan->ticks_in_all_code || !plan->first_sample || task->since < plan->first_sample ||
        first_loss(deriver, task->since, time) != UINT64_MAX)
        return 0;
    task->since += stretch - period;
    task->running += stretch - period;
    return stretch - period;
}
