#include "model/query/waits/waiter_table.h"

static void add_wait(Waiter *waiter, const Interval *wait)
{
    cost_add_weight(&waiter->cost, &(Sample){.wait = wait}, wait->duration, 1);
    waiter->second_longest = MAX(waiter->second_longest, MIN(waiter->longest, wait->duration));
    waiter->longest = MAX(waiter->longest, wait->duration);
    waiter->extent = range_around(waiter->extent, interval_time(wait));
}

Waiters waiters_find(const Profile *profile)
{
    const Intervals waits = profile->waits;
    const bool has_wakers = profile->wait_events[1] != (uint16_t)NONE;
    Waiters waiters = {.of_wait = xreallocarray(NULL, waits.count, sizeof(uint32_t))};
    AUTO_FREE uint32_t *latest = indices_new(profile->threads.count); /* a thread mostly waits where it did before */
    AUTO_FREE bool *is_used = xcalloc(profile->stacks.count, sizeof *is_used);
    Map numbers = {0};
    for (size_t i = 0; i < waits.count; i++) {
        const Interval *wait = &waits.items[i];
        uint32_t number = latest[wait->thread];
        if (number == NONE || waiters.all.items[number].stack != wait->stack ||
            waiters.all.items[number].state != wait->state)
            number = latest[wait->thread] = map_intern(&numbers, (uint64_t)wait->stack << 8 | wait->state, wait->thread,
                                                       vec_next_index(&waiters.all));
        if (number == waiters.all.count)
            vec_push(&waiters.all, (Waiter){wait->stack, wait->thread, .state = wait->state});
        add_wait(&waiters.all.items[number], wait);
        waiters.of_wait[i] = number;
        is_used[wait->stack] = is_used[has_wakers ? wait->waker.stack : wait->stack] = true;
    }
    for (uint32_t stack = 0; waits.count && stack < profile->stacks.count; stack++)
        if (is_used[stack])
            vec_push(&waiters.stacks, stack);
    map_free(&numbers);
    return waiters;
}

void waiters_free(Waiters *waiters)
{
    vec_free(&waiters->all);
    free(waiters->of_wait);
    vec_free(&waiters->stacks);
}
