#include "model/load/waits/slice_waits.h"

#include "base/text.h"
#include "model/load/waits/marks.h"
#include "perfdata/perf_options.h"

typedef struct {
    Profile *draft;
    uint32_t *next_slices; /* for each run, or NONE */
    Map seen;              /* by tid and run */
    Map first_waits;       /* by tid and run: the wait that was going on when the run started */
} SliceJoiner;

static Range time_of(const SliceJoiner *joiner, uint32_t run)
{
    return run_time_in_profile(&joiner->draft->runs.items[run], true);
}

/* NONE if the gap has room for a slice that was not given. The waits of --off-cpu are whole already. */
static uint32_t find_next_slice(Profile *draft, const Run *run)
{
    const Run *next = NULL;
    if (!run->start_time || perf_was_given(run->command, 0, "off-cpu"))
        return NONE;
    vec_foreach (other, &draft->runs)
        if (other->session == run->session && other->start_time > run->start_time &&
            (!next || other->start_time < next->start_time))
            next = other;
    if (!next)
        return NONE;
    if (next->start_time - run->start_time < run->duration + MAX(run->duration, next->duration) / 2)
        return (uint32_t)(next - draft->runs.items);
    warnings_add(&draft->warnings, "a slice may be missing where the records pause, so waits do not cross such gaps");
    return NONE;
}

static bool began_before_its_run(const Profile *draft, const Interval *wait)
{
    const Stack *stack = &draft->stacks.items[wait->stack];
    return stack->depth == 1 && text_equal(stack_location(draft, stack, 0)->symbol, mark_name(MARK_BEFORE_START));
}

static void index_threads(SliceJoiner *joiner)
{
    const Profile *draft = joiner->draft;
    vec_foreach (thread, &draft->threads)
        map_set(&joiner->seen, (uint32_t)thread->tid, thread->run, 0);
    for (uint32_t i = 0; i < draft->waits.count; i++) {
        const Interval *wait = &draft->waits.items[i];
        const Thread *thread = &draft->threads.items[wait->thread];
        if (wait->start == time_of(joiner, thread->run).start && began_before_its_run(draft, wait))
            map_set(&joiner->first_waits, (uint32_t)thread->tid, thread->run, i);
    }
}

static void prolong(Interval *wait, uint64_t end)
{
    wait->duration = MAX(end, wait->start + 1) - wait->start;
}

/* The rest is left empty. */
static void take_over(Interval *wait, Interval *rest)
{
    prolong(wait, interval_time(rest).end);
    wait->is_open = rest->is_open;
    wait->waker = wait->state == STATE_PREEMPTED ? wait->waker : rest->waker;
    rest->duration = 0;
}

/* A wait that is the last row of its slice may be over, so it passes a slice without the thread only if it is known to
 * be open, or goes on in a later one. One from an archive of several slices has passed some of them already. */
static void follow_wait(const SliceJoiner *joiner, Interval *wait)
{
    const Profile *draft = joiner->draft;
    const Thread *thread = &draft->threads.items[wait->thread];
    uint64_t reach = interval_time(wait).end;
    for (uint32_t run = thread->run, next; (next = joiner->next_slices[run]) != NONE; run = next) {
        if (reach < time_of(joiner, run).end)
            return;
        if (reach > time_of(joiner, run).end)
            continue;
        const uint32_t rest = map_get(&joiner->first_waits, (uint32_t)thread->tid, next);
        if (rest != NONE) {
            take_over(wait, &draft->waits.items[rest]);
            reach = interval_time(wait).end;
            continue;
        }
        if (draft->runs.items[next].lost_records || map_get(&joiner->seen, (uint32_t)thread->tid, next) != NONE)
            return;
        reach = time_of(joiner, next).end;
        if (wait->is_open)
            prolong(wait, reach);
    }
}

static void drop_empty(Intervals *waits)
{
    size_t kept = 0;
    vec_foreach (wait, waits)
        if (wait->duration)
            waits->items[kept++] = *wait;
    waits->count = kept;
}

void join_waits_of_slices(Profile *draft)
{
    SliceJoiner joiner = {draft, .next_slices = indices_new(draft->runs.count)};
    bool has_slices = false;
    for (size_t run = 0; run < draft->runs.count && draft->waits.count; run++) {
        joiner.next_slices[run] = find_next_slice(draft, &draft->runs.items[run]);
        has_slices |= joiner.next_slices[run] != NONE;
    }
    if (has_slices) {
        index_threads(&joiner);
        vec_foreach (wait, &draft->waits)
            if (wait->duration)
                follow_wait(&joiner, wait);
        drop_empty(&draft->waits);
    }
    free(joiner.next_slices);
    map_free(&joiner.seen);
    map_free(&joiner.first_waits);
}
