/* Shares the time that a thread ran among its samples of the CPU. */
#include "model/load/waits/follower.h"

void add_unsampled(Deriver *deriver, ThreadState *task, uint64_t amount, Mark mark)
{
    task->running -= amount;
    task->unsampled = 0;
    if (!amount || !derives(deriver, DERIVED_WALL_TIME))
        return;
    const uint32_t thread = thread_of(deriver, task, task->since);
    samples_add(deriver->derived,
                &(Sample){task->since, amount, mark_stack(deriver, mark), thread, deriver->mark_layout, .cpu = NO_CPU,
                          .event = (uint16_t)deriver->events[DERIVED_WALL_TIME]});
}

void take_cpu_sample(Follower *follower, ThreadState *task, Sample sample)
{
    Deriver *deriver = follower->deriver;
    sample.raw_data = 0;
    if (derives(deriver, DERIVED_LATENCY)) {
        Sample row = sample;
        row.event = (uint16_t)deriver->events[DERIVED_LATENCY];
        row.weight /= MAX(follower->running_count, 1);
        vec_push(&follower->cpu_rows, vec_next_index(deriver->derived));
        samples_add(deriver->derived, &row);
    }
    /* An overdue timer fires where the thread was held up. */
    sample.weight += take_stolen_time(deriver, task, sample.time);
    if (task->phase == RUNNING)
        run_until(deriver, task, sample.time);
    task->unsampled = 0;
    task->periods += sample.weight;
    sample.event = (uint16_t)deriver->events[DERIVED_WALL_TIME];
    if (derives(deriver, DERIVED_WALL_TIME)) {
        vec_push(&follower->cpu_rows, vec_next_index(deriver->derived));
        samples_add(deriver->derived, &sample);
    }
}

/* Switches tell how long a thread ran, and its samples where. Cycles become time at the rate of the whole recording. */
void share_out_running_time(Follower *follower)
{
    Deriver *deriver = follower->deriver;
    double running = 0, periods = 0;
    vec_foreach (task, &follower->tasks) {
        running += task->periods ? (double)task->running : 0;
        periods += (double)task->periods;
        if (!task->periods)
            add_unsampled(deriver, task, task->running, MARK_NOT_SAMPLED);
    }
    bool counts_cycles = memchr(deriver->roles, ROLE_CYCLES, deriver->profile->events.count);
    vec_foreach (index, &follower->cpu_rows) {
        const Sample row = samples_get(deriver->derived, *index);
        uint64_t *weight = &deriver->derived->weight[*index];
        if (row.event == deriver->events[DERIVED_LATENCY] && counts_cycles && periods > 0) {
            *weight = (uint64_t)((double)row.weight * running / periods);
        } else if (row.event == deriver->events[DERIVED_WALL_TIME] && row.weight) {
            ThreadState *task = &follower->tasks.items[follower->task_of_thread[row.thread]];
            task->periods_shared += row.weight;
            double share =
                task->periods_shared < task->periods ? (double)task->periods_shared / (double)task->periods : 1;
            uint64_t shared = MAX((uint64_t)((double)task->running * share), task->running_shared);
            *weight = shared - task->running_shared;
            task->running_shared = shared;
        }
    }
}
