#include "model/load/waits/publish.h"

#include "base/text.h"
#include "model/load/waits/running_time.h"
#include "model/load/waits/wakers.h"
#include "model/profile/events.h"
#include "perfdata/perf_options.h"

#include <inttypes.h>

_Static_assert((int)MARKS <= (int)MOST_WAIT_MARKS, "a stream makes room for them");

typedef struct {
    Follower *follower;
    const WaitPlan *plan;
    Profile *draft;
    const Ancestry *ancestry;
    MarkStacks *mark_stacks;
    uint32_t mark_layout, mark_threads[MARKS];
    uint32_t *first_threads;              /* for each task, or NONE */
    uint32_t *interrupts, *awaited_exits; /* a Mark for each sampled stack, or NONE */
} Publisher;

static void add_events(const Publisher *publisher)
{
    const WaitPlan *plan = publisher->plan;
    for (size_t number = plan->roles.count; number < plan->roles.count + DERIVATIONS; number++) {
        for (Derivation derivation = 0; derivation < DERIVATIONS; derivation++) {
            if (!derives(plan, derivation) || plan->events[derivation] != number)
                continue;
            const Event model = publisher->draft->events.items[plan->models[derivation]];
            builder_add_event(publisher->draft,
                              (Event){derived_event_names[derivation], .period = 1, .call_graph = model.call_graph,
                                      .unit = UNIT_NANOSECONDS, .max_stack = model.max_stack,
                                      .dump_size = model.dump_size, .derivation = (uint8_t)derivation});
        }
    }
}

static void find_first_threads(Publisher *publisher)
{
    const Threads *threads = &publisher->draft->threads;
    publisher->first_threads = indices_new(publisher->follower->tasks.count);
    for (uint32_t i = vec_next_index(threads); i--;) {
        const Thread *thread = &threads->items[i];
        const uint32_t task = map_get(&publisher->follower->by_life, thread->start_time, (uint32_t)thread->tid);
        if (task != NONE)
            publisher->first_threads[task] = i;
    }
}

/* What comes before a thread's first sample has the name of that. */
static uint32_t published_thread(const Publisher *publisher, uint32_t thread)
{
    if (thread < FIRST_TASK_THREAD)
        return thread;
    const ThreadState *task = &publisher->follower->tasks.items[thread - FIRST_TASK_THREAD];
    uint32_t *first = &publisher->first_threads[thread - FIRST_TASK_THREAD];
    if (*first == NONE && task->first_nameless)
        *first = builder_add_thread(publisher->draft, thread_at(publisher->ancestry, task->tid, task->first_nameless));
    return *first;
}

/* A short command may have no sample under the name that it took with exec. Of a thread that has neither samples nor
 * rows, the exit is dropped. */
static void name_exits(const Publisher *publisher)
{
    Follower *follower = publisher->follower;
    size_t kept = 0;
    vec_foreach (exit, &follower->exits) {
        ThreadState *task = &follower->tasks.items[exit->task];
        uint32_t thread =
            published_thread(publisher, exit->thread == NONE ? FIRST_TASK_THREAD + exit->task : exit->thread);
        if (thread == NONE)
            continue;
        const Thread last = thread_at(publisher->ancestry, task->tid, exit->time);
        if (last.comm && last.start_time == task->forked &&
            !text_equal(last.comm, publisher->draft->threads.items[thread].comm))
            thread = builder_add_thread(publisher->draft, last);
        task->thread = task->thread == exit->thread ? thread : task->thread;
        follower->exits.items[kept++] = (Exit){exit->time, exit->task, thread};
    }
    follower->exits.count = kept;
}

/* The thread of the last such exit during the wait, or NONE. Others come after it only until the waiter has a CPU. */
static uint32_t find_exit(const Publisher *publisher, const Interval *wait, Mark kind)
{
    enum { MOST_LATER_EXITS = 256 };
    const Exit *exits = publisher->follower->exits.items;
    const Thread *threads = publisher->draft->threads.items;
    const size_t count = vec_count_up_to(&publisher->follower->exits, time, wait->start + wait->duration);
    for (size_t i = count; i-- && exits[i].time > wait->start && count - i <= MOST_LATER_EXITS;) {
        const Thread *ended = &threads[exits[i].thread];
        if (threads[wait->thread].pid == (kind == MARK_CHILD_EXIT ? ended->parent_pid : ended->pid))
            return exits[i].thread;
    }
    return NONE;
}

