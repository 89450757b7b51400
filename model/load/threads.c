#include "model/load/collector.h"

/* A chain of ids that were used again may go in a circle. */
enum { MOST_ANCESTORS = 256 };

static const Change *change_of(const Loader *loader, const Map *changes, int32_t tid)
{
    uint32_t index = map_get(changes, (uint32_t)tid, 0);
    return index == NONE ? NULL : &loader->recording->changes.items[index];
}

static int32_t sampled_ancestor(const Loader *loader, int32_t pid)
{
    const Ancestry *ancestry = &loader->ancestry;
    const Change *fork = change_of(loader, &ancestry->forks, pid);
    for (int left = MOST_ANCESTORS; left && fork && fork->parent_pid != pid && fork->parent_pid > 0; left--) {
        if (map_get(&ancestry->sampled_pids, (uint32_t)fork->parent_pid, 0) != NONE)
            return fork->parent_pid;
        fork = change_of(loader, &ancestry->forks, fork->parent_pid);
    }
    return 0;
}

static Thread with_origin(const Loader *loader, Thread thread)
{
    const Change *fork = change_of(loader, &loader->ancestry.forks, thread.tid);
    thread.start_time = fork && !fork->is_synthesized ? fork->time : 0;
    thread.parent_pid = sampled_ancestor(loader, thread.pid);
    return thread;
}

void add_threads(Loader *loader)
{
    const Recording *recording = loader->recording;
    for (uint32_t i = 0; i < recording->changes.count; i++)
        if (recording->changes.items[i].kind == CHANGE_FORK)
            map_intern(&loader->ancestry.forks, (uint32_t)recording->changes.items[i].tid, 0, i);
    vec_foreach (thread, &loader->threads)
        map_set(&loader->ancestry.sampled_pids, (uint32_t)thread->pid, 0, 0);
    vec_foreach (thread, &loader->threads)
        builder_add_thread(loader->builder, with_origin(loader, *thread));
}

Thread thread_at(Loader *loader, int32_t tid, Moment moment)
{
    const Recording *recording = loader->recording;
    Map *first_changes = &loader->ancestry.first_changes;
    for (uint32_t i = first_changes->count ? 0 : vec_next_index(&recording->changes); i--;)
        map_set(first_changes, (uint32_t)recording->changes.items[i].tid, 0, i);
    const Change *first = change_of(loader, first_changes, tid);
    ThreadKey key = {first ? first->pid : tid, tid, machine_comm(loader->machine, tid, moment)};
    return with_origin(loader, thread_of_key(&key, &loader->machine->names));
}

void free_threads(Loader *loader)
{
    vec_free(&loader->threads);
    map_free(&loader->ancestry.forks);
    map_free(&loader->ancestry.sampled_pids);
    map_free(&loader->ancestry.first_changes);
}
