/* Finds the task that a thread id stands for. */
#include "model/load/waits/follower.h"

uint32_t task_number_at(Follower *follower, int32_t tid, uint64_t time)
{
    const Lives *lives = follower->deriver->ancestry->lives;
    uint32_t life = life_number(lives, lives_find(lives, tid, time));
    uint32_t index = map_intern(&follower->by_life, (uint32_t)tid, life, vec_next_index(&follower->tasks));
    if (index == follower->tasks.count)
        vec_push(&follower->tasks,
                 (ThreadState){tid, life, .thread = NONE, .switch_row = NONE, .blocked_row = NONE, .waking.row = NONE});
    return index;
}

ThreadState *assign_tid(Follower *follower, int32_t tid, uint32_t index)
{
    map_set(&follower->by_tid, (uint32_t)tid, 0, index);
    return &follower->tasks.items[follower->recent[(uint32_t)tid % RECENT_TASKS] = index];
}

static void forget_tids(Follower *follower)
{
    map_free(&follower->by_tid);
    memset(follower->recent, 0xff, sizeof follower->recent);
}

void meet_threads(Follower *follower)
{
    const Deriver *deriver = follower->deriver;
    const Threads *threads = &deriver->profile->threads;
    forget_tids(follower);
    follower->task_of_thread = indices_new(threads->count);
    for (uint32_t i = vec_next_index(threads); i--;) {
        if (threads->items[i].tid <= 0)
            continue;
        follower->task_of_thread[i] = task_number_at(follower, threads->items[i].tid, threads->items[i].start_time);
        follower->tasks.items[follower->task_of_thread[i]].thread = i;
    }
    if (!derives(deriver, DERIVED_WOKEN_BY))
        return;
    /* The kernel can also hand over the waking of a recorded thread by one that is not. */
    vec_foreach (at, &deriver->log->switches) {
        if (at->tid > 0 && at->kind == SWITCH_FORK)
            assign_tid(follower, at->tid, task_number_at(follower, at->tid, at->time));
        if (at->tid > 0 && at->kind < TRACED_IN)
            task_of(follower, at)->is_recorded = true;
    }
    forget_tids(follower);
    for (size_t row = 0; row < deriver->recorded->count; row++) {
        const Sample sample = samples_get(deriver->recorded, row);
        if (deriver->roles[sample.event] != ROLE_WAKING && follower->task_of_thread[sample.thread] != NONE)
            follower->tasks.items[follower->task_of_thread[sample.thread]].is_recorded = true;
    }
}
