/* Who waited, where and how. Waits that agree in those have one waiter, and a million waits have few. */
#pragma once

#include "model/query/cost.h"

typedef struct {
    uint32_t stack, thread;
    State state;
    Cost cost; /* of its waits, in one series */
    uint64_t longest, second_longest;
    Range extent; /* from its first wait to its last; empty unless they have times */
} Waiter;

/* In the order of their first waits. */
typedef struct {
    VEC(Waiter) all;
    uint32_t *of_wait;
    IndexVec stacks; /* of the waits and their wakers, each once */
} Waiters;

Waiters waiters_find(const Profile *profile);
void waiters_free(Waiters *waiters);
