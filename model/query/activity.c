#include "model/query/activity.h"

static double slices_a_nanosecond(const Profile *profile, size_t slice_count)
{
    return (double)slice_count / ((double)(profile->end_time - profile->start_time) + 1);
}

static inline size_t slice_of(const Profile *profile, const Sample *sample, double scale, size_t slice_count)
{
    size_t slice =
        (size_t)((double)(CLAMP(sample->time, profile->start_time, profile->end_time) - profile->start_time) * scale);
    return MIN(slice, slice_count - 1);
}

double slice_start(const Profile *profile, size_t slice, size_t slice_count)
{
    return (double)slice / slices_a_nanosecond(profile, slice_count) / 1e9;
}

static uint32_t task_for(TaskRows *tasks, Map *index, const Thread *thread, int32_t tid, size_t slice_count)
{
    uint32_t found = map_intern(index, (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)tid, thread->is_baseline,
                                vec_next_index(tasks));
    if (found == tasks->count)
        vec_push(tasks,
                 (TaskRow){
                     thread->pid, tid, thread->comm, thread->is_baseline, {0}, xcalloc(slice_count, sizeof(uint64_t))});
    return found;
}

typedef struct {
    TaskRow task;
    uint64_t process_weight;
} Ranked;

static int compare_tasks(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    const int orders[] = {
        COMPARE(a->task.is_baseline, b->task.is_baseline),
        COMPARE(b->process_weight, a->process_weight),
        COMPARE(a->task.pid, b->task.pid),
        COMPARE(a->task.tid != WHOLE_PROCESS, b->task.tid != WHOLE_PROCESS),
        COMPARE(cost_size(&b->task.cost), cost_size(&a->task.cost)),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->task.tid, b->task.tid);
}

/* `tasks` has only threads so far. A process of one thread needs no row of its own. */
static void add_processes(TaskRows *tasks, Map *index, size_t slice_count)
{
    size_t thread_count = tasks->count;
    AUTO_FREE uint32_t *process_of = indices_new(2 * thread_count),
                       *members = xcalloc(2 * thread_count, sizeof *members);
    for (size_t i = 0; i < thread_count; i++) {
        TaskRow thread = tasks->items[i];
        uint32_t found = task_for(tasks, index, &(Thread){thread.pid, thread.tid, thread.comm, thread.is_baseline},
                                  WHOLE_PROCESS, slice_count);
        TaskRow *process = &tasks->items[found];
        process_of[i] = process_of[found] = found;
        members[found]++;
        process->comm = thread.tid == thread.pid ? thread.comm : process->comm;
        cost_add(&process->cost, &thread.cost);
        for (size_t slice = 0; slice < slice_count; slice++)
            process->slices[slice] += thread.slices[slice];
    }
    VEC(Ranked) ranked = {0};
    for (size_t i = 0; i < tasks->count; i++) {
        if (i < thread_count || members[i] > 1)
            vec_push(&ranked, (Ranked){tasks->items[i], cost_size(&tasks->items[process_of[i]].cost)});
        else
            free(tasks->items[i].slices);
    }
    vec_sort(&ranked, compare_tasks);
    tasks->count = 0;
    vec_foreach (entry, &ranked)
        vec_push(tasks, entry->task);
    vec_free(&ranked);
}

void activity_of_tasks(const Result *result, size_t slice_count, TaskRows *tasks)
{
    Profile *profile = result->profile;
    AUTO_FREE uint32_t *task_of_thread = indices_new(profile->threads.count);
    Map index = {0};
    double scale = slices_a_nanosecond(profile, slice_count);
    profile_foreach_sample (sample, profile) {
        if (!result_path_of(result, sample))
            continue;
        const Thread *thread = &profile->threads.items[sample->thread];
        if (task_of_thread[sample->thread] == NONE)
            task_of_thread[sample->thread] = task_for(tasks, &index, thread, thread->tid, slice_count);
        TaskRow *task = &tasks->items[task_of_thread[sample->thread]];
        task->comm = thread->comm;
        cost_add_sample(&task->cost, sample->period, thread->is_baseline);
        task->slices[slice_of(profile, sample, scale, slice_count)] += sample->period;
    }
    add_processes(tasks, &index, slice_count);
    map_free(&index);
}

void tasks_free(TaskRows *tasks)
{
    vec_foreach (task, tasks)
        free(task->slices);
    vec_free(tasks);
}

/* The cursor asks at every move, and there are far fewer bursts than samples. */
static void build_timeline(Result *result, size_t slice_count)
{
    const Profile *profile = result->profile;
    AUTO_FREE uint32_t *latest_of_stack = indices_new(profile->stacks.count);
    double scale = slices_a_nanosecond(profile, slice_count);
    result->timeline.count = 0;
    result->timeline_slices = slice_count;
    vec_foreach (sample, &profile->samples) {
        if (!result_path_of(result, sample))
            continue;
        uint32_t *latest = &latest_of_stack[sample->stack],
                 slice = (uint32_t)slice_of(profile, sample, scale, slice_count);
        if (*latest == NONE || result->timeline.items[*latest].slice != slice) {
            *latest = vec_next_index(&result->timeline);
            vec_push(&result->timeline, (Burst){sample->stack, slice, 0});
        }
        result->timeline.items[*latest].weight += sample->period;
    }
}

void activity_of_steps(Result *result, Occurrences steps, size_t slice_count, uint64_t *slices)
{
    if (result->timeline_slices != slice_count)
        build_timeline(result, slice_count);
    AUTO_FREE bool *is_chosen = xcalloc(result->profile->stacks.count, sizeof(bool));
    vec_foreach (step, &steps)
        is_chosen[result->paths.items[step->path].stack] = true;
    vec_foreach (burst, &result->timeline)
        slices[burst->slice] += burst->weight * is_chosen[burst->stack];
}
