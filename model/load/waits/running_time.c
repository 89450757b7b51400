#include "model/load/waits/running_time.h"

/* 0 unless there are switches to say how long threads ran. */
static uint16_t wall_time_event(const Follower *follower)
{
    const WaitPlan *plan = &follower->deriver->plan;
    return follows_waits(plan) ? plan->events[DERIVED_WALL_TIME] : 0;
}

void add_unsampled(Follower *follower, ThreadState *task, uint64_t amount, Mark mark)
{
    task->running -= amount;
    task->unsampled = 0;
    if (!amount || !wall_time_event(follower))
        return;
    /* Its last moment. What starts at the next, such as a wait, has no part in it. */
    const uint64_t time = task->since - 1;
    samples_add(&follower->derived, &(Sample){time, amount, marked(mark), thread_of(follower, task, task->since),
                                              .cpu = NO_CPU, .event = wall_time_event(follower)});
}

void take_cpu_sample(Follower *follower, ThreadState *task, Sample sample)
{
    const Deriver *deriver = follower->deriver;
    sample.raw_data = 0;
    Sample latency = sample;
    latency.event = deriver->plan.events[DERIVED_LATENCY];
    latency.weight /= MAX(follower->running_count, 1);
    samples_add(&follower->derived, &latency);
    /* An overdue timer fires where the thread was held up. */
    sample.weight += take_stolen_time(deriver, task, sample.time);
    if (task->phase == RUNNING)
        run_until(follower, task, sample.time);
    task->unsampled = 0;
    task->periods += sample.weight;
    sample.event = wall_time_event(follower);
    if (sample.event)
        samples_add(&follower->derived, &sample);
}

void weigh_latency(Follower *follower)
{
    const WaitPlan *plan = &follower->deriver->plan;
    Samples *rows = &follower->derived;
    double running = 0, periods = 0;
    vec_foreach (task, &follower->tasks) {
        running += task->periods ? (double)task->running : 0;
        periods += (double)task->periods;
    }
    if (!(periods > 0) || first_with_role(plan, ROLE_CYCLES) == NONE)
        return;
    for (size_t row = 0; row < rows->count; row++)
        if (rows->event[row] == plan->events[DERIVED_LATENCY])
            rows->weight[row] = (uint64_t)((double)rows->weight[row] * running / periods);
}

/* A thread ran whenever it did not wait. A row of unsampled time stands at its end, so the first may reach back. */
void cut_to_window(Follower *follower, uint64_t start)
{
    const uint16_t event = wall_time_event(follower);
    Samples *rows = &follower->derived;
    vec_foreach (task, &follower->tasks) {
        const Range known = {MAX(task->first_time, start), task->since};
        task->running = event ? range_length(known) - range_length(range_common(known, task->absence)) : 0;
        task->periods = 0;
    }
    vec_foreach (wait, &follower->waits) {
        interval_cut_before(wait, start);
        ThreadState *task = task_of_thread(follower, wait->thread);
        task->running -= MIN(task->running, wait->duration);
    }
    for (size_t row = rows->count; row--;) {
        if (rows->time[row] < start)
            rows->weight[row] = 0;
        if (rows->event[row] != event)
            continue;
        ThreadState *task = task_of_thread(follower, rows->thread[row]);
        if (mark_of(rows->stack[row]) == MARKS) {
            task->periods += rows->weight[row];
        } else {
            rows->weight[row] = MIN(rows->weight[row], task->running);
            task->running -= rows->weight[row];
        }
    }
}

void share_out_running_time(Follower *follower)
{
    const uint16_t event = wall_time_event(follower);
    Samples *rows = &follower->derived;
    AUTO_FREE struct {
        uint64_t periods, running;
    } *shared = xcalloc(follower->tasks.count, sizeof *shared);
    for (size_t row = 0; row < rows->count; row++) {
        if (rows->event[row] != event || !rows->weight[row] || mark_of(rows->stack[row]) != MARKS)
            continue;
        const ThreadState *task = task_of_thread(follower, rows->thread[row]);
        const size_t index = (size_t)(task - follower->tasks.items);
        const uint64_t periods = shared[index].periods += rows->weight[row], before = shared[index].running;
        const double share = periods < task->periods ? (double)periods / (double)task->periods : 1;
        shared[index].running = MAX((uint64_t)((double)task->running * share), before);
        rows->weight[row] = shared[index].running - before;
    }
    vec_foreach (task, &follower->tasks)
        if (!task->periods)
            add_unsampled(follower, task, task->running, MARK_NOT_SAMPLED);
}
