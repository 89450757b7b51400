#include "model/load/waits/follow.h"

#include "model/load/waits/running_time.h"

/* A thread can be sampled on its way in, before the record of that. */
enum { LONGEST_WAY_IN = MILLISECOND };

/* Samples before this time come first. Those of a switch-in's own time are of the thread that it lets in. */
static inline uint64_t end_of_samples_before(const Switch *at)
{
    return at->time + (at->kind != SWITCH_IN);
}

static inline bool was_woken(const ThreadState *task, uint64_t end)
{
    const uint64_t time = task->waking.time;
    return time && (time >= task->since ||
                    (time + EARLIEST_WAKING >= task->wait_start && end - task->since <= LONGEST_WAIT_WOKEN_EARLY));
}

static inline State state_after(const Switch *at)
{
    return at->kind == SWITCH_PREEMPTED || at->kind == TRACED_PREEMPTED ? STATE_PREEMPTED : STATE_BLOCKED;
}

static void set_phase(Follower *follower, ThreadState *task, Phase phase, uint64_t time)
{
    follower->running_count += (uint32_t)((phase == RUNNING) - (task->phase == RUNNING));
    if (task->phase == UNSEEN)
        task->first_time = time;
    else if (task->phase == ENDED && time > task->since)
        task->absence = (Range){task->since, time};
    task->phase = phase;
    task->since = time;
}

/* Returns its row, which has the mark's stack; NULL if waits are not derived. */
static Interval *start_wait(Follower *follower, ThreadState *task, uint64_t time, uint16_t cpu, State state, Mark mark)
{
    set_phase(follower, task, WAITING, time);
    task->resumed = 0;
    task->wait_start = time;
    if (!follows_waits(&follower->deriver->plan))
        return NULL;
    task->wait = vec_next_index(&follower->waits);
    /* Filled in where it lies: copying a row that has just been written field by field stalls the CPU. */
    vec_reserve(&follower->waits, 1);
    Interval *wait = memset(&follower->waits.items[follower->waits.count++], 0, sizeof *wait);
    wait->start = time;
    wait->duration = STILL_OPEN;
    wait->stack = marked(mark);
    wait->thread = thread_of(follower, task, time);
    wait->cpu = cpu;
    wait->state = (uint8_t)state;
    return wait;
}

static void take_stack(Interval *wait, const HeldSample *sample)
{
    wait->stack = sample->stack;
    wait->layout = sample->layout;
    wait->cpu = sample->cpu == NO_CPU ? wait->cpu : sample->cpu;
}

static void fill_in_wait(Follower *follower, const ThreadState *task, uint64_t end, Mark waker)
{
    Interval *wait = &follower->waits.items[task->wait];
    wait->duration = end - task->since;
    wait->waker.stack = marked(waker);
}

/* Up to a loss the thread is known to have stayed where it was. */
static void end_wait_in_doubt(Follower *follower, ThreadState *task, uint64_t loss, uint64_t time)
{
    Interval *wait = &follower->waits.items[task->wait];
    if (loss > task->since && loss < time) {
        fill_in_wait(follower, task, loss, wait->state == STATE_PREEMPTED ? MARK_PREEMPTED : MARK_WAKER_LOST);
        start_wait(follower, task, loss, wait->cpu, (State)wait->state, MARK_LOST);
    } else {
        wait->stack = marked(MARK_LOST);
    }
    fill_in_wait(follower, task, time, MARK_WAKER_LOST);
}

static void end_certain_wait(Follower *follower, const ThreadState *task, uint64_t time, Mark unless_woken)
{
    Interval *wait = &follower->waits.items[task->wait];
    fill_in_wait(follower, task, time, wait->state == STATE_PREEMPTED ? MARK_PREEMPTED : unless_woken);
    wait->is_open = unless_woken == MARK_STILL_WAITING;
    if (wait->state != STATE_PREEMPTED && was_woken(task, time)) {
        wait->waker = (Waker){task->waking.stack, task->waking.thread, task->waking.layout};
        wait->waking_kind = task->waking_kind;
    }
}

