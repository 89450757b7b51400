#include "model/load/waits/follower.h"

Follower follower_new(const Deriver *deriver)
{
    Follower follower = {.deriver = deriver};
    memset(follower.recent, 0xff, sizeof follower.recent);
    return follower;
}

void follower_free(Follower *follower)
{
    vec_free(&follower->tasks);
    map_free(&follower->by_life);
    map_free(&follower->by_tid);
    vec_free(&follower->by_thread);
    vec_free(&follower->waits);
    samples_free(&follower->derived);
    vec_free(&follower->exits);
}

static uint32_t task_of_life(Follower *follower, int32_t tid, uint64_t forked)
{
    const uint32_t index = map_intern(&follower->by_life, forked, (uint32_t)tid, vec_next_index(&follower->tasks));
    if (index == follower->tasks.count)
        vec_push(&follower->tasks, unseen_task(tid, forked));
    return index;
}

uint32_t task_number_at(Follower *follower, int32_t tid, uint64_t time)
{
    const Life *life = lives_find(follower->deriver->input.lives, tid, time);
    return task_of_life(follower, tid, life ? life->start : 0);
}

ThreadState *assign_tid(Follower *follower, int32_t tid, uint32_t index)
{
    map_set(&follower->by_tid, (uint32_t)tid, 0, index);
    return &follower->tasks.items[follower->recent[(uint32_t)tid % RECENT_TASKS] = index];
}

ThreadState *meet_thread(Follower *follower, uint32_t thread)
{
    const Thread *known = &follower->deriver->input.threads->items[thread];
    while (follower->by_thread.count <= thread)
        vec_push(&follower->by_thread, NONE);
    const uint32_t index = follower->by_thread.items[thread] = task_of_life(follower, known->tid, known->start_time);
    return &follower->tasks.items[index];
}

void follower_add_blocked_stack(Follower *follower, const Thread *thread, const Sample *sample)
{
    if (thread->tid <= 0 || !time_is_real(sample->time))
        return;
    const uint32_t index = task_of_life(follower, thread->tid, thread->start_time);
    ThreadState *task = &follower->tasks.items[index];
    task->is_recorded = true;
    if (!task->blocked.time)
        task->blocked = hold(sample);
}
