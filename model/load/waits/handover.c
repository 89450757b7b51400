#include "model/load/waits/handover.h"

static uint64_t last_heard_of(const ThreadState *task)
{
    return MAX(task->since, MAX(task->waking.time, task->blocked.time));
}

static bool matters_from(const ThreadState *task, uint64_t start)
{
    return is_alive(task) || (task->phase == UNSEEN && (task->is_recorded || task->blocked.time)) ||
           last_heard_of(task) + LONGEST_EXIT >= start;
}

static uint32_t with_new_task(uint32_t thread, const uint32_t *numbers)
{
    return thread < FIRST_TASK_THREAD ? thread : FIRST_TASK_THREAD + numbers[thread - FIRST_TASK_THREAD];
}

/* Returns their new numbers. */
static uint32_t *copy_tasks(Follower *copy, const Follower *follower, uint64_t start)
{
    uint32_t *numbers = indices_new(follower->tasks.count);
    for (uint32_t old = 0; old < follower->tasks.count; old++) {
        const ThreadState *task = &follower->tasks.items[old];
        if (!matters_from(task, start))
            continue;
        numbers[old] = vec_next_index(&copy->tasks);
        vec_push(&copy->tasks, *task);
        copy->running_count += task->phase == RUNNING;
        map_set(&copy->by_life, task->forked, (uint32_t)task->tid, numbers[old]);
        if (map_get(&follower->by_tid, (uint32_t)task->tid, 0) == old)
            assign_tid(copy, task->tid, numbers[old]);
    }
    return numbers;
}

static void copy_waits(Follower *copy, const Intervals *waits, const uint32_t *numbers, uint64_t start)
{
    vec_reserve(&copy->waits, waits->count);
    Interval *next = copy->waits.items;
    vec_foreach (wait, waits) {
        const bool is_open = wait->duration == STILL_OPEN;
        if (!is_open && wait->start + wait->duration <= start)
            continue;
        *next = *wait;
        next->thread = with_new_task(wait->thread, numbers);
        if (is_open)
            task_of_thread(copy, next->thread)->wait = (uint32_t)(next - copy->waits.items);
        next++;
    }
    copy->waits.count = (size_t)(next - copy->waits.items);
}

/* They are nearly in time order, so they go in long stretches. */
static void copy_samples(Follower *copy, const Samples *samples, const uint32_t *numbers, uint64_t start)
{
    for (size_t row = 0; row < samples->count; row++) {
        if (samples->time[row] < start)
            continue;
        Samples stretch = samples_from(samples, row);
        for (stretch.count = 0; row < samples->count && samples->time[row] >= start; row++)
            stretch.count++;
        samples_add_all(&copy->derived, &stretch);
    }
    for (size_t row = 0; row < copy->derived.count; row++)
        copy->derived.thread[row] = with_new_task(copy->derived.thread[row], numbers);
}

void follower_copy_from(Follower *copy, const Follower *follower, uint64_t start)
{
    AUTO_FREE uint32_t *numbers = copy_tasks(copy, follower, start);
    copy_waits(copy, &follower->waits, numbers, start);
    copy_samples(copy, &follower->derived, numbers, start);
    vec_foreach (exit, &follower->exits)
        if (exit->time >= start)
            vec_push(&copy->exits, (Exit){exit->time, numbers[exit->task], exit->thread});
}

void follower_forget(Follower *follower, uint64_t lost_until)
{
    const bool has_waits = follows_waits(&follower->deriver->plan);
    vec_foreach (wait, &follower->waits)
        if (wait->duration == STILL_OPEN && last_heard_of(task_of_thread(follower, wait->thread)) < lost_until)
            wait->duration = 0;
    vec_foreach (task, &follower->tasks) {
        if (last_heard_of(task) < lost_until)
            *task = unseen_task(task->tid, task->forked);
        if (task->phase != UNSEEN)
            task->blocked.time = 0;
        if (!has_waits || !is_alive(task)) {
            task->thread = NONE;
            task->leaving.time = 0;
        }
    }
}

static void edit_held(HeldSample *held, SampleEditor *edit, void *context)
{
    if (!held->time || held->thread >= FIRST_TASK_THREAD)
        return;
    const bool has_stack = mark_of(held->stack) == MARKS;
    Sample sample = {held->time,       .stack = has_stack ? held->stack : NONE,
                     held->thread,     held->layout,
                     .cpu = held->cpu, .event = held->event};
    edit(context, &sample);
    sample.stack = has_stack ? sample.stack : held->stack;
    *held = hold(&sample);
}

void follower_edit_samples(Follower *follower, SampleEditor *edit, void *context)
{
    vec_foreach (task, &follower->tasks) {
        HeldSample latest = {1, marked(MARK_NO_STACK), .thread = task->thread};
        HeldSample *const all[] = {&latest, &task->leaving, &task->waking, &task->blocked};
        for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
            edit_held(all[i], edit, context);
        task->thread = latest.thread;
        if (task->phase != WAITING || !follower->waits.count)
            continue;
        Interval *wait = &follower->waits.items[task->wait];
        HeldSample left = {MAX(task->wait_start, 1), wait->stack, wait->thread, .layout = wait->layout};
        edit_held(&left, edit, context);
        wait->stack = left.stack;
        wait->thread = left.thread;
        wait->layout = left.layout;
    }
}