/* `ending` is MARK_UNSEEN_WAKER at a switch-in, MARK_STILL_WAITING, or MARK_LOST if the switch-in is missing. */
static void end_wait(Follower *follower, ThreadState *task, uint64_t time, Mark ending)
{
    const Deriver *deriver = follower->deriver;
    bool has_run = task->resumed && (ending != MARK_UNSEEN_WAKER || task->resumed + LONGEST_WAY_IN < time);
    time = MAX(has_run ? task->resumed : time, task->since);
    if (follows_waits(&deriver->plan)) {
        uint64_t loss = first_loss(deriver, task->wait_start, time);
        if (has_run || ending == MARK_LOST || loss != UINT64_MAX)
            end_wait_in_doubt(follower, task, loss, time);
        else
            end_certain_wait(follower, task, time, ending);
    }
    task->waking.time = 0;
    set_phase(follower, task, RUNNING, time);
}

static bool is_gone(Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->phase == ENDED && time - task->since > LONGEST_EXIT)
        set_phase(follower, task, RUNNING, time);
    return task->phase == ENDED;
}

/* A thread without a fork was there from the start, unless that fork is lost, or came as perf was stopping. */
static uint64_t first_possible_time(const Deriver *deriver, const ThreadState *task, uint64_t time)
{
    if (!task->forked && was_absent_at_start(&deriver->input.recording->switch_log.coverage, task->tid))
        return time;
    const Life *life = lives_find(deriver->input.lives, task->tid, task->forked);
    uint64_t start = MIN(MAX(task->forked, deriver->plan.time_range.start), time),
             loss = first_loss(deriver, start, time);
    return loss == UINT64_MAX || task->forked || (life && life->was_listed) ? start : MAX(loss, start);
}

static void start_running(Follower *follower, ThreadState *task, uint64_t time)
{
    const Deriver *deriver = follower->deriver;
    set_phase(follower, task, RUNNING, first_possible_time(deriver, task, time));
    run_until(follower, task, time - MIN(time, deriver->plan.sampling_period));
}

/* A stack that was read from the thread is that of this wait only if it is known not to have run before the reading. */
static void start_first_wait(Follower *follower, ThreadState *task, Range unseen, uint16_t cpu)
{
    const Deriver *deriver = follower->deriver;
    const uint64_t read_at = task->blocked.time, start = deriver->plan.time_range.start;
    const bool has_stack = read_at && read_at < unseen.end &&
                           (read_at >= start || !deriver->input.recording->switch_log.coverage.time_range.start) &&
                           first_loss(deriver, start, read_at) == UINT64_MAX;
    task->thread = has_stack ? task->blocked.thread : task->thread;
    Interval *wait = start_wait(follower, task, unseen.start, cpu, STATE_BLOCKED, MARK_BEFORE_START);
    if (wait && has_stack)
        take_stack(wait, &task->blocked);
}

static inline void see_running(Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->phase == UNSEEN)
        start_running(follower, task, time);
    else if (task->phase == WAITING && !task->resumed)
        task->resumed = time;
    else if (task->phase == WAITING && task->resumed + LONGEST_WAY_IN < time)
        end_wait(follower, task, time, MARK_LOST);
}

static void switch_in(Follower *follower, ThreadState *task, const Switch *at)
{
    if (task->phase == UNSEEN)
        start_first_wait(follower, task,
                         (Range){first_possible_time(follower->deriver, task, at->time), end_of_samples_before(at)},
                         at->cpu);
    else if (task->phase == RUNNING && at->time > task->since + LONGEST_WAY_IN)
        start_wait(follower, task, task->since, at->cpu, STATE_BLOCKED, MARK_LOST);
    if (task->phase == WAITING)
        end_wait(follower, task, at->time, MARK_UNSEEN_WAKER);
    if (task->leaving.time < at->time)
        task->leaving.time = 0;
    task->traced_state = STATE_RUNNING;
}

static void leave_cpu(Follower *follower, ThreadState *task, uint64_t time)
{
    see_running(follower, task, time);
    if (task->phase == WAITING)
        end_wait(follower, task, time, MARK_LOST);
    run_until(follower, task, time);
}

