/* Where each thread stands while samples and switches are played. */
#pragma once

#include "model/load/waits/deriver.h"

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND };

/* A thread is woken as soon as it has decided to sleep, which can be just before the switch. It is then back soon. */
enum { EARLIEST_WAKING = 50 * MICROSECOND, LONGEST_WAIT_WOKEN_EARLY = 20 * MILLISECOND };
/* Running for so many periods without a sample is no chance. */
enum { MOST_PERIODS_UNSAMPLED = 8 };

typedef enum { UNSEEN, RUNNING, WAITING, ENDED } Phase;

typedef struct {
    int32_t tid;
    Phase phase;
    uint32_t thread;
    uint64_t since; /* up to here its time is accounted for */
    bool is_recorded;

    uint32_t switch_row;  /* the sample of the switch-out that is under way, or NONE */
    uint8_t traced_state; /* what that says; STATE_RUNNING if nothing */
    uint32_t wait_row;    /* of off-cpu; that of woken-by follows it */
    uint64_t wait_start;  /* of the sample, which comes before the record */
    uint64_t resumed;     /* when it was first sampled during its wait, or 0 */
    Waking waking;

    uint64_t running, unsampled; /* the first is to be shared among its samples; the second is since the last of them */
    uint64_t periods, periods_shared, running_shared;
} Task;

enum { RECENT_TASKS = 1024 };

typedef struct {
    Deriver *deriver;
    VEC(Task) tasks;
    Map by_tid, aliases;
    uint32_t recent[RECENT_TASKS];
    uint32_t *task_of_thread;
    size_t next_row, next_switch;
    uint32_t running_count;
    IndexVec cpu_rows; /* those made from samples of the CPU */
} Follower;

/* NULL unless the task was met lately. */
static inline Task *recent_task(const Follower *follower, int32_t tid)
{
    uint32_t index = follower->recent[(uint32_t)tid % RECENT_TASKS];
    return index < follower->tasks.count && follower->tasks.items[index].tid == tid ? &follower->tasks.items[index]
                                                                                    : NULL;
}

/* Samples before this time come first. Those of a switch-in's own time are of the thread that it lets in. */
static inline uint64_t end_of_samples_before(const Switch *at)
{
    return at->time + (at->kind != SWITCH_IN);
}

/* The start of the first loss that reaches into this time, or UINT64_MAX. */
static inline uint64_t first_loss(const Deriver *deriver, uint64_t start, uint64_t end)
{
    const Ranges *losses = &deriver->log->losses;
    size_t over = vec_count_up_to(losses, end, start);
    return over < losses->count && losses->items[over].start < end ? losses->items[over].start : UINT64_MAX;
}

static inline Waking waking_of(const Deriver *deriver, const Task *task, uint64_t end)
{
    uint64_t time = task->waking.row == NONE ? 0 : deriver->rows->items[task->waking.row].time;
    bool is_stale = time < task->since &&
                    (time + EARLIEST_WAKING < task->wait_start || end - task->since > LONGEST_WAIT_WOKEN_EARLY);
    return is_stale ? (Waking){.row = NONE} : task->waking;
}

static inline State state_after(const Switch *at)
{
    return at->kind == SWITCH_PREEMPTED || at->kind == TRACED_PREEMPTED ? STATE_PREEMPTED : STATE_BLOCKED;
}

/* Plays switches before `end`, and their samples, for as long as there is nothing special about them. It leaves the
 * same as follow_threads would, which is several times slower. It needs off-cpu, and no aliases. */
void follow_plain_switches(Follower *follower, size_t end);
