#include "model/query/totals/tasks.h"

#include "model/query/filter/passing.h"
#include "model/query/totals/pools.h"

enum { SMALLEST_POOL = 4, MOST_ANCESTORS = 64 };

/* A row before it has its place. */
typedef struct {
    TaskRow row;
    int32_t parent_pid;
    uint32_t children, first_child, place;
    bool is_dropped;
} TaskDraft;

typedef struct {
    const Result *result;
    TaskOrder order;
    Tasks *tasks;
    VEC(TaskDraft) drafts; /* the first is for all threads */
    Map threads, processes;
} TaskCollector;

static uint32_t add_draft(TaskCollector *collector, TaskRow row, int32_t parent_pid)
{
    row.cost = cost_alloc(&collector->result->series, &collector->tasks->memory);
    vec_push(&collector->drafts, (TaskDraft){row, .parent_pid = parent_pid});
    return vec_next_index(&collector->drafts) - 1;
}

static uint64_t both_ids(const Thread *thread)
{
    return (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
}

static void add_threads(TaskCollector *collector, const IdUses *uses)
{
    const Result *result = collector->result;
    uint32_t *of_thread = collector->tasks->row_of_thread;
    foreach_passing (at, result) {
        const Sample *sample = &at.sample;
        const Thread *thread = &result->profile->threads.items[sample->thread];
        if (of_thread[sample->thread] == NONE) {
            uint32_t fresh = vec_next_index(&collector->drafts), session = thread_session(result->profile, thread);
            IdUses own = uses[sample->thread];
            of_thread[sample->thread] =
                map_intern(&collector->threads, both_ids(thread), session << 16 | own.tid, fresh);
            if (of_thread[sample->thread] == fresh)
                add_draft(collector,
                          (TaskRow){TASK_THREAD, thread->pid, thread->tid, session, own,
                                    .start_time = thread->start_time ? thread->start_time : sample->time},
                          thread->parent_pid);
        }
        TaskRow *row = &collector->drafts.items[of_thread[sample->thread]].row;
        row->name = thread->comm;
        cost_add_sample(&result->series, row->cost, result->profile, sample);
    }
}

static void add_processes(TaskCollector *collector)
{
    for (size_t i = 1, count = collector->drafts.count; i < count; i++) {
        TaskDraft thread = collector->drafts.items[i];
        if (thread.row.pid == NO_THREAD)
            continue;
        uint32_t fresh = vec_next_index(&collector->drafts),
                 process = map_intern(&collector->processes, with_use((uint32_t)thread.row.pid, thread.row.uses.pid),
                                      thread.row.session, fresh);
        if (process == fresh)
            add_draft(collector,
                      (TaskRow){TASK_PROCESS,
                                thread.row.pid,
                                thread.row.pid,
                                thread.row.session,
                                {thread.row.uses.pid, thread.row.uses.pid, thread.row.uses.parent_pid},
                                thread.row.name,
                                .start_time = UINT64_MAX},
                      thread.parent_pid);
        if (thread.row.tid == thread.row.pid)
            collector->drafts.items[process].row.name = thread.row.name;
        collector->drafts.items[i].row.parent = process;
        collector->drafts.items[process].children++;
    }
}

/* A main thread names its process even if none of its samples pass, as when it only waits for its workers. */
static void name_by_silent_threads(TaskCollector *collector, const IdUses *uses)
{
    const Profile *profile = collector->result->profile;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        if (thread->tid != thread->pid || !thread->comm)
            continue;
        const uint32_t session = thread_session(profile, thread),
                       process = map_get(&collector->processes, with_use((uint32_t)thread->pid, uses[i].pid), session);
        if (process != NONE && map_get(&collector->threads, both_ids(thread), session << 16 | uses[i].tid) == NONE)
            collector->drafts.items[process].row.name = thread->comm;
    }
}

/* Damaged forks can make a process seem its own ancestor. */
static void link_processes(TaskCollector *collector)
{
    TaskDraft *drafts = collector->drafts.items;
    for (uint32_t i = 1; i < collector->drafts.count; i++) {
        uint32_t parent = drafts[i].row.kind == TASK_PROCESS && drafts[i].parent_pid
                              ? map_get(&collector->processes,
                                        with_use((uint32_t)drafts[i].parent_pid, drafts[i].row.uses.parent_pid),
                                        drafts[i].row.session)
                              : NONE;
        uint32_t top = parent;
        for (int left = MOST_ANCESTORS; left && top && top != NONE && top != i; left--)
            top = drafts[top].row.parent;
        if (!top) {
            drafts[i].row.parent = parent;
            drafts[parent].children++;
        }
    }
    /* A process of one thread needs no row of its own. */
    for (uint32_t i = 1; i < collector->drafts.count; i++) {
        TaskDraft *process = &drafts[drafts[i].row.parent];
        if (drafts[i].row.kind == TASK_THREAD && process->children == 1) {
            process->is_dropped = true;
            drafts[i].row.parent = process->row.parent;
        }
    }
}

static void add_pools(TaskCollector *collector, size_t thread_end)
{
    AUTO_FREE uint32_t *pool_of = indices_new(thread_end), *draft_of_pool = indices_new(thread_end);
    Pools pools = {0};
    for (size_t i = 1; i < thread_end && !result_is_cancelled(collector->result); i++) {
        const TaskRow *row = &collector->drafts.items[i].row;
        pool_of[i] = pools_add(&pools, row->name ? row->name : "?", (uint64_t)row->parent << 32 | row->session);
    }
    for (size_t i = 1; i < thread_end && pool_of[i] != NONE; i++) {
        Pool *pool = &pools.items[pool_of[i]];
        if (pool->size < SMALLEST_POOL)
            continue;
        if (draft_of_pool[pool_of[i]] == NONE) {
            TaskRow row = collector->drafts.items[i].row;
            row.kind = TASK_POOL;
            row.name = arena_strdup(&collector->tasks->memory, buffer_string(&pool->name));
            draft_of_pool[pool_of[i]] = add_draft(collector, row, 0);
        }
        collector->drafts.items[i].row.parent = draft_of_pool[pool_of[i]];
    }
    pools_free(&pools);
}