static void switch_out(Follower *follower, ThreadState *task, const Switch *at, State state)
{
    uint64_t stolen = take_stolen_time(follower->deriver, task, at->time);
    if (stolen)
        add_unsampled(follower, task, stolen, MARK_NOT_SAMPLED);
    leave_cpu(follower, task, at->time);
    Interval *wait =
        start_wait(follower, task, at->time, at->cpu, task->traced_state ? task->traced_state : state, MARK_NO_STACK);
    if (wait && task->leaving.time) {
        take_stack(wait, &task->leaving);
        task->wait_start = task->leaving.time;
    }
    task->leaving.time = 0;
    task->traced_state = STATE_RUNNING;
}

static void end_thread(Follower *follower, ThreadState *task, uint64_t time)
{
    const WaitPlan *plan = &follower->deriver->plan;
    if (task->phase != UNSEEN || plan->sees_every_cpu)
        leave_cpu(follower, task, time);
    if (follows_waits(plan))
        vec_push(&follower->exits, (Exit){time, (uint32_t)(task - follower->tasks.items), task->thread});
    set_phase(follower, task, ENDED, time);
}

/* If the id's last thread still lives, its exit is lost. */
static void start_thread(Follower *follower, ThreadState *last, const Switch *at)
{
    if (is_alive(last))
        leave_cpu(follower, last, at->time);
    if (last->phase != ENDED)
        set_phase(follower, last, ENDED, at->time);
    ThreadState *task = assign_tid(follower, at->tid, task_number_at(follower, at->tid, at->time));
    if (task->phase == WAITING)
        end_wait(follower, task, at->time, MARK_LOST);
    task->is_recorded = true;
    task->leaving.time = task->waking.time = 0;
    start_wait(follower, task, at->time, NO_CPU, STATE_PREEMPTED, MARK_NEW_THREAD);
}

/* The thread that has taken the id over is on a CPU. */
static void take_exec(Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->phase == WAITING)
        end_wait(follower, task, time, MARK_LOST);
    if (task->phase != RUNNING)
        set_phase(follower, task, RUNNING, time);
}

/* The first waking ends the wait. perf may repeat it without the waker's own frames. Its sample is among the last that
 * were played. */
static void wake(const Deriver *deriver, ThreadState *task, const Switch *at, size_t played)
{
    enum { MOST_AT_ONCE = 4096 };
    const Samples *rows = &deriver->input.samples;
    if (task->phase == WAITING ? task->waking.time >= task->since
                               : task->waking.time + EARLIEST_WAKING > at->time && task->leaving.time)
        return;
    for (size_t row = played; row-- && rows->time[row] == at->time && played - row < MOST_AT_ONCE;) {
        const Sample sample = samples_get(rows, row);
        if (sample.cpu == at->cpu && deriver->plan.roles.items[sample.event] == ROLE_WAKING) {
            task->waking = hold(&sample);
            task->waking_kind = at->kind;
            return;
        }
    }
}

static void take_switch(Follower *follower, const Switch *at, size_t played_samples)
{
    const Deriver *deriver = follower->deriver;
    const int32_t tid =
        at->kind >= TRACED_IN && deriver->tids ? tid_matcher_translate(deriver->tids, at->tid, at->time) : at->tid;
    if (tid <= 0 || (at->kind == TRACED_IN && deriver->plan.has_switch_records))
        return;
    ThreadState *task = task_of_tid(follower, tid, at->time);
    State state = state_after(at);
    bool is_exit = at->kind == SWITCH_EXIT || at->kind == TRACED_EXIT;
    if (!task->is_recorded && at->kind < TRACED_IN)
        task->is_recorded = true;
    if (at->kind == SWITCH_FORK)
        start_thread(follower, task, at);
    else if (at->kind == SWITCH_EXEC)
        take_exec(follower, task, at->time);
    else if (at->kind > TRACED_IN)
        wake(deriver, task, at, played_samples);
    else if (is_exit ? task->phase == ENDED : is_gone(follower, task, at->time))
        return;
    else if (is_exit)
        end_thread(follower, task, at->time);
    else if (at->kind == SWITCH_IN || at->kind == TRACED_IN)
        switch_in(follower, task, at);
    else if (at->kind >= TRACED_BLOCKED && deriver->plan.has_switch_records)
        task->traced_state = (uint8_t)state;
    else
        switch_out(follower, task, at, state);
}

