/* When each thread started and ended. A thread id that is used again has a life for each use. */
#pragma once

#include "perfdata/recording.h"

typedef struct {
    int32_t pid, tid, parent_pid;
    uint64_t start;              /* 0 unless the recording has its fork */
    uint64_t seen;               /* its latest change */
    uint64_t ended;              /* 0 while it lives, as far as was told */
    char *comm, *inherited_comm; /* its last name, and that at its fork; or NULL */
    uint32_t earlier;            /* the life that had its id before, or NONE */
    bool was_listed;             /* by perf, as running when the recording began */
    bool ended_by_exec;          /* of its process, which leaves no exit record if this is the thread that called it */
} Life;

/* A zeroed one is empty. */
typedef struct {
    VEC(Life) all;
    Map latest;                       /* by tid */
    Map multithreaded;                /* by pid: whether it has had a second thread since its last exec */
    uint64_t first_exec, last_change; /* their times, or 0 */
    bool has_reused_ids;
} Lives;

void lives_add_changes(Lives *lives, const Recording *recording);
/* The id may have been given to another thread since. */
void lives_add_exit(Lives *lives, int32_t tid, uint64_t time);

/* The life that had the id at that time, or else its first. NULL if no record has named the thread. */
const Life *lives_find(const Lives *lives, int32_t tid, uint64_t time);

/* Its index, or NONE for NULL. */
static inline uint32_t life_number(const Lives *lives, const Life *life)
{
    return life ? (uint32_t)(life - lives->all.items) : NONE;
}

/* Forgets the lives that ended before that time. Returns the ids that are left without one, in the terms of
 * machine_forget_past. */
Map lives_forget(Lives *lives, uint64_t ended_before);
void lives_free(Lives *lives);
