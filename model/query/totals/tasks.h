/* The threads that have samples, under their pools and processes, and those under the processes that started them. */
#pragma once

#include "model/profile/id_uses.h"
#include "model/query/result.h"

typedef enum { TASK_ALL, TASK_PROCESS, TASK_POOL, TASK_THREAD } TaskKind;
typedef enum { TASKS_BY_COST, TASKS_BY_START } TaskOrder;

typedef struct {
    TaskKind kind;
    int32_t pid, tid; /* of a pool, those of its first member */
    uint32_t session;
    IdUses uses;
    const char *name; /* the latest; NULL if unknown */
    uint32_t depth, parent;
    uint32_t end; /* all up to this index lie below it */
    uint64_t start_time;
    Cost *cost; /* with all below it */
} TaskRow;

typedef struct {
    VEC(TaskRow) rows; /* depth first, from the one for all threads; none if no sample passes */
    uint32_t *row_of_thread;
    Arena memory;
} Tasks;

/* False if cancelled. The result's thread and time filters should be off, so that what they leave out can
 * be chosen again. */
bool tasks_find(const Result *result, TaskOrder order, Tasks *tasks);
/* For each row, its cost in another result of the same series, whose samples are among theirs. In new memory. */
Cost *tasks_costs_in(const Tasks *tasks, const Result *result);
void tasks_free(Tasks *tasks);