static inline Mark judge_stack(const Publisher *publisher, uint32_t *verdicts, uint32_t stack,
                               Mark (*judge)(const Profile *, const Stack *))
{
    if (verdicts[stack] == NONE)
        verdicts[stack] = judge(publisher->draft, &publisher->draft->stacks.items[stack]);
    return (Mark)verdicts[stack];
}

static inline void publish_stack(const Publisher *publisher, uint32_t *stack, uint32_t *layout)
{
    if (mark_of(*stack) == MARKS)
        return;
    *stack = mark_stack(publisher->mark_stacks, publisher->draft, mark_of(*stack));
    *layout = publisher->mark_layout;
}

/* MARKS if the waking's own stack is to be shown. */
static Mark kind_of_waking(const Publisher *publisher, const Interval *wait)
{
    if (wait->waking_kind != TRACED_WAKING) {
        const Mark interrupt = judge_stack(publisher, publisher->interrupts, wait->waker.stack, kind_of_interrupt);
        if (interrupt != MARK_OWN_PACKET)
            return interrupt;
        if (wait->waking_kind == TRACED_WAKING_BY_INTERRUPT)
            return MARK_INTERRUPT;
    }
    const ThreadState *waker = task_of_thread(publisher->follower, wait->waker.thread);
    return waker && waker->is_recorded ? MARKS : MARK_OUTSIDE;
}

/* A mark that is no exit gets a thread that stands for it. */
static void publish_waker(Publisher *publisher, Interval *wait)
{
    Mark mark = mark_of(wait->waker.stack) == MARKS ? kind_of_waking(publisher, wait) : mark_of(wait->waker.stack);
    if (mark == MARKS)
        return;
    const Mark awaited = mark == MARK_UNSEEN_WAKER && publisher->follower->exits.count && mark_of(wait->stack) == MARKS
                             ? judge_stack(publisher, publisher->awaited_exits, wait->stack, awaited_exit)
                             : MARK_UNSEEN_WAKER;
    const uint32_t ended = awaited == MARK_UNSEEN_WAKER ? NONE : find_exit(publisher, wait, awaited);
    if (ended == NONE && publisher->mark_threads[mark] == NONE)
        publisher->mark_threads[mark] = builder_add_thread(
            publisher->draft, (Thread){.pid = NO_THREAD, .tid = NO_THREAD - (int)mark, .comm = mark_name(mark)});
    wait->waker.stack = marked(ended == NONE ? mark : awaited);
    wait->waker.thread = ended == NONE ? publisher->mark_threads[mark] : ended;
    publish_stack(publisher, &wait->waker.stack, &wait->waker.layout);
}

/* Those that are empty go. */
static void publish_waits(Publisher *publisher, Intervals *waits)
{
    const bool has_wakers = derives(publisher->plan, DERIVED_WOKEN_BY);
    size_t kept = 0;
    vec_foreach (row, waits) {
        if (!row->duration)
            continue;
        Interval *wait = &waits->items[kept++];
        if (wait != row)
            *wait = *row;
        wait->thread = published_thread(publisher, wait->thread);
        if (has_wakers)
            publish_waker(publisher, wait);
        else
            wait->waker = (Waker){0};
        publish_stack(publisher, &wait->stack, &wait->layout);
    }
    waits->count = kept;
}

static bool has_weight(void *context, Sample *sample)
{
    (void)context;
    return sample->weight;
}

/* Those without weight go. Only rows with a mark need a change. */
static void publish_samples(const Publisher *publisher, Samples *samples)
{
    size_t first_empty = samples->count;
    for (size_t row = 0; row < samples->count; row++) {
        if (!samples->weight[row]) {
            first_empty = MIN(first_empty, row);
        } else if (mark_of(samples->stack[row]) != MARKS) {
            Sample sample = samples_get(samples, row);
            sample.thread = published_thread(publisher, sample.thread);
            publish_stack(publisher, &sample.stack, &sample.layout);
            samples_set(samples, row, &sample);
        }
    }
    samples_edit_from(samples, first_empty, has_weight, NULL);
}

