#include "model/query/totals/tasks.h"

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

static uint32_t add_draft(TaskCollector *gatherer, TaskRow row, int32_t parent_pid)
{
    row.cost = cost_alloc(&gatherer->result->series, &gatherer->tasks->memory);
    vec_push(&gatherer->drafts, (TaskDraft){row, .parent_pid = parent_pid});
    return vec_next_index(&gatherer->drafts) - 1;
}

static uint64_t both_ids(const Thread *thread)
{
    return (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
}

static void add_threads(TaskCollector *gatherer, const IdUses *uses)
{
    const Result *result = gatherer->result;
    uint32_t *of_thread = gatherer->tasks->row_of_thread;
    foreach_passing (at, result) {
        const Sample *sample = &at.sample;
        const Thread *thread = &result->profile->threads.items[sample->thread];
        if (of_thread[sample->thread] == NONE) {
            uint32_t fresh = vec_next_index(&gatherer->drafts), session = thread_session(result->profile, thread);
            IdUses own = uses[sample->thread];
            of_thread[sample->thread] =
                map_intern(&gatherer->threads, both_ids(thread), session << 16 | own.tid, fresh);
            if (of_thread[sample->thread] == fresh)
                add_draft(gatherer,
                          (TaskRow){TASK_THREAD, thread->pid, thread->tid, session, own,
                                    .start_time = thread->start_time ? thread->start_time : sample->time},
                          thread->parent_pid);
        }
        TaskRow *row = &gatherer->drafts.items[of_thread[sample->thread]].row;
        row->name = thread->comm;
        cost_add_sample(&result->series, row->cost, result->profile, sample);
    }
}

static void add_processes(TaskCollector *gatherer)
{
    for (size_t i = 1, count = gatherer->drafts.count; i < count; i++) {
        TaskDraft thread = gatherer->drafts.items[i];
        uint32_t fresh = vec_next_index(&gatherer->drafts),
                 process = map_intern(&gatherer->processes, with_use((uint32_t)thread.row.pid, thread.row.uses.pid),
                                      thread.row.session, fresh);
        if (process == fresh)
            add_draft(gatherer,
                      (TaskRow){TASK_PROCESS,
                                thread.row.pid,
                                thread.row.pid,
                                thread.row.session,
                                {thread.row.uses.pid, thread.row.uses.pid, thread.row.uses.parent_pid},
                                thread.row.name,
                                .start_time = UINT64_MAX},
                      thread.parent_pid);
        if (thread.row.tid == thread.row.pid)
            gatherer->drafts.items[process].row.name = thread.row.name;
        gatherer->drafts.items[i].row.parent = process;
        gatherer->drafts.items[process].children++;
    }
}

/* A main thread names its process even if none of its samples pass, as when it only waits for its workers. */
static void name_by_silent_threads(TaskCollector *gatherer, const IdUses *uses)
{
    const Profile *profile = gatherer->result->profile;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const Thread *thread = &profile->threads.items[i];
        if (thread->tid != thread->pid || !thread->comm)
            continue;
        const uint32_t session = thread_session(profile, thread),
                       process = map_get(&gatherer->processes, with_use((uint32_t)thread->pid, uses[i].pid), session);
        if (process != NONE && map_get(&gatherer->threads, both_ids(thread), session << 16 | uses[i].tid) == NONE)
            gatherer->drafts.items[process].row.name = thread->comm;
    }
}