static void sum_upwards(TaskCollector *collector, size_t thread_end)
{
    for (size_t i = 1; i < thread_end && !result_is_cancelled(collector->result); i++) {
        const TaskRow *thread = &collector->drafts.items[i].row;
        for (TaskRow *above = (TaskRow *)thread; above->kind != TASK_ALL;) {
            above = &collector->drafts.items[above->parent].row;
            cost_add(&collector->result->series, above->cost, thread->cost);
            above->start_time = MIN(above->start_time, thread->start_time);
        }
    }
}

static int compare_drafts(const void *left, const void *right, void *context)
{
    const TaskCollector *collector = context;
    const SeriesList *series = &collector->result->series;
    const TaskRow *a = &collector->drafts.items[*(const uint32_t *)left].row,
                  *b = &collector->drafts.items[*(const uint32_t *)right].row;
    const int orders[] = {
        COMPARE(a->parent, b->parent),
        COMPARE(a->session, b->session),
        /* Threads that live equally long have the same wall time. */
        collector->order == TASKS_BY_COST && series->has_states
            ? COMPARE(cost_in_state(series, b->cost, STATE_RUNNING), cost_in_state(series, a->cost, STATE_RUNNING))
            : 0,
        collector->order == TASKS_BY_START ? COMPARE(a->start_time, b->start_time)
                                           : COMPARE(cost_size(series, b->cost), cost_size(series, a->cost)),
        COMPARE(a->pid, b->pid),
        COMPARE(a->tid, b->tid),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->uses.tid, b->uses.tid);
}

static void place_rows(TaskCollector *collector)
{
    TaskDraft *drafts = collector->drafts.items;
    Tasks *tasks = collector->tasks;
    IndexVec sorted = {0}, pending = {0};
    for (uint32_t i = 0; i < collector->drafts.count; i++) {
        drafts[i].children = 0;
        if (i && !drafts[i].is_dropped)
            vec_push(&sorted, i);
    }
    vec_sort_with(&sorted, compare_drafts, collector);
    for (uint32_t i = 0; i < sorted.count; i++) {
        TaskDraft *parent = &drafts[drafts[sorted.items[i]].row.parent];
        parent->first_child = parent->children++ ? parent->first_child : i;
    }
    vec_push(&pending, 0);
    while (pending.count) {
        TaskDraft *draft = &drafts[pending.items[--pending.count]];
        draft->place = vec_next_index(&tasks->rows);
        draft->row.depth = draft == drafts ? 0 : drafts[draft->row.parent].row.depth + 1;
        vec_push(&tasks->rows, draft->row);
        vec_last(&tasks->rows).parent = drafts[draft->row.parent].place;
        for (uint32_t i = draft->children; i-- && sorted.items;)
            vec_push(&pending, sorted.items[draft->first_child + i]);
    }
    for (uint32_t i = vec_next_index(&tasks->rows); i--;) {
        TaskRow *row = &tasks->rows.items[i];
        row->end = MAX(row->end, i + 1);
        tasks->rows.items[row->parent].end = MAX(tasks->rows.items[row->parent].end, row->end);
    }
    for (size_t i = 0; i < collector->result->profile->threads.count; i++)
        tasks->row_of_thread[i] = tasks->row_of_thread[i] == NONE ? NONE : drafts[tasks->row_of_thread[i]].place;
    vec_free(&sorted);
    vec_free(&pending);
}

bool tasks_find(const Result *result, TaskOrder order, Tasks *tasks)
{
    TaskCollector collector = {result, order, .tasks = tasks};
    tasks->row_of_thread = indices_new(result->profile->threads.count);
    add_draft(&collector, (TaskRow){TASK_ALL, .name = "all threads"}, 0);
    AUTO_FREE IdUses *uses = id_uses_find(result->profile);
    add_threads(&collector, uses);
    size_t thread_end = collector.drafts.count;
    if (!result_is_cancelled(result)) {
        add_processes(&collector);
        name_by_silent_threads(&collector, uses);
        link_processes(&collector);
        add_pools(&collector, thread_end);
        sum_upwards(&collector, thread_end);
    }
    if (thread_end > 1 && !result_is_cancelled(result))
        place_rows(&collector);
    vec_free(&collector.drafts);
    map_free(&collector.threads);
    map_free(&collector.processes);
    return !result_is_cancelled(result);
}

Cost *tasks_costs_in(const Tasks *tasks, const Result *result)
{
    const SeriesList *series = &result->series;
    Cost *costs = costs_new(series, tasks->rows.count);
    foreach_passing (at, result) {
        const uint32_t row = tasks->row_of_thread[at.sample.thread];
        if (row != NONE)
            cost_add_sample(series, cost_row(series, costs, row), result->profile, &at.sample);
    }
    for (size_t row = tasks->rows.count; row-- > 1;)
        cost_add(series, cost_row(series, costs, tasks->rows.items[row].parent), cost_row(series, costs, row));
    return costs;
}

void tasks_free(Tasks *tasks)
{
    vec_free(&tasks->rows);
    free(tasks->row_of_thread);
    arena_free(&tasks->memory);
    *tasks = (Tasks){0};
}
