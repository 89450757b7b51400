#include "model/query/waits/idle_threads.h"

#include "base/map.h"
#include "base/text.h"
#include "model/profile/events.h"
#include "model/profile/id_uses.h"
#include "model/query/waits/lock_waits.h"

#include <inttypes.h>

static const double least_blocked = 0.98, least_in_one_place = 0.98, long_wait = 0.9, least_of_recording = 0.1;
/* It leaves room for setting up before the first wait, and for ending after the last. */
static const double least_blocked_in_all = 0.9;

/* A thread under all its names. */
typedef struct {
    Range extent;
    uint64_t ran, waited, blocked, unplaced;
    uint64_t longest, second_longest;
    uint32_t home;           /* the stay with the most time */
    uint32_t unplaced_stack; /* one without a place */
    uint32_t session;
    const char *comm;
    bool is_quiet, is_idle;
} ThreadWaits;

/* All waits of one task in one place. */
typedef struct {
    uint64_t place, time;
    uint32_t stack; /* one of them */
} WaitsInPlace;

typedef struct {
    const Profile *profile;
    const FrameOfStack *wait_places;
    bool *stack_is_idle;
    VEC(ThreadWaits) tasks;
    VEC(WaitsInPlace) stays;
    uint32_t *task_of_thread;
    uint64_t *place_of_stack; /* 0 until known */
    Map stay_index;
} IdleSearch;

/* The way through the kernel can differ from one wait to the next. */
static uint64_t place_of(IdleSearch *survey, uint32_t index)
{
    const Stack *stack = &survey->profile->stacks.items[index];
    uint64_t *place = &survey->place_of_stack[index];
    if (*place)
        return *place;
    survey->stack_is_idle[index] = wait_place_is_idle(survey->profile, stack, survey->wait_places[index]);
    uint32_t depth = 0;
    while (depth < stack->depth && dso_is_kernel(stack_dso(survey->profile, stack, depth)))
        depth++;
    depth = depth == stack->depth ? 0 : depth;
    uint32_t locations[LIMIT_STACK_DEPTH];
    return *place =
               hash_bytes(stack_chain(stack, locations).locations + depth, (stack->depth - depth) * sizeof(uint32_t)) |
               1;
}

static void add_waiter(IdleSearch *survey, const Waiter *waiter)
{
    uint32_t index = survey->task_of_thread[waiter->thread];
    ThreadWaits *task = &survey->tasks.items[index];
    task->extent = range_around(task->extent, waiter->extent);
    task->waited += waiter->cost.weight;
    if (waiter->state != STATE_BLOCKED)
        return;
    task->blocked += waiter->cost.weight;
    task->second_longest = MAX(MAX(task->second_longest, waiter->second_longest), MIN(task->longest, waiter->longest));
    task->longest = MAX(task->longest, waiter->longest);
    if (stack_dso(survey->profile, &survey->profile->stacks.items[waiter->stack], 0)->is_made_up) {
        task->unplaced += waiter->cost.weight;
        task->unplaced_stack = waiter->stack;
        return;
    }
    uint64_t place = place_of(survey, waiter->stack);
    uint32_t stay = map_intern(&survey->stay_index, place, index, vec_next_index(&survey->stays));
    if (stay == survey->stays.count)
        vec_push(&survey->stays, (WaitsInPlace){place, 0, waiter->stack});
    survey->stays.items[stay].time += waiter->cost.weight;
    if (task->home == NONE || survey->stays.items[stay].time > survey->stays.items[task->home].time)
        task->home = stay;
}

/* Its waits alone do not show what a thread did before the first or after the last. */
static void add_running_time(IdleSearch *survey, Cancel *cancel)
{
    const Profile *profile = survey->profile;
    const uint32_t wall_time = profile_event_derived_as(profile, DERIVED_WALL_TIME);
    for (size_t row = 0; row < profile->derived.count && !is_cancelled(cancel); row++) {
        const Sample sample = samples_get(&profile->derived, row);
        if (sample.event == wall_time)
            survey->tasks.items[survey->task_of_thread[sample.thread]].ran += sample.weight;
    }
}

static void list_tasks(IdleSearch *survey)
{
    const Profile *profile = survey->profile;
    for (size_t i = 0; i < profile->threads.count; i++) {
        if (survey->task_of_thread[i] == survey->tasks.count)
            vec_push(&survey->tasks, (ThreadWaits){.home = NONE});
        ThreadWaits *task = &survey->tasks.items[survey->task_of_thread[i]];
        task->session = thread_session(profile, &profile->threads.items[i]);
        task->comm = profile->threads.items[i].comm;
    }
}

/* Where the stack does not tell, a thread that has come back from there waits for work, as does one of Java's pools. */
static bool hangs_on_lock(const IdleSearch *survey, const ThreadWaits *task)
{
    if (task->home == NONE)
        return false;
    LockWait wait =
        lock_wait_of(survey->profile, &survey->profile->stacks.items[survey->stays.items[task->home].stack]);
    bool is_pooled = task->comm && (starts_with(task->comm, "pool-") || starts_with(task->comm, "ForkJoinPool"));
    return wait == LOCK ||
           (wait == PERHAPS_LOCK && !is_pooled && (double)task->longest >= long_wait * (double)task->blocked);
}

/* Counts the quiet tasks of each place. Time in a preempted wait says only that the machine was busy. A thread that
 * lives briefly was started for a job, even if that is one wait. Each session is judged alone. */
