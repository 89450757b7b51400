#include "model/query/spans/work_waits.h"

#include "base/text.h"
#include "model/query/filter/matching.h"
#include "model/query/waits/lock_waits.h"

/* A thread's commonest wait may come this many times for each wait for work. */
enum { MOST_WAITS_A_SPAN = 20 };

/* Parts of the names of what lies between the program and the switch. */
static const struct {
    uint8_t trait;
    const char *part;
} telling_names[] = {
    {STACK_WAITS_FOR_DISK, "io_schedule"},
    {STACK_WAITS_FOR_DISK, "fsync"},
    {STACK_WAITS_FOR_DISK, "fdatasync"},
    {STACK_WAITS_FOR_DISK, "msync"},
    {STACK_WAITS_FOR_DISK, "pread"},
    {STACK_WAITS_FOR_DISK, "pwrite"},
    {STACK_WAITS_FOR_DISK, "handle_mm_fault"},
    {STACK_WAITS_FOR_DISK, "jbd2_"},
    {STACK_WAITS_FOR_DISK, "balance_dirty_pages"},
    {STACK_SLEEPS, "nanosleep"},
    {STACK_SLEEPS, "usleep"},
    {STACK_SLEEPS, "JVM_Sleep"},
    {STACK_READS_UNIX_SOCKET, "unix_stream_read_generic"},
    {STACK_READS_UNIX_SOCKET, "unix_stream_recvmsg"},
    {STACK_READS_UNIX_SOCKET, "unix_dgram_recvmsg"},
    {STACK_FREES_SOCKET, "_write_space"},
    {STACK_AWAITS_SIGNAL, "futex"},
    {STACK_AWAITS_SIGNAL, "pthread_cond_"},
    {STACK_AWAITS_SIGNAL, "Condvar"},
};

static bool is_of_runtime(const Profile *profile, const Stack *stack)
{
    static const char *const thread_loops[] = {"PlatformWorkerThread", "runtime.sysmon",
                                               "PlatformRecorder.periodicTask"};
    bool is_in_hotspot = false, may_run_java = stack_end_is_truncated(stack->end);
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *name = frame_function(profile, location_host_frame(stack_location(profile, stack, depth)))->name;
        for (size_t i = 0; i < ARRAY_LENGTH(thread_loops); i++)
            if (strstr(name, thread_loops[i]))
                return true;
        const Dso *dso = stack_dso(profile, stack, depth);
        may_run_java |= dso_holds_generated_code(dso) || dso_is_unmapped(dso);
        is_in_hotspot |= starts_with(dso->name, "libjvm.so");
    }
    return is_in_hotspot && !may_run_java;
}

static uint8_t traits_of(const SpanSearch *search, uint32_t index)
{
    const Profile *profile = search->profile;
    const Stack *stack = &profile->stacks.items[index];
    if (stack_dso(profile, stack, 0)->is_made_up)
        return STACK_IS_MARK;
    uint8_t traits = lock_wait_of(profile, stack) == LOCK ? STACK_TAKES_LOCK : 0;
    if (is_of_runtime(profile, stack))
        traits |= STACK_IS_OF_RUNTIME;
    for (uint32_t depth = 0; depth < stack->depth - search->wait_places[index].level; depth++) {
        const char *symbol = stack_location(profile, stack, depth)->symbol;
        for (size_t i = 0; symbol && i < ARRAY_LENGTH(telling_names); i++)
            if (strstr(symbol, telling_names[i].part))
                traits |= telling_names[i].trait;
    }
    return traits;
}

/* Two calls in one function are one place, as is every way through the C library and the kernel, unless they wait for
 * different kinds of thing. */
static uint32_t place_of(const SpanSearch *search, uint32_t stack, Interner *chains, Map *places, WorkWaits *waits)
{
    const Profile *profile = search->profile;
    const Stack *frames = &profile->stacks.items[stack];
    IndexVec functions = {0};
    stack_list_functions(profile, frames, search->wait_places[stack], SIZE_MAX, &functions);
    const uint32_t chain = intern(chains, functions.items, functions.count * sizeof(uint32_t));
    const uint32_t kind = waits->traits[stack] & (STACK_TAKES_LOCK | STACK_WAITS_FOR_DISK | STACK_SLEEPS);
    const uint32_t place = map_intern(places, chain, kind, vec_next_index(&waits->places));
    if (place == waits->places.count)
        vec_push(&waits->places,
                 (WaitPlace){stack, chain, .is_idle = wait_place_is_idle(profile, frames, search->wait_places[stack]),
                             .depth = stack_end_is_truncated(frames->end) ? NONE : vec_next_index(&functions)});
    vec_free(&functions);
    return place;
}

