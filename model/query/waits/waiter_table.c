#include "model/query/waits/waiter_table.h"

Waiters waiters_find(const Profile *profile)
{
    Waiters waiters = {.of_wait = xreallocarray(NULL, profile->waits.count, sizeof(uint32_t))};
    AUTO_FREE uint32_t *latest = indices_new(profile->threads.count); /* a thread mostly waits where it did before */
    Map numbers = {0};
    for (size_t i = 0; i < profile->waits.count; i++) {
        const Interval *wait = &profile->waits.items[i];
        uint32_t number = latest[wait->thread];
        if (number == NONE || waiters.all.items[number].stack != wait->stack ||
            waiters.all.items[number].state != wait->state)
            number = latest[wait->thread] = map_intern(&numbers, (uint64_t)wait->stack << 8 | wait->state, wait->thread,
                                                       vec_next_index(&waiters.all));
        if (number == waiters.all.count)
            vec_push(&waiters.all, (Waiter){wait->stack, wait->thread, .state = wait->state});
        waiters.all.items[number].count++;
        waiters.all.items[number].time += wait->duration;
        waiters.of_wait[i] = number;
    }
    map_free(&numbers);
    return waiters;
}

void waiters_free(Waiters *waiters)
{
    vec_free(&waiters->all);
    free(waiters->of_wait);
}

IndexVec list_wait_stacks(const Profile *profile)
{
    AUTO_FREE bool *is_used = xcalloc(profile->stacks.count, sizeof *is_used);
    const bool has_wakers = profile->wait_events[1] != (uint16_t)NONE;
    const Intervals waits = profile->waits;
    vec_foreach (wait, &waits)
        is_used[wait->stack] = is_used[has_wakers ? wait->waker.stack : wait->stack] = true;
    IndexVec stacks = {0};
    for (uint32_t stack = 0; stack < profile->stacks.count; stack++)
        if (is_used[stack])
            vec_push(&stacks, stack);
    return stacks;
}