static void find_quiet_tasks(IdleSearch *survey, Map *quiet_in_place)
{
    AUTO_FREE uint64_t *longest_lives = xcalloc(survey->profile->runs.count, sizeof *longest_lives);
    vec_foreach (task, &survey->tasks)
        longest_lives[task->session] = MAX(longest_lives[task->session], range_length(task->extent));
    vec_foreach (task, &survey->tasks) {
        uint64_t life = range_length(task->extent), running = life - MIN(task->waited, life);
        WaitsInPlace home = task->home == NONE ? (WaitsInPlace){0} : survey->stays.items[task->home];
        task->is_quiet = task->blocked && (double)task->blocked >= least_blocked * (double)(task->blocked + running) &&
                         (double)task->blocked >= least_blocked_in_all * (double)(task->blocked + task->ran) &&
                         task->blocked >= task->waited / 2 &&
                         (double)task->blocked >= least_of_recording * (double)longest_lives[task->session] &&
                         (double)(home.time + task->unplaced) >= least_in_one_place * (double)task->blocked &&
                         !hangs_on_lock(survey, task);
        if (task->is_quiet && home.place &&
            wait_place_is_known(survey->profile, &survey->profile->stacks.items[home.stack],
                                survey->wait_places[home.stack]))
            map_set(quiet_in_place, home.place, task->session,
                    map_intern(quiet_in_place, home.place, task->session, 0) + 1);
    }
}

static IdlePlace *place_named_as(const IdleSearch *survey, uint32_t stack, Map *numbers, IdleThreads *idle)
{
    const Stack *frames = &survey->profile->stacks.items[stack];
    FrameOfStack place = wait_place_shown(survey->profile, frames, survey->wait_places[stack]);
    const Location *location = wait_place_location(survey->profile, frames, place);
    const char *name = frame_function(survey->profile, MAX(place.frame, location->first_frame))->name;
    uint32_t index = map_intern(numbers, (uintptr_t)name, 0, vec_next_index(&idle->places));
    if (index == idle->places.count)
        vec_push(&idle->places, (IdlePlace){name, 0});
    return &idle->places.items[index];
}

static int compare_places(const void *left, const void *right)
{
    const IdlePlace *a = left, *b = right;
    return a->thread_count != b->thread_count ? COMPARE(b->thread_count, a->thread_count) : strcmp(a->name, b->name);
}

static void list_places(const IdleSearch *survey, IdleThreads *idle)
{
    Map numbers = {0};
    vec_foreach (task, &survey->tasks)
        if (task->is_idle)
            place_named_as(survey, task->home == NONE ? task->unplaced_stack : survey->stays.items[task->home].stack,
                           &numbers, idle)
                ->thread_count++;
    for (uint32_t stack = 0; stack < survey->profile->stacks.count; stack++)
        if (idle->stacks[stack])
            place_named_as(survey, stack, &numbers, idle);
    vec_sort(&idle->places, compare_places);
    map_free(&numbers);
}

void idle_describe(const IdleThreads *idle, size_t most, Buffer *text)
{
    buffer_add(text, idle->places.count ? "" : "nothing");
    for (size_t i = 0; i < MIN(most, idle->places.count); i++) {
        const IdlePlace *place = &idle->places.items[i];
        buffer_add(text, i ? ", " : "");
        if (place->thread_count)
            buffer_printf(text, "%" PRIu32 "%s ", place->thread_count,
                          i                         ? ""
                          : place->thread_count > 1 ? " threads"
                                                    : " thread");
        buffer_printf(text, "%sin %s", place->thread_count ? "" : "the sleeps ", place->name);
    }
    if (idle->places.count > most)
        buffer_printf(text, ", and those in %zu more places", idle->places.count - most);
}

bool idle_find(const Profile *profile, const Waiters *waiters, const FrameOfStack *wait_places, Cancel *cancel,
               IdleThreads *idle)
{
    AUTO_FREE uint32_t *task_of_thread = thread_lives_find(profile).of_thread;
    AUTO_FREE uint64_t *place_of_stack = xcalloc(profile->stacks.count, sizeof(uint64_t));
    *idle = (IdleThreads){xcalloc(profile->threads.count + 1, sizeof(bool)),
                          xcalloc(profile->stacks.count + 1, sizeof(bool)), .has_any = false};
    IdleSearch survey = {profile, wait_places, idle->stacks, .task_of_thread = task_of_thread,
                         .place_of_stack = place_of_stack};
    list_tasks(&survey);
    for (size_t i = 0; i < waiters->all.count && !is_cancelled(cancel); i++)
        add_waiter(&survey, &waiters->all.items[i]);
    add_running_time(&survey, cancel);
    Map quiet_in_place = {0};
    find_quiet_tasks(&survey, &quiet_in_place);
    vec_foreach (task, &survey.tasks) {
        bool is_in_pool = task->is_quiet && task->home != NONE &&
                          map_intern(&quiet_in_place, survey.stays.items[task->home].place, task->session, 0) > 1;
        task->is_idle = task->is_quiet && (is_in_pool || (double)(task->longest + task->second_longest) >=
                                                             long_wait * (double)task->blocked);
    }
    for (size_t i = 0; i < profile->threads.count; i++)
        idle->threads[i] = survey.tasks.items[task_of_thread[i]].is_idle;
    list_places(&survey, idle);
    map_free(&quiet_in_place);
    map_free(&survey.stay_index);
    vec_free(&survey.tasks);
    vec_free(&survey.stays);
    idle->has_any =
        memchr(idle->threads, true, profile->threads.count) || memchr(idle->stacks, true, profile->stacks.count);
    if (is_cancelled(cancel))
        idle_free(idle);
    return idle->threads;
}

void idle_free(IdleThreads *idle)
{
    free(idle->threads);
    free(idle->stacks);
    vec_free(&idle->places);
    *idle = (IdleThreads){0};
}
