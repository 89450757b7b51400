/* Threads that only wait for work, and a runtime's own waits for it. docs/reference/waits.md has the rules. */
#pragma once

#include "base/buffer.h"
#include "model/query/waits/wait_places.h"
#include "model/query/waits/waiter_table.h"

/* A function in which idle threads wait. */
typedef struct {
    const char *name;
    uint32_t thread_count; /* 0 if only a runtime's sleeps there are left out */
} IdlePlace;

typedef struct {
    bool *threads, *stacks; /* for each */
    bool has_any;
    VEC(IdlePlace) places; /* those with the most threads first */
} IdleThreads;

/* False if cancelled, and nothing is set. */
bool idle_find(const Profile *profile, const Waiters *waiters, const FrameOfStack *wait_places, Cancel *cancel,
               IdleThreads *idle);
/* Appends what is left out, as in "4 threads in take_job, 1 in main". It names at most so many places. */
void idle_describe(const IdleThreads *idle, size_t most, Buffer *text);
void idle_free(IdleThreads *idle);
