/* Stacks of one frame, for time that no sampled stack accounts for. Private to model/load/waits/. */
#pragma once

#include "model/profile/builder.h"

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

/* Until it is published, a row has such a number in place of the mark's stack. */
static inline uint32_t marked(Mark mark)
{
    return NONE - MARKS + mark;
}

/* MARKS for a sampled stack. */
static inline Mark mark_of(uint32_t stack)
{
    return stack < marked(0) ? MARKS : (Mark)(stack - marked(0));
}

/* Those that a draft has. A zeroed one has none. */
typedef struct {
    bool is_added[MARKS];
    uint32_t stacks[MARKS];
} MarkStacks;

const char *mark_name(Mark mark);
uint32_t mark_stack(MarkStacks *known, Profile *draft, Mark mark);
