#include "model/query/spans/busy.h"

#include "model/profile/events.h"
#include "model/query/spans/work_waits.h"

/* Going back to sleep takes a few microseconds, and some tens in a slow guest under perf. */
static const uint64_t longest_empty_waking = 100000;

/* One thread, since its latest wait for work. */
typedef struct {
    const Interval *idle; /* NULL if there is none, or if what followed is in doubt */
    uint64_t preempted;
    uint64_t latest_work; /* how long it ran in the span before; 0 if that was an empty waking */
    bool has_worked;      /* it blocked, woke a thread, or was sampled in its own code */
    bool has_waited;      /* at all */
} BusyThread;

typedef enum { EVENT_OTHER, EVENT_SWITCHES, EVENT_WAKINGS } BusyEventRole;

typedef struct {
    const Profile *profile;
    const WorkWaits *waits;
    const ThreadLives *lives;
    BusyThread *workers; /* for each life */
    BusyEventRole *roles;
    Spans *spans;
    bool is_inferred;
} Cutter;

/* A blocking read on a Unix socket is woken whenever the peer takes an answer, and sleeps on. If the peer is not
 * recorded, such a waking is known by following a request, and by doing far less than that. */
static bool is_empty_waking(const Cutter *cutter, const BusyThread *worker, const Interval *next, uint64_t running)
{
    const Interval *idle = worker->idle;
    const uint8_t *traits = cutter->waits->traits;
    const bool has_wakers = cutter->profile->wait_events[1] != (uint16_t)NONE;
    if (worker->has_worked || !work_waits_share_chain(cutter->waits, idle->stack, next->stack))
        return false;
    if (traits[next->stack] & ~traits[idle->stack] & STACK_TAKES_LOCK) /* as a condition variable does on its way out */
        return true;
    if (has_wakers && !(traits[idle->waker.stack] & STACK_IS_MARK))
        return (traits[idle->waker.stack] & STACK_FREES_SOCKET) && running < longest_empty_waking;
    return (traits[idle->stack] & traits[next->stack] & STACK_READS_UNIX_SOCKET) && running < longest_empty_waking &&
           running * 3 < worker->latest_work * 2;
}

static void end_span(Cutter *cutter, BusyThread *worker, const Interval *next)
{
    const uint64_t start = interval_time(worker->idle).end, duration = next->start - MIN(start, next->start);
    const uint64_t running = duration - MIN(worker->preempted, duration);
    const bool is_empty = !duration || is_empty_waking(cutter, worker, next, running);
    const uint32_t name = work_wait_name(cutter->waits, next->stack);
    worker->latest_work = is_empty ? 0 : running;
    cutter->spans->left_out[next->thread][LEFT_OUT_EMPTY_WAKING] += is_empty && duration;
    if (cutter->is_inferred && (cutter->waits->traits[next->stack] & STACK_IS_OF_RUNTIME))
        cutter->spans->is_of_runtime[next->thread] = true;
    if (!is_empty)
        vec_push(&cutter->spans->items,
                 (Span){start, duration, next->thread,
                        name == NONE ? work_wait_name(cutter->waits, worker->idle->stack) : name});
}

static void take_wait(Cutter *cutter, BusyThread *worker, const Interval *wait, bool is_for_work)
{
    const bool is_mark = cutter->waits->traits[wait->stack] & STACK_IS_MARK;
    /* A thread that was there before the recording, and asleep, is taken to have had nothing to do. */
    const bool slept_before = is_mark && !worker->has_waited && wait->state == STATE_BLOCKED &&
                              !cutter->profile->threads.items[wait->thread].start_time;
    const bool is_new = !worker->has_waited && cutter->waits->short_lives[worker - cutter->workers].time.end;
    worker->has_waited = true;
    if (is_for_work || slept_before || is_new) {
        if (worker->idle)
            end_span(cutter, worker, wait);
        *worker = (BusyThread){wait, .latest_work = worker->latest_work, .has_waited = true};
    } else if (is_mark) {
        cutter->spans->left_out[wait->thread][LEFT_OUT_LOST_STACK] += worker->idle != NULL;
        worker->idle = NULL;
    } else if (wait->state == STATE_PREEMPTED) {
        worker->preempted += wait->duration;
    } else {
        worker->has_worked = true;
    }
}

