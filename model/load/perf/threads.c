#include "model/load/perf/threads.h"

/* Damaged forks may go in a circle. */
enum { MOST_ANCESTORS = 256 };

static int32_t sampled_ancestor(const Ancestry *ancestry, const Life *process)
{
    for (int left = MOST_ANCESTORS; left && process && process->parent_pid != process->pid && process->parent_pid > 0;
         left--) {
        int32_t pid = process->parent_pid;
        process = lives_find(ancestry->lives, pid, process->start);
        if (map_get(&ancestry->sampled_processes, (uint32_t)pid, life_number(ancestry->lives, process)) != NONE)
            return pid;
    }
    return 0;
}

static uint64_t start_of(const Life *life)
{
    return life ? life->start : 0;
}

static Thread with_parent(const Ancestry *ancestry, Thread thread)
{
    thread.parent_pid = sampled_ancestor(ancestry, lives_find(ancestry->lives, thread.pid, thread.start_time));
    return thread;
}

/* The threads get the order of their first samples, so that a later name comes later whichever CPU told of it. */
void threads_split_by_life(Threads *threads, const Lives *lives, Samples *samples)
{
    Threads split = {0};
    Map numbers = {0};
    AUTO_FREE uint32_t *settled = indices_new(threads->count); /* for those whose id had one life */
    for (size_t row = 0; row < samples->count; row++) {
        uint32_t old = samples->thread[row];
        if ((samples->thread[row] = settled[old]) != NONE)
            continue;
        Thread thread = threads->items[old];
        const Life *last = lives_find(lives, thread.tid, UINT64_MAX);
        thread.start_time = start_of(lives_find(lives, thread.tid, samples->time[row]));
        samples->thread[row] = map_intern(&numbers, thread.start_time, old, vec_next_index(&split));
        if (samples->thread[row] == split.count)
            vec_push(&split, thread);
        if (!last || last->earlier == NONE)
            settled[old] = samples->thread[row];
    }
    map_free(&numbers);
    vec_free(threads);
    *threads = split;
}

/* A profile tells the processes of one pid apart by the starts of their first threads, so it must have those. */
static void add_unsampled_leaders(Profile *draft, const Ancestry *ancestry, const Threads *threads)
{
    Map known = {0};
    vec_foreach (thread, threads)
        map_set(&known, thread->start_time, (uint32_t)thread->tid, true);
    vec_foreach (thread, threads) {
        const Life *leader = lives_find(ancestry->lives, thread->pid, thread->start_time);
        if (leader && leader->earlier != NONE && map_get(&known, leader->start, (uint32_t)leader->tid) == NONE) {
            map_set(&known, leader->start, (uint32_t)leader->tid, true);
            builder_add_thread(draft, thread_at(ancestry, leader->tid, leader->start));
        }
    }
    map_free(&known);
}

Ancestry add_threads(Profile *draft, const Lives *lives, const Threads *threads)
{
    Ancestry ancestry = {.lives = lives};
    vec_foreach (thread, threads)
        map_set(&ancestry.sampled_processes, (uint32_t)thread->pid,
                life_number(lives, lives_find(lives, thread->pid, thread->start_time)), true);
    vec_foreach (thread, threads)
        builder_add_thread(draft, with_parent(&ancestry, *thread));
    if (lives->has_reused_ids)
        add_unsampled_leaders(draft, &ancestry, threads);
    return ancestry;
}

Thread thread_at(const Ancestry *ancestry, int32_t tid, uint64_t time)
{
    const Life *life = lives_find(ancestry->lives, tid, time);
    return with_parent(ancestry, (Thread){.pid = life ? life->pid : tid,
                                          .tid = tid,
                                          .comm = !life                         ? NULL
                                                  : time == life->start && time ? life->inherited_comm
                                                                                : life->comm,
                                          .start_time = start_of(life)});
}

void ancestry_free(Ancestry *ancestry)
{
    map_free(&ancestry->sampled_processes);
}