bool work_waits_share_chain(const WorkWaits *waits, uint32_t stack, uint32_t other)
{
    const uint32_t a = waits->place_of_stack[stack], b = waits->place_of_stack[other];
    return a != NONE && b != NONE && waits->places.items[a].chain == waits->places.items[b].chain;
}

static void survey(const SpanSearch *search, WorkWaits *waits)
{
    vec_foreach (stack, &search->waiters->stacks)
        waits->traits[*stack] = is_cancelled(search->cancel) ? 0 : traits_of(search, *stack);
    Interner chains = {0};
    Map places = {0}, visits = {0};
    vec_foreach (waiter, &search->waiters->all) {
        if (waiter->state != STATE_BLOCKED || (waits->traits[waiter->stack] & STACK_IS_MARK) ||
            is_cancelled(search->cancel))
            continue;
        uint32_t *place = &waits->place_of_stack[waiter->stack];
        *place = *place == NONE ? place_of(search, waiter->stack, &chains, &places, waits) : *place;
        const uint32_t index = (uint32_t)(waiter - search->waiters->all.items);
        waits->places.items[*place].threads +=
            map_intern(&visits, *place, search->lives->of_thread[waiter->thread], index) == index;
        waits->places.items[*place].count += waiter->cost.count;
        waits->places.items[*place].time += waiter->cost.weight;
    }
    map_free(&places);
    map_free(&visits);
    interner_free(&chains);
}

/* What a thread's waits say. */
typedef struct {
    uint64_t commonest;
    const WaitPlace *chosen;
    bool only_sleeps;
} Habit;

/* A short-lived thread need not wait for work at all. If it does, as for a connection's next request, then that is
 * where such threads come back to. */
static const WaitPlace *candidate(const SpanSearch *search, const WorkWaits *waits, const Waiter *waiter)
{
    const uint32_t index = waiter->state == STATE_BLOCKED ? waits->place_of_stack[waiter->stack] : NONE;
    const uint8_t traits = waits->traits[waiter->stack];
    if (index == NONE || (traits & (STACK_TAKES_LOCK | STACK_WAITS_FOR_DISK)))
        return NULL;
    const WaitPlace *place = &waits->places.items[index];
    const bool is_loop = !(traits & STACK_SLEEPS) && place->count * 2 > place->threads * 3;
    return is_loop || !waits->short_lives[search->lives->of_thread[waiter->thread]].time.end ? place : NULL;
}

/* A thread's loop waits for work nearer to its start than the work waits for anything. Under load that wait is short,
 * so time only settles ties. */
static bool is_likelier(const Habit *habit, const WaitPlace *place, bool sleeps)
{
    return !habit->chosen                         ? true
           : habit->only_sleeps != sleeps         ? !sleeps
           : place->depth != habit->chosen->depth ? place->depth < habit->chosen->depth
                                                  : place->time > habit->chosen->time;
}

/* A wait for the lock that guards the queue is for work too, as is a rarer wait further out, such as for the next
 * connection. */
static bool goes_with(const SpanSearch *search, const WorkWaits *waits, const Waiter *waiter, const WaitPlace *chosen)
{
    const WaitPlace *place = candidate(search, waits, waiter);
    const uint8_t traits = waits->traits[waiter->stack];
    if (traits & STACK_TAKES_LOCK)
        return (waits->traits[chosen->stack] & STACK_AWAITS_SIGNAL) &&
               work_waits_share_chain(waits, waiter->stack, chosen->stack);
    return place == chosen ||
           (place && place->depth < chosen->depth && chosen->depth != NONE && !(traits & STACK_SLEEPS));
}

