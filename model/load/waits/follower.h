/* Where each thread stands while samples and switches are played. */
#pragma once

#include "model/load/waits/deriver.h"

/* Running for so many periods without a sample is no chance. */
enum { MOST_PERIODS_UNSAMPLED = 8 };

typedef enum { UNSEEN, RUNNING, WAITING, ENDED } Phase;

/* Where one life of a thread stands. */
typedef struct {
    int32_t tid;
    uint32_t life; /* its number, or NONE */
    Phase phase;
    uint32_t thread;
    uint64_t since; /* up to here its time is accounted for */
    bool is_recorded;

    uint32_t switch_row;  /* the sample of the switch-out that is under way, or NONE */
    uint32_t blocked_row; /* with the stack of the wait that it was in at the start, or NONE */
    uint8_t traced_state; /* what that says; STATE_RUNNING if nothing */
    uint32_t wait;        /* that it is in */
    uint64_t wait_start;  /* of the sample, which comes before the record */
    uint64_t resumed;     /* when it was first sampled during its wait, or 0 */
    Wakeup waking;

    uint64_t running, unsampled; /* the first is to be shared among its samples; the second is since the last of them */
    uint64_t periods, periods_shared, running_shared;
} ThreadState;

enum { RECENT_TASKS = 1024 };

typedef struct {
    Deriver *deriver;
    VEC(ThreadState) tasks;
    Map by_life; /* by tid, and the number of the life */
    Map by_tid;  /* the task that has the id now */
    uint32_t recent[RECENT_TASKS];
    uint32_t *task_of_thread;
    size_t next_row, next_switch;
    uint32_t running_count;
    bool sees_every_cpu; /* and every cgroup, so no recorded thread runs unseen */
    IndexVec cpu_rows;   /* those made from samples of the CPU */
} Follower;

/* tasks.c */

/* Makes a task for each thread that has samples. */
void meet_threads(Follower *follower);
/* Of the life that had the id at that time. A new task may move the others. */
uint32_t task_number_at(Follower *follower, int32_t tid, uint64_t time);
/* From now on the id stands for that task. */
ThreadState *assign_tid(Follower *follower, int32_t tid, uint32_t index);

static inline ThreadState *task_of(Follower *follower, const Switch *at)
{
    uint32_t index = follower->recent[(uint32_t)at->tid % RECENT_TASKS];
    if (index < follower->tasks.count && follower->tasks.items[index].tid == at->tid)
        return &follower->tasks.items[index];
    index = map_get(&follower->by_tid, (uint32_t)at->tid, 0);
    return assign_tid(follower, at->tid, index == NONE ? task_number_at(follower, at->tid, at->time) : index);
}

/* running_time.c */

/* Moves that much of the task's running time to a row of its own. */
void add_unsampled(Deriver *deriver, ThreadState *task, uint64_t amount, Mark mark);
void take_cpu_sample(Follower *follower, ThreadState *task, Sample sample);
void share_out_running_time(Follower *follower);

/* The rest is inline, as it runs at every switch. */

/* Longer than this without a sample, sampling was paused. */
enum { LONGEST_STEAL = 1000 * MILLISECOND };

/* The start of the first loss that reaches into this time, or UINT64_MAX. */
static inline uint64_t first_loss(const Deriver *deriver, uint64_t start, uint64_t end)
{
    const Ranges *losses = &deriver->log->losses;
    size_t over = vec_count_up_to(losses, end, start);
    return over < losses->count && losses->items[over].start < end ? losses->items[over].start : UINT64_MAX;
}

/* 0 unless the recording has its fork. */
static inline uint64_t start_of(const Deriver *deriver, const ThreadState *task)
{
    return task->life == NONE ? 0 : deriver->ancestry->lives->all.items[task->life].start;
}

static inline uint32_t thread_of(Deriver *deriver, ThreadState *task, uint64_t time)
{
    if (task->thread == NONE)
        task->thread = builder_add_thread(deriver->builder, thread_at(deriver->ancestry, task->tid, time));
    return task->thread;
}

/* Time in which samples may be lost goes to none of those that were kept. */
static inline void run_until(Deriver *deriver, ThreadState *task, uint64_t time)
{
    uint64_t amount = time - MIN(time, task->since), period = deriver->sampling_period;
    bool is_lost = amount > period + period / 2 && first_loss(deriver, task->since, time) != UINT64_MAX;
    task->running += amount;
    task->unsampled += amount;
    task->since += amount;
    if (is_lost)
        add_unsampled(deriver, task, amount - period, MARK_LOST);
    else if (task->unsampled / MOST_PERIODS_UNSAMPLED > period)
        add_unsampled(deriver, task, task->unsampled - period, MARK_NOT_SAMPLED);
}

/* A guest's clock goes on while its host runs something else. Returns the time that this has left without samples,
 * which counts as run. */
static inline uint64_t take_stolen_time(const Deriver *deriver, ThreadState *task, uint64_t time)
{
    uint64_t stretch = time - MIN(time, task->since), period = deriver->sampling_period;
    if (task->phase != RUNNING || stretch <= period + period / 2 || stretch > LONGEST_STEAL ||
        task->since < deriver->ticks_from || first_loss(deriver, task->since, time) != UINT64_MAX)
        return 0;
    task->since += stretch - period;
    task->running += stretch - period;
    return stretch - period;
}
