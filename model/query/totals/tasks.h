/* The threads that have samples, under their pools and processes, and those under the processes that started them. */
#pragma once

#include "model/profile/id_uses.h"
#include "model/query/time/slices.h"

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

/* What a row weighs in one slice of time and one state. */
typedef struct {
    uint32_t row, slice_and_state;
    uint64_t weight;
} TaskSlice;

typedef struct {
    VEC(TaskRow) rows; /* depth first, from the one for all threads; none if no sample passes */
    uint32_t *row_of_thread;
    Arena memory;

    Slices cut;             /* none at first */
    uint32_t *first_slices; /* for each row, and one more */
    TaskSlice *slices;
    uint64_t peak; /* of any one thread in one slice */
} Tasks;

/* These return false if cancelled. The result's thread and time filters should be off, so that what they leave out can
 * be chosen again. */
bool tasks_find(const Result *result, TaskOrder order, Tasks *tasks);
bool tasks_cut_slices(const Result *result, Slices cut, Tasks *tasks);
/* Adds to each slice what the row and all below it weigh. */
void tasks_add_slices(const Tasks *tasks, uint32_t row, StateWeights *slices);
/* For each row, its cost in another result of the same series, whose samples are among theirs. In new memory. */
Cost *tasks_costs_in(const Tasks *tasks, const Result *result);
void tasks_free(Tasks *tasks);
