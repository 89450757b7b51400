#include "model/load/perf/lives.h"

#include "unwind/machine.h"

/* In nanoseconds. Each event that tracks tasks tells of the same fork, one right after the other. */
enum { REPEATED_FORK = 50000 };

static Life *find(const Lives *lives, int32_t tid, uint64_t time)
{
    uint32_t index = map_get(&lives->latest, (uint32_t)tid, 0);
    Life *life = index == NONE ? NULL : &lives->all.items[index];
    while (life && life->start > time && life->earlier != NONE)
        life = &lives->all.items[life->earlier];
    return life;
}

const Life *lives_find(const Lives *lives, int32_t tid, uint64_t time)
{
    return find(lives, tid, time);
}

static Life *add_life(Lives *lives, Life life)
{
    life.earlier = map_get(&lives->latest, (uint32_t)life.tid, 0);
    map_set(&lives->latest, (uint32_t)life.tid, 0, vec_next_index(&lives->all));
    lives->has_reused_ids |= life.earlier != NONE;
    if (life.tid != life.pid)
        map_set(&lives->multithreaded, (uint32_t)life.pid, 0, true);
    vec_push(&lives->all, life);
    return &vec_last(&lives->all);
}

static void set_comm(Life *life, const char *comm)
{
    char *copy = comm ? xstrdup(comm) : NULL;
    free(life->comm);
    life->comm = copy;
}

static void end_other_threads(Lives *lives, int32_t pid, uint64_t time)
{
    if (map_get(&lives->multithreaded, (uint32_t)pid, 0) != true)
        return;
    map_set(&lives->multithreaded, (uint32_t)pid, 0, false);
    vec_foreach (life, &lives->all) {
        if (life->pid == pid && life->tid != pid && !life->ended && (life->start || life->was_listed)) {
            life->ended = time;
            life->ended_by_exec = true;
        }
    }
}

static void add_change(Lives *lives, const Change *change, bool is_timed)
{
    Life *life = find(lives, change->tid, change->time);
    bool starts = change->kind == CHANGE_FORK && !change->is_synthesized && change->time &&
                  !(life && life->start && change->time < life->start + REPEATED_FORK);
    if (starts && life && !life->ended)
        life->ended = change->time;
    if (starts || !life)
        life = add_life(lives, (Life){change->pid, change->tid, .start = starts ? change->time : 0});
    life->was_listed |= is_timed && !change->time && !life->start;
    life->seen = MAX(life->seen, change->time);
    if (change->kind != CHANGE_FORK) {
        set_comm(life, change->name);
    } else if (starts || !life->parent_pid) {
        const Life *parent = find(lives, change->parent_tid, change->time);
        life->parent_pid = change->parent_pid;
        if (parent && !life->comm)
            set_comm(life, parent->comm);
        if (starts && life->comm)
            life->inherited_comm = xstrdup(life->comm);
    }
    if (change->kind == CHANGE_EXEC && change->time) {
        lives->first_exec = lives->first_exec ? lives->first_exec : change->time;
        life->ended = 0;
        end_other_threads(lives, change->pid, change->time);
    }
}

void lives_add_changes(Lives *lives, const Recording *recording)
{
    vec_foreach (change, &recording->changes) {
        if (change->kind == CHANGE_FORK || change->kind == CHANGE_COMM || change->kind == CHANGE_EXEC)
            add_change(lives, change, recording->is_timed);
        if (change->kind != CHANGE_JIT_CODE)
            lives->last_change = MAX(lives->last_change, change->time);
    }
}

void lives_add_exit(Lives *lives, int32_t tid, uint64_t time)
{
    Life *life = find(lives, tid, time);
    if (life && time >= life->seen && (!life->ended || time < life->ended))
        life->ended = time;
}

static bool is_gone(const Life *life, uint64_t ended_before)
{
    return life->ended && life->ended < ended_before;
}

/* A process may outlive its first thread. */
Map lives_forget(Lives *lives, uint64_t ended_before)
{
    Lives old = *lives;
    *lives = (Lives){.first_exec = old.first_exec, .last_change = old.last_change};
    Map gone = {0}, living_processes = {0};
    vec_foreach (life, &old.all) {
        if (is_gone(life, ended_before))
            continue;
        map_set(&living_processes, (uint32_t)life->pid, 0, true);
        add_life(lives, *life);
        life->comm = life->inherited_comm = NULL;
    }
    vec_foreach (life, &old.all) {
        if (!find(lives, life->tid, 0))
            map_set(&gone, (uint32_t)life->tid, GONE_THREAD, true);
        if (map_get(&living_processes, (uint32_t)life->pid, 0) == NONE)
            map_set(&gone, (uint32_t)life->pid, GONE_PROCESS, true);
    }
    map_free(&living_processes);
    lives_free(&old);
    return gone;
}

void lives_free(Lives *lives)
{
    vec_foreach (life, &lives->all) {
        free(life->comm);
        free(life->inherited_comm);
    }
    vec_free(&lives->all);
    map_free(&lives->latest);
    map_free(&lives->multithreaded);
}