/* perf has summed the waits itself, and stamps each with its end. */
static void adopt_off_cpu_samples(const Publisher *publisher)
{
    const WaitPlan *plan = publisher->plan;
    Follower *follower = publisher->follower;
    const Samples *samples = &follower->deriver->input.samples;
    for (size_t i = 0; i < samples->count; i++) {
        Sample row = samples_get(samples, i);
        const EventRole role = plan->roles.items[row.event];
        if (role == ROLE_OFF_CPU) {
            vec_push(&follower->waits,
                     (Interval){row.time - (time_is_real(row.time) ? MIN(row.weight, row.time - 1) : 0), row.weight,
                                row.stack, row.thread, row.layout, row.cpu, .state = STATE_BLOCKED});
        } else if (role_samples_cpu(role) && derives(plan, DERIVED_WALL_TIME) &&
                   publisher->draft->threads.items[row.thread].tid) {
            row.weight = role == ROLE_CLOCK ? row.weight : plan->sampling_period;
            row.event = plan->events[DERIVED_WALL_TIME];
            row.raw_data = 0;
            samples_add(&follower->derived, &row);
        }
    }
}

/* What is left empty is dropped later. */
static void empty_time_before(Follower *follower, uint64_t start)
{
    for (size_t row = 0; start && row < follower->derived.count; row++)
        if (follower->derived.time[row] < start)
            follower->derived.weight[row] = 0;
    for (size_t i = 0; start && i < follower->waits.count; i++)
        interval_cut_before(&follower->waits.items[i], start);
}

static void warn_of_doubts(const Publisher *publisher)
{
    Warnings *warnings = &publisher->draft->warnings;
    const Recording *recording = publisher->follower->deriver->input.recording;
    const SwitchLog *log = &recording->switch_log;
    if (log->damaged + publisher->plan->unbelievable_switches)
        warnings_add(warnings, "%" PRIu64 " damaged records of switches or wake-ups are left out",
                     log->damaged + publisher->plan->unbelievable_switches);
    if (derives(publisher->plan, DERIVED_OFF_CPU) &&
        !covers_all_cpus(&log->coverage, &recording->events, recording->origin.command))
        warnings_add(warnings, "only some CPUs were recorded, so time on the others counts as off-cpu");
}

static void publish(Publisher *publisher, uint64_t start)
{
    Follower *follower = publisher->follower;
    const WaitPlan *plan = publisher->plan;
    add_events(publisher);
    weigh_latency(follower);
    if (start)
        cut_to_window(follower, start);
    find_first_threads(publisher);
    name_exits(publisher);
    share_out_running_time(follower);
    if (plan->adopts_off_cpu)
        adopt_off_cpu_samples(publisher);
    /* Switch records come even while sampling has not begun. */
    const bool is_delayed = perf_was_given(follower->deriver->input.recording->origin.command, 'D', "delay");
    empty_time_before(follower, MAX(is_delayed ? plan->first_sample : 0, plan->adopts_off_cpu ? start : 0));
    publish_waits(publisher, &follower->waits);
    publish_samples(publisher, &follower->derived);
    publisher->draft->derived = follower->derived;
    publisher->draft->waits = follower->waits;
    follower->derived = (Samples){0};
    follower->waits = (Intervals){0};
    warn_of_doubts(publisher);
}

void publish_rows(Follower *follower, uint64_t start, MarkStacks *mark_stacks, Profile *draft, const Ancestry *ancestry)
{
    Publisher publisher = {follower, &follower->deriver->plan, draft, ancestry, .mark_stacks = mark_stacks};
    if (publisher.plan->roles.count) {
        const size_t judged = derives(publisher.plan, DERIVED_WOKEN_BY) ? draft->stacks.count : 0;
        publisher.interrupts = indices_new(judged);
        publisher.awaited_exits = indices_new(judged);
        publisher.mark_layout = builder_add_layout(draft, &(Placement){0}, 0);
        memset(publisher.mark_threads, 0xff, sizeof publisher.mark_threads);
        publish(&publisher, start);
        free(publisher.first_threads);
        free(publisher.interrupts);
        free(publisher.awaited_exits);
    }
    follower_free(follower);
}