static BusyThread *worker_of(const Cutter *cutter, uint32_t thread)
{
    return &cutter->workers[cutter->lives->of_thread[thread]];
}

/* A waking by an interrupt is not the doing of the thread that it hit, but those are few. */
static inline __attribute__((always_inline)) void take_sample(const Cutter *cutter, size_t row)
{
    const Profile *profile = cutter->profile;
    const Sample sample = samples_get(&profile->samples, row);
    const BusyEventRole role = cutter->roles[sample.event];
    if (role == EVENT_WAKINGS ||
        (role == EVENT_OTHER && !dso_is_kernel(stack_dso(profile, &profile->stacks.items[sample.stack], 0))))
        worker_of(cutter, sample.thread)->has_worked = true;
}

/* A switch with which the recording ends starts no wait, but it ends a span. */
static void take_late_sample(Cutter *cutter, size_t row)
{
    const Sample sample = samples_get(&cutter->profile->samples, row);
    BusyThread *worker = worker_of(cutter, sample.thread);
    take_sample(cutter, row);
    if (cutter->roles[sample.event] == EVENT_SWITCHES && worker->idle && worker->idle->stack == sample.stack &&
        sample.time > interval_time(worker->idle).end) {
        end_span(cutter, worker, &(Interval){sample.time, .stack = sample.stack, .thread = sample.thread});
        worker->idle = NULL;
    }
}

/* Returns whether there are any. */
static bool end_short_lives(Cutter *cutter)
{
    const size_t before = cutter->spans->items.count;
    for (uint32_t i = 0; i < cutter->lives->count; i++) {
        const ShortLife *life = &cutter->waits->short_lives[i];
        BusyThread *worker = &cutter->workers[i];
        if (life->time.end && worker->idle)
            end_span(cutter, worker, &(Interval){life->time.end, .stack = worker->idle->stack, .thread = life->thread});
    }
    return cutter->spans->items.count > before;
}

static bool comes_before(const Profile *profile, size_t row, const Interval *wait)
{
    if (profile->runs.count == 1)
        return profile->samples.time[row] < wait->start;
    const uint32_t run = profile->threads.items[profile->samples.thread[row]].run,
                   wait_run = profile->threads.items[wait->thread].run;
    return run != wait_run ? run < wait_run : profile->samples.time[row] < wait->start;
}

bool spans_find_busy(const SpanSearch *search, const PatternList *idle_in, Spans *spans, Error *error)
{
    const Profile *profile = search->profile;
    WorkWaits waits;
    if (!work_waits_find(search, idle_in, &waits, error))
        return false;
    work_waits_name(search, &waits, &spans->work_waits);
    AUTO_FREE BusyThread *workers = xcalloc(search->lives->count + 1, sizeof *workers);
    AUTO_FREE BusyEventRole *roles = xcalloc(profile->events.count, sizeof *roles);
    for (size_t i = 0; i < profile->events.count; i++)
        roles[i] = event_counts_switches(&profile->events.items[i])  ? EVENT_SWITCHES
                   : event_counts_wakings(&profile->events.items[i]) ? EVENT_WAKINGS
                                                                     : EVENT_OTHER;
    Cutter cutter = {profile, &waits, search->lives, workers, roles, spans, !idle_in->count};
    vec_reserve(&spans->items, profile->waits.count);
    size_t row = 0;
    for (size_t i = 0; i < profile->waits.count && !is_cancelled(search->cancel); i++) {
        const Interval *wait = &profile->waits.items[i];
        while (row < profile->samples.count && comes_before(profile, row, wait))
            take_sample(&cutter, row++);
        if (time_is_real(wait->start))
            take_wait(&cutter, worker_of(&cutter, wait->thread), wait, waits.is_for_work[search->waiters->of_wait[i]]);
    }
    while (row < profile->samples.count && !is_cancelled(search->cancel))
        take_late_sample(&cutter, row++);
    if (end_short_lives(&cutter))
        buffer_add(&spans->origin, "the work of a short-lived thread, or ");
    buffer_add(&spans->origin, "the time between waits for work");
    work_waits_free(&waits);
    return true;
}
