/* Which waits are for work, as opposed to those for a lock, a disk or another server within a piece of work. */
#pragma once

#include "model/query/spans/short_lives.h"

enum {
    STACK_IS_MARK = 1, /* it stands in for one that is not known */
    STACK_TAKES_LOCK = 2,
    STACK_WAITS_FOR_DISK = 4,
    STACK_SLEEPS = 8,
    STACK_READS_UNIX_SOCKET = 16,
    STACK_FREES_SOCKET = 32,   /* it wakes whoever may want to write there */
    STACK_AWAITS_SIGNAL = 64,  /* of another thread, as on a condition variable */
    STACK_IS_OF_RUNTIME = 128, /* its thread compiles, collects or profiles, and never runs the program */
};

/* The blocked waits of one kind in one chain of the program's functions. */
typedef struct {
    uint32_t stack; /* one of them */
    uint32_t chain; /* its number */
    uint32_t depth; /* in frames; the most there is if its start is missing */
    uint64_t count, time;
    uint64_t threads; /* that wait there */
    bool is_idle;     /* a runtime is known to wait for work there */
    bool is_for_work; /* in some thread */
    uint32_t name;    /* see work_waits_name */
} WaitPlace;

typedef struct {
    bool *is_for_work;        /* for each waiter */
    uint8_t *traits;          /* for each stack of a wait or a waker */
    uint32_t *place_of_stack; /* for each stack of a blocked wait, unless it is a mark; else NONE */
    VEC(WaitPlace) places;
    ShortLife *short_lives;
} WorkWaits;

/* With patterns, they are the blocked waits that have a match on their stacks. If false, nothing is to be freed. */
bool work_waits_find(const SpanSearch *search, const PatternList *idle_in, WorkWaits *waits, Error *error);
void work_waits_free(WorkWaits *waits);

/* Whether the blocked waits of both stacks are in one chain of the program's functions, whatever their kinds. */
bool work_waits_share_chain(const WorkWaits *waits, uint32_t stack, uint32_t other);

/* Adds where they are to `names`, as in "take_job < worker". A queue's lock is part of the wait for the queue, and gets
 * no name. */
void work_waits_name(const SpanSearch *search, WorkWaits *waits, Interner *names);

/* Its number among those names, or NONE. */
static inline uint32_t work_wait_name(const WorkWaits *waits, uint32_t stack)
{
    const uint32_t place = waits->place_of_stack[stack];
    return place == NONE ? NONE : waits->places.items[place].name;
}
