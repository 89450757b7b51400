/* What the parts of deriving events share. Private to model/load/waits/. */
#pragma once

#include "model/load/perf/threads.h"

typedef struct Deriver Deriver;

/* A thread is woken as soon as it has decided to sleep, which can be just before the switch. It is then back soon. */
enum { EARLIEST_WAKING = 50 * MICROSECOND, LONGEST_WAIT_WOKEN_EARLY = 20 * MILLISECOND };

/* Stacks of one frame, for time that no sampled stack accounts for. */
typedef enum {
    MARK_NO_STACK,
    MARK_LOST,
    MARK_BEFORE_START,
    MARK_NEW_THREAD,
    MARK_NOT_SAMPLED,
    MARK_PREEMPTED,
    MARK_STILL_WAITING,
    MARK_WAKER_LOST,
    MARK_UNSEEN_WAKER,
    MARK_OUTSIDE,
    MARK_CHILD_EXIT,
    MARK_THREAD_EXIT,
    MARK_INTERRUPT,
    MARK_TIMER_INTERRUPT,
    MARK_NETWORK_INTERRUPT,
    MARK_DISK_INTERRUPT,
    MARKS
} Mark;

/* The sample that woke a thread, and how. */
typedef struct {
    uint32_t row; /* NONE if there is none */
    uint8_t kind; /* a SwitchKind */
    bool is_recorded_thread;
} Wakeup;

/* A wait whose waker only the names on an interrupt's stack can tell. */
typedef struct {
    uint32_t wait;
    Wakeup waking;
} InterruptedWait;

typedef struct {
    uint64_t time;
    uint32_t thread;
} Exit;

/* A wait without a waking, in whose time some thread exited. */
typedef struct {
    uint32_t wait;
    uint32_t exit_count; /* up to its end */
} WaitWithExits;

struct Deriver {
    ProfileBuilder *builder;
    const Profile *profile;
    const Recording *recording;
    const Samples *recorded;
    Samples *derived;
    Intervals *waits;
    const Stack *stacks; /* only in the first half */
    const SwitchLog *log;
    const Ancestry *ancestry;

    uint8_t *roles;               /* an EventRole for each recorded event; of CPU events only one kind has any */
    uint32_t events[DERIVATIONS]; /* NONE for those that are not derived */
    bool has_switch_records;      /* otherwise sched_switch stands for them */
    uint64_t sampling_period;     /* of the CPU event, in nanoseconds; a guess for cycles */
    uint64_t ticks_from; /* the first sample, if that event is a clock that ticks in all code; else UINT64_MAX */
    Range time_range;    /* from the first that is known to the last, which it includes */

    /* Stacks get their numbers at once, and are added to the builder at the end. */
    uint32_t first_mark_stack, mark_count, mark_layout;
    uint32_t *mark_stacks, mark_threads[MARKS];
    VEC(InterruptedWait) interrupted;
    VEC(Exit) exits; /* in time order */
    VEC(WaitWithExits) with_exits;
};

static inline bool derives(const Deriver *deriver, Derivation derivation)
{
    return deriver->events[derivation] != NONE;
}

/* Such a row is no sample of perf's, and is dropped in the end: it brings the stack of a thread that was blocked. */
static inline bool is_of_blocked_thread(const Deriver *deriver, Sample row)
{
    return !row.weight && deriver->roles[row.event] == ROLE_SWITCH;
}

/* What came before the time range tells nothing of the threads in it, unless a window has cut that off. */
static inline bool has_ended(const Deriver *deriver, const Life *life)
{
    return life->ended && (life->ended >= deriver->time_range.start || deriver->log->window.start);
}

uint32_t mark_stack(Deriver *deriver, Mark mark);
void mark_wait(Deriver *deriver, Mark mark, Interval *wait);
/* A thread of NONE becomes one that stands for the mark. */
Waker mark_waker(Deriver *deriver, Mark mark, uint32_t thread);
void add_mark_stacks(const Deriver *deriver);

/* `unless_woken` is the waker's mark if there is no waking. */
void fill_in_waker(Deriver *deriver, uint32_t wait, Wakeup waking, Mark unless_woken);
void name_interrupts(Deriver *deriver);
void credit_exits(Deriver *deriver);

/* Sets the time range, and leaves the log only the switches that fit it. */
void find_time_range(Deriver *deriver, SwitchLog *log);

/* Gives the threads that tracepoints name the ids that they have in the recording, or 0. */
void translate_tids(const Deriver *deriver, SwitchLog *log);

/* Follows every thread through the switches and samples, and adds the waits and the derived samples. */
void follow_threads(Deriver *deriver);