/* Damaged forks can make a process seem its own ancestor. */
static void link_processes(TaskCollector *gatherer)
{
    TaskDraft *drafts = gatherer->drafts.items;
    for (uint32_t i = 1; i < gatherer->drafts.count; i++) {
        uint32_t parent =
            drafts[i].row.kind == TASK_PROCESS && drafts[i].parent_pid
                ? map_get(&gatherer->processes, with_use((uint32_t)drafts[i].parent_pid, drafts[i].row.uses.parent_pid),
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
    for (uint32_t i = 1; i < gatherer->drafts.count; i++) {
        TaskDraft *process = &drafts[drafts[i].row.parent];
        if (drafts[i].row.kind == TASK_THREAD && process->children == 1) {
            process->is_dropped = true;
            drafts[i].row.parent = process->row.parent;
        }
    }
}

typedef struct {
    uint32_t size, draft;
    Buffer name;
} Pool;

static void add_pools(TaskCollector *gatherer, size_t thread_end)
{
    AUTO_FREE uint32_t *pool_of = indices_new(thread_end);
    AUTO_BUFFER key = {0};
    Interner keys = {0};
    VEC(Pool) pools = {0};
    for (size_t i = 1; i < thread_end && !result_is_cancelled(gatherer->result); i++) {
        const TaskRow *row = &gatherer->drafts.items[i].row;
        const uint32_t place[] = {row->parent, row->session};
        key.count = 0;
        vec_append(&key, place, sizeof place);
        pool_key(row->name ? row->name : "?", &key);
        pool_of[i] = intern(&keys, key.items, key.count);
        if (pool_of[i] == pools.count)
            vec_push(&pools, (Pool){0});
        pools.items[pool_of[i]].size++;
        pool_name_add(&pools.items[pool_of[i]].name, row->name ? row->name : "?");
    }
    for (size_t i = 1; i < thread_end && pool_of[i] != NONE; i++) {
        Pool *pool = &pools.items[pool_of[i]];
        TaskRow row = gatherer->drafts.items[i].row;
        row.kind = TASK_POOL;
        if (pool->size >= SMALLEST_POOL && !pool->draft) {
            row.name = arena_strdup(&gatherer->tasks->memory, buffer_string(&pool->name));
            pool->draft = add_draft(gatherer, row, 0);
        }
        gatherer->drafts.items[i].row.parent = pool->draft ? pool->draft : row.parent;
    }
    vec_foreach (pool, &pools)
        vec_free(&pool->name);
    vec_free(&pools);
    interner_free(&keys);
}

static void sum_upwards(TaskCollector *gatherer, size_t thread_end)
{
    for (size_t i = 1; i < thread_end && !result_is_cancelled(gatherer->result); i++) {
        const TaskRow *thread = &gatherer->drafts.items[i].row;
        for (TaskRow *above = (TaskRow *)thread; above->kind != TASK_ALL;) {
            above = &gatherer->drafts.items[above->parent].row;
            cost_add(&gatherer->result->series, above->cost, thread->cost);
            above->start_time = MIN(above->start_time, thread->start_time);
        }
    }
}

static int compare_drafts(const void *left, const void *right, void *context)
{
    const TaskCollector *gatherer = context;
    const SeriesList *series = &gatherer->result->series;
    const TaskRow *a = &gatherer->drafts.items[*(const uint32_t *)left].row,
                  *b = &gatherer->drafts.items[*(const uint32_t *)right].row;
    const int orders[] = {
        COMPARE(a->parent, b->parent),
        COMPARE(a->session, b->session),
        /* Threads that live equally long have the same wall time. */
        gatherer->order == TASKS_BY_COST && series->has_states
            ? COMPARE(cost_in_state(series, b->cost, STATE_RUNNING), cost_in_state(series, a->cost, STATE_RUNNING))
            : 0,
        gatherer->order == TASKS_BY_START ? COMPARE(a->start_time, b->start_time)
                                          : COMPARE(cost_size(series, b->cost), cost_size(series, a->cost)),
        COMPARE(a->pid, b->pid),
        COMPARE(a->tid, b->tid),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->uses.tid, b->uses.tid);
}

static void place_rows(TaskCollector *gatherer)
{
    TaskDraft *drafts = gatherer->drafts.items;
    Tasks *tasks = gatherer->tasks;
    IndexVec sorted = {0}, pending = {0};
    for (uint32_t i = 0; i < gatherer->drafts.count; i++) {
        drafts[i].children = 0;
        if (i && !drafts[i].is_dropped)
            vec_push(&sorted, i);
    }
    vec_sort_with(&sorted, compare_drafts, gatherer);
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
    for (size_t i = 0; i < gatherer->result->profile->threads.count; i++)
        tasks->row_of_thread[i] = tasks->row_of_thread[i] == NONE ? NONE : drafts[tasks->row_of_thread[i]].place;
    vec_free(&sorted);
    vec_free(&pending);
}

bool tasks_find(const Result *result, TaskOrder order, Tasks *tasks)
{
    TaskCollector gatherer = {result, order, .tasks = tasks};
    tasks->row_of_thread = indices_new(result->profile->threads.count);
    add_draft(&gatherer, (TaskRow){TASK_ALL, .name = "all threads"}, 0);
    AUTO_FREE IdUses *uses = id_uses_find(result->profile);
    add_threads(&gatherer, uses);
    size_t thread_end = gatherer.drafts.count;
    if (!result_is_cancelled(result)) {
        add_processes(&gatherer);
        name_by_silent_threads(&gatherer, uses);
        link_processes(&gatherer);
        add_pools(&gatherer, thread_end);
        sum_upwards(&gatherer, thread_end);
    }
    if (thread_end > 1 && !result_is_cancelled(result))
        place_rows(&gatherer);
    vec_free(&gatherer.drafts);
    map_free(&gatherer.threads);
    map_free(&gatherer.processes);
    return !result_is_cancelled(result);
}

/* They are sorted by row, so that all below a row lie together. */
bool tasks_cut_slices(const Result *result, Slices cut, Tasks *tasks)
{
    AUTO_FREE uint32_t *latest_of_row = indices_new(tasks->rows.count * STATES);
    uint32_t *firsts = xcalloc(tasks->rows.count + 2, sizeof *firsts);
    VEC(TaskSlice) found = {0};
    for (PassingSamples at = passing_near(result, slices_all_time(cut)); passing_next(&at);) {
        const Sample *sample = &at.sample;
        uint32_t row = tasks->row_of_thread[sample->thread], state = counted_state(result, sample);
        uint32_t *latest = &latest_of_row[(size_t)row * STATES + state];
        foreach_slice_part (part, result, sample, &cut) {
            uint32_t slice = part.slice * STATES + state;
            if (*latest == NONE || found.items[*latest].slice_and_state != slice) {
                *latest = vec_next_index(&found);
                vec_push(&found, (TaskSlice){row, slice, 0});
                firsts[row + 2]++;
            }
            found.items[*latest].weight += part.weight;
        }
    }
    free(tasks->first_slices);
    free(tasks->slices);
    tasks->first_slices = firsts;
    tasks->slices = xcalloc(found.count, sizeof(TaskSlice));
    tasks->cut = result_is_cancelled(result) ? (Slices){0} : cut;
    tasks->peak = 1;
    for (size_t row = 0; row < tasks->rows.count; row++)
        firsts[row + 2] += firsts[row + 1];
    vec_foreach (next, &found) {
        tasks->slices[firsts[next->row + 1]++] = *next;
        tasks->peak = MAX(tasks->peak, next->weight);
    }
    vec_free(&found);
    return tasks->cut.count;
}

void tasks_add_slices(const Tasks *tasks, uint32_t row, StateWeights *slices)
{
    for (uint32_t i = tasks->first_slices[row]; i < tasks->first_slices[tasks->rows.items[row].end]; i++)
        slices[tasks->slices[i].slice_and_state / STATES].in[tasks->slices[i].slice_and_state % STATES] +=
            tasks->slices[i].weight;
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
    free(tasks->first_slices);
    free(tasks->slices);
    *tasks = (Tasks){0};
}