/* The kernel can also hand over the waking of a recorded thread by one that is not. */
static void take_sample(Follower *follower, size_t row)
{
    const Deriver *deriver = follower->deriver;
    ThreadState *task = task_of_thread(follower, deriver->input.samples.thread[row]);
    if (!task)
        return;
    const Sample sample = samples_get(&deriver->input.samples, row);
    const EventRole role = deriver->plan.roles.items[sample.event];
    if (!task->is_recorded && role != ROLE_WAKING)
        task->is_recorded = true;
    if (!role || role == ROLE_OFF_CPU)
        return;
    task->thread = sample.thread;
    if (role == ROLE_WAKING)
        return;
    if (!is_gone(follower, task, sample.time))
        see_running(follower, task, sample.time);
    const Stack *stacks = deriver->input.stacks->items;
    if (role != ROLE_SWITCH)
        take_cpu_sample(follower, task, sample);
    else if (!task->leaving.time || task->leaving.event == sample.event ||
             stacks[sample.stack].depth > stacks[task->leaving.stack].depth)
        task->leaving = hold(&sample);
}

/* Inlined into one loop, as it runs millions of times. */
__attribute__((flatten)) void follower_play(Follower *follower, Range times)
{
    const Deriver *deriver = follower->deriver;
    if (!deriver->plan.follows_threads)
        return;
    const Samples *samples = &deriver->input.samples;
    const Switches switches = switches_in_time_range(&deriver->plan, deriver->input.recording, times);
    const size_t end = samples_before(samples, MIN(times.end, FIRST_MADE_UP_TIME));
    size_t row = samples_before(samples, MAX(times.start, 1));
    for (size_t next = 0; row < end || next < switches.count;)
        if (next == switches.count || (row < end && samples->time[row] < end_of_samples_before(&switches.items[next])))
            take_sample(follower, row++);
        else
            take_switch(follower, &switches.items[next++], row);
}

/* Events that are not inherited tell of a fork, and then nothing of the new thread. */
static bool is_unfollowed_child(const Follower *follower, const ThreadState *task)
{
    const Recording *recording = follower->deriver->input.recording;
    return follows_waits(&follower->deriver->plan) && !recording->events.attrs.items->inherit &&
           follower->waits.items[task->wait].stack == marked(MARK_NEW_THREAD) &&
           !covers_thread(&recording->switch_log.coverage, task->tid);
}

/* A recorded thread that left neither a switch nor a sample of the CPU has waited all the time. */
static void add_sleepers(Follower *follower)
{
    const Deriver *deriver = follower->deriver;
    const WaitPlan *plan = &deriver->plan;
    const RecordingCoverage *coverage = &deriver->input.recording->switch_log.coverage;
    if (!follows_waits(plan) || !derives(plan, DERIVED_WALL_TIME) || !plan->time_range.end || !plan->sees_every_cpu)
        return;
    vec_foreach (life, &deriver->input.lives->all) {
        if (life->tid <= 0 || has_ended(deriver, life) || !life->was_listed || !covers_thread(coverage, life->tid) ||
            was_absent_at_start(coverage, life->tid))
            continue;
        uint32_t index = task_number_at(follower, life->tid, life->start);
        if (follower->tasks.items[index].phase == UNSEEN)
            start_first_wait(follower, &follower->tasks.items[index],
                             (Range){plan->time_range.start, plan->time_range.end + 1}, NO_CPU);
    }
}

void follower_finish(Follower *follower)
{
    add_sleepers(follower);
    vec_foreach (task, &follower->tasks) {
        const bool is_unfollowed = task->phase == WAITING && is_unfollowed_child(follower, task);
        const uint64_t end = is_unfollowed ? task->since : follower->deriver->plan.time_range.end;
        if (task->phase == WAITING)
            end_wait(follower, task, end, MARK_STILL_WAITING);
        if (task->phase == RUNNING)
            run_until(follower, task, end);
    }
}