static void infer(const SpanSearch *search, WorkWaits *waits)
{
    const Waiters *waiters = search->waiters;
    AUTO_FREE Habit *habits = xcalloc(search->lives->count + 1, sizeof *habits);
    vec_foreach (waiter, &waiters->all) {
        const WaitPlace *place = candidate(search, waits, waiter);
        Habit *habit = &habits[search->lives->of_thread[waiter->thread]];
        habit->commonest = MAX(habit->commonest, place ? place->count : 0);
    }
    vec_foreach (waiter, &waiters->all) {
        const WaitPlace *place = candidate(search, waits, waiter);
        Habit *habit = &habits[search->lives->of_thread[waiter->thread]];
        const bool sleeps = waits->traits[waiter->stack] & STACK_SLEEPS;
        if (place && place->count * MOST_WAITS_A_SPAN >= habit->commonest && is_likelier(habit, place, sleeps))
            *habit = (Habit){habit->commonest, place, sleeps};
    }
    vec_foreach (waiter, &waiters->all) {
        const WaitPlace *chosen = habits[search->lives->of_thread[waiter->thread]].chosen;
        const uint32_t place = waits->place_of_stack[waiter->stack];
        waits->is_for_work[waiter - waiters->all.items] =
            waiter->state == STATE_BLOCKED && place != NONE &&
            (waits->places.items[place].is_idle || (chosen && goes_with(search, waits, waiter, chosen)));
    }
}

static bool take_matching(const SpanSearch *search, const char *pattern, WorkWaits *waits, Error *error)
{
    const Profile *profile = search->profile;
    PatternError problem;
    AUTO_FREE bool *matches = xcalloc(profile->stacks.count + 1, sizeof(bool));
    if (!match_stacks(search->labels, pattern, matches, &problem))
        return fail_pattern(error, "--idle-in", pattern, &problem);
    bool is_found = false;
    for (size_t i = 0; i < search->waiters->all.count; i++) {
        const Waiter *waiter = &search->waiters->all.items[i];
        const bool is_for_work =
            waiter->state == STATE_BLOCKED && matches[waiter->stack] && waits->place_of_stack[waiter->stack] != NONE;
        waits->is_for_work[i] |= is_for_work;
        is_found |= is_for_work;
    }
    return is_found || fail(error, "--idle-in '%s': no wait has such a function on its stack", pattern);
}

bool work_waits_find(const SpanSearch *search, const PatternList *idle_in, WorkWaits *waits, Error *error)
{
    const Profile *profile = search->profile;
    *waits = (WorkWaits){xcalloc(search->waiters->all.count + 1, sizeof(bool)), xcalloc(profile->stacks.count + 1, 1),
                         .place_of_stack = indices_new(profile->stacks.count), .short_lives = short_lives_find(search)};
    survey(search, waits);
    if (!idle_in->count)
        infer(search, waits);
    for (size_t i = 0; i < idle_in->count; i++) {
        if (!take_matching(search, idle_in->items[i], waits, error)) {
            work_waits_free(waits);
            return false;
        }
    }
    for (size_t i = 0; i < search->waiters->all.count; i++)
        if (waits->is_for_work[i])
            waits->places.items[waits->place_of_stack[search->waiters->all.items[i].stack]].is_for_work = true;
    return true;
}

void work_waits_free(WorkWaits *waits)
{
    free(waits->is_for_work);
    free(waits->traits);
    free(waits->short_lives);
    free(waits->place_of_stack);
    vec_free(&waits->places);
}

/* The call by which the program waits, such as epoll_wait, and then where. */
static IndexVec name_wait(const Profile *profile, uint32_t index, FrameOfStack place)
{
    enum { CALLERS = 2 };
    const Stack *stack = &profile->stacks.items[index];
    const Location *call =
        place.level + 1 < stack->depth ? wait_place_location(profile, stack, (FrameOfStack){place.level + 1, 0}) : NULL;
    IndexVec chain = {0};
    if (call && !dso_is_kernel(&profile->dsos.items[call->dso]))
        vec_push(&chain, frame_at(profile, location_host_frame(call))->function);
    stack_list_functions(profile, stack, place, CALLERS, &chain);
    return chain;
}

void work_waits_name(const SpanSearch *search, WorkWaits *waits, Interner *names)
{
    vec_foreach (place, &waits->places) {
        place->name = NONE;
        if (!place->is_for_work || (waits->traits[place->stack] & STACK_TAKES_LOCK))
            continue;
        IndexVec chain = name_wait(search->profile, place->stack, search->wait_places[place->stack]);
        AUTO_BUFFER text = {0};
        labels_add_chain(search->labels, &chain, &text);
        place->name = intern(names, text.items, text.count);
        vec_free(&chain);
    }
}
