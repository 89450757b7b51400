/* Who waited, where and how. Waits that agree in those have one waiter, and a million waits have few. */
#pragma once

#include "model/profile/profile.h"

typedef struct {
    uint32_t stack, thread;
    State state;
    uint32_t count;
    uint64_t time;
} Waiter;

/* In the order of their first waits. */
typedef struct {
    VEC(Waiter) all;
    uint32_t *of_wait;
} Waiters;

Waiters waiters_find(const Profile *profile);
void waiters_free(Waiters *waiters);

/* Those of the waits and their wakers, each once. */
IndexVec list_wait_stacks(const Profile *profile);
