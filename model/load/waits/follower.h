/* Where each thread stands while samples and switches are played, and the rows that they have made so far. It adds
 * nothing to a profile, so it can be copied and go on from there. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/deriver.h"

/* A system-wide recording follows a thread for a while after its exit. */
enum { LONGEST_EXIT = 1000 * MILLISECOND };

typedef enum { UNSEEN, RUNNING, WAITING, ENDED } Phase;

/* Enough of a sample to outlast its row. */
typedef struct {
    uint64_t time; /* 0 if there is none */
    uint32_t stack, thread, layout;
    uint16_t cpu, event;
} HeldSample;

/* A row of a task that has no sample yet has this plus the task's number in place of its thread. */
#define FIRST_TASK_THREAD 0x80000000U
/* The duration of a wait that has not ended. */
#define STILL_OPEN UINT64_MAX

/* Where one life of a thread stands. */
typedef struct {
    int32_t tid;
    Phase phase;
    uint64_t since;  /* up to here its time is accounted for */
    uint32_t thread; /* of its latest sample, or NONE */
    bool is_recorded;

    uint8_t traced_state; /* what sched_switch says of the switch-out that is under way; STATE_RUNNING if nothing */
    uint8_t waking_kind;  /* a SwitchKind */
    uint32_t wait;        /* that it is in */
    uint64_t wait_start;  /* of the sample, which comes before the record */
    uint64_t resumed;     /* when it was first sampled during its wait, or 0 */
    HeldSample leaving, waking;

    uint64_t running, unsampled; /* the first is to be shared among its samples; the second is since the last of them */
    uint64_t periods;

    uint64_t forked;         /* 0 unless the recording has its fork */
    uint64_t first_time;     /* from here its time is accounted for */
    Range absence;           /* but for this, in which it had exited before it came back */
    uint64_t first_nameless; /* the time of its first row without a thread, or 0 */
    HeldSample blocked;      /* with the stack of the wait that it was in at the start */
} ThreadState;

typedef struct {
    uint64_t time;
    uint32_t task;
    uint32_t thread; /* the task's then, or NONE */
} Exit;

enum { RECENT_TASKS = 1024 };

typedef struct {
    const Deriver *deriver;
    VEC(ThreadState) tasks;
    Map by_life; /* by the time of the fork, and the tid */
    Map by_tid;  /* the task that has the id now */
    uint32_t recent[RECENT_TASKS];
    IndexVec by_thread; /* NONE where it has not been asked */
    uint32_t running_count;

    /* Their marks, threads, wakers and shares of running time are filled in when they are published. */
    Intervals waits;
    Samples derived;
    VEC(Exit) exits; /* in time order */
} Follower;

Follower follower_new(const Deriver *deriver);
void follower_free(Follower *follower);

void follower_add_blocked_stack(Follower *follower, const Thread *thread, const Sample *sample);

/* Each of these may add a task, which moves the others. */

/* Of the life that had the id at that time. */
uint32_t task_number_at(Follower *follower, int32_t tid, uint64_t time);
/* From now on the id stands for that task. */
ThreadState *assign_tid(Follower *follower, int32_t tid, uint32_t index);
ThreadState *meet_thread(Follower *follower, uint32_t thread);

static inline ThreadState *task_of_tid(Follower *follower, int32_t tid, uint64_t time)
{
    uint32_t index = follower->recent[(uint32_t)tid % RECENT_TASKS];
    if (index < follower->tasks.count && follower->tasks.items[index].tid == tid)
        return &follower->tasks.items[index];
    index = map_get(&follower->by_tid, (uint32_t)tid, 0);
    return assign_tid(follower, tid, index == NONE ? task_number_at(follower, tid, time) : index);
}

/* Of a sample's or a row's thread. NULL for the idle task and unknown ones. */
static inline ThreadState *task_of_thread(Follower *follower, uint32_t thread)
{
    if (thread < follower->by_thread.count && follower->by_thread.items[thread] != NONE)
        return &follower->tasks.items[follower->by_thread.items[thread]];
    if (thread >= FIRST_TASK_THREAD)
        return &follower->tasks.items[thread - FIRST_TASK_THREAD];
    return follower->deriver->input.threads->items[thread].tid > 0 ? meet_thread(follower, thread) : NULL;
}

/* For a row of that time. */
static inline uint32_t thread_of(const Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->thread != NONE)
        return task->thread;
    task->first_nameless = task->first_nameless ? task->first_nameless : MAX(time, 1);
    return FIRST_TASK_THREAD + (uint32_t)(task - follower->tasks.items);
}

static inline void interval_cut_before(Interval *wait, uint64_t start)
{
    if (wait->start >= start)
        return;
    wait->duration -= MIN(wait->duration, start - wait->start);
    wait->start = start;
}

static inline bool is_alive(const ThreadState *task)
{
    return task->phase == RUNNING || task->phase == WAITING;
}

static inline ThreadState unseen_task(int32_t tid, uint64_t forked)
{
    return (ThreadState){tid, .thread = NONE, .forked = forked};
}

static inline HeldSample hold(const Sample *sample)
{
    return (HeldSample){sample->time, sample->stack, sample->thread, sample->layout, sample->cpu, sample->event};
}
