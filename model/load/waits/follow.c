/* Plays samples and switches in time order. A wait is added when it starts, and filled in when it ends. */
#include "model/load/waits/follower.h"

#include "base/text.h"
#include "perfdata/perf_options.h"

/* A thread can be sampled on its way in, before the record of that. */
enum { LONGEST_WAY_IN = MILLISECOND };
/* A system-wide recording follows a thread for a while after its exit. */
enum { LONGEST_EXIT = 1000 * MILLISECOND };

/* Samples before this time come first. Those of a switch-in's own time are of the thread that it lets in. */
static inline uint64_t end_of_samples_before(const Switch *at)
{
    return at->time + (at->kind != SWITCH_IN);
}

static inline Wakeup waking_of(const Deriver *deriver, const ThreadState *task, uint64_t end)
{
    uint64_t time = task->waking.row == NONE ? 0 : deriver->recorded->time[task->waking.row];
    bool is_stale = time < task->since &&
                    (time + EARLIEST_WAKING < task->wait_start || end - task->since > LONGEST_WAIT_WOKEN_EARLY);
    return is_stale ? (Wakeup){.row = NONE} : task->waking;
}

static inline State state_after(const Switch *at)
{
    return at->kind == SWITCH_PREEMPTED || at->kind == TRACED_PREEMPTED ? STATE_PREEMPTED : STATE_BLOCKED;
}

static void set_phase(Follower *follower, ThreadState *task, Phase phase, uint64_t time)
{
    follower->running_count += (uint32_t)((phase == RUNNING) - (task->phase == RUNNING));
    task->phase = phase;
    task->since = time;
}

/* `mark` is MARKS to take the stack of the switch's sample. */
static void start_wait(Follower *follower, ThreadState *task, uint64_t time, uint16_t cpu, State state, Mark mark)
{
    Deriver *deriver = follower->deriver;
    set_phase(follower, task, WAITING, time);
    task->resumed = 0;
    task->wait_start = mark == MARKS ? deriver->recorded->time[task->switch_row] : time;
    if (!derives(deriver, DERIVED_OFF_CPU))
        return;
    task->wait = vec_next_index(deriver->waits);
    /* Filled in where it lies: copying a row that has just been written field by field stalls the CPU. */
    vec_reserve(deriver->waits, 1);
    Interval *wait = memset(&deriver->waits->items[deriver->waits->count++], 0, sizeof *wait);
    wait->start = time;
    wait->thread = thread_of(deriver, task, time);
    wait->cpu = cpu;
    wait->state = (uint8_t)state;
    uint32_t row = mark == MARKS ? task->switch_row : mark == MARK_BEFORE_START ? task->blocked_row : NONE;
    if (row == NONE) {
        mark_wait(deriver, mark, wait);
        return;
    }
    const Sample sampled = samples_get(deriver->recorded, row);
    wait->stack = sampled.stack;
    wait->layout = sampled.layout;
    wait->cpu = sampled.cpu == NO_CPU ? cpu : sampled.cpu;
}

static void fill_in_wait(Follower *follower, const ThreadState *task, uint64_t end, Wakeup waking, Mark unless_woken)
{
    Deriver *deriver = follower->deriver;
    deriver->waits->items[task->wait].duration = end - task->since;
    if (end > task->since && derives(deriver, DERIVED_WOKEN_BY))
        fill_in_waker(deriver, task->wait, waking, unless_woken);
}

/* Up to a loss the thread is known to have stayed where it was. */
static void end_wait_in_doubt(Follower *follower, ThreadState *task, uint64_t loss, uint64_t time)
{
    Deriver *deriver = follower->deriver;
    const Wakeup nobody = {.row = NONE};
    const Interval wait = deriver->waits->items[task->wait];
    if (loss > task->since && loss < time) {
        fill_in_wait(follower, task, loss, nobody, wait.state == STATE_PREEMPTED ? MARK_PREEMPTED : MARK_WAKER_LOST);
        start_wait(follower, task, loss, wait.cpu, (State)wait.state, MARK_LOST);
    } else {
        mark_wait(deriver, MARK_LOST, &deriver->waits->items[task->wait]);
    }
    fill_in_wait(follower, task, time, nobody, MARK_WAKER_LOST);
}

/* `ending` is MARK_UNSEEN_WAKER at a switch-in, MARK_STILL_WAITING, or MARK_LOST if the switch-in is missing. */
static void end_wait(Follower *follower, ThreadState *task, uint64_t time, Mark ending)
{
    Deriver *deriver = follower->deriver;
    bool has_run = task->resumed && (ending != MARK_UNSEEN_WAKER || task->resumed + LONGEST_WAY_IN < time);
    time = MAX(has_run ? task->resumed : time, task->since);
    if (derives(deriver, DERIVED_OFF_CPU)) {
        uint64_t loss = first_loss(deriver, task->wait_start, time);
        if (has_run || ending == MARK_LOST || loss != UINT64_MAX)
            end_wait_in_doubt(follower, task, loss, time);
        else if (deriver->waits->items[task->wait].state == STATE_PREEMPTED)
            fill_in_wait(follower, task, time, (Wakeup){.row = NONE}, MARK_PREEMPTED);
        else
            fill_in_wait(follower, task, time, waking_of(deriver, task, time), ending);
    }
    task->waking.row = NONE;
    set_phase(follower, task, RUNNING, time);
}

static bool is_gone(Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->phase == ENDED && time - task->since > LONGEST_EXIT)
        set_phase(follower, task, RUNNING, time);
    return task->phase == ENDED;
}

/* A thread without a fork was there from the start, unless that fork is lost. */
static uint64_t first_possible_time(const Deriver *deriver, const ThreadState *task, uint64_t time)
{
    const Life *life = task->life == NONE ? NULL : &deriver->ancestry->lives->all.items[task->life];
    uint64_t start =
                 MIN(MAX(start_of(deriver, task), MAX(deriver->time_range.start, deriver->log->window.start)), time),
             loss = first_loss(deriver, start, time);
    return loss == UINT64_MAX || (life && (life->was_listed || life->start)) ? start : MAX(loss, start);
}

static void start_running(Follower *follower, ThreadState *task, uint64_t time)
{
    Deriver *deriver = follower->deriver;
    set_phase(follower, task, RUNNING, MAX(first_possible_time(deriver, task, time), deriver->log->window.start));
    run_until(deriver, task, time - MIN(time, deriver->sampling_period));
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
        start_wait(follower, task, first_possible_time(follower->deriver, task, at->time), at->cpu, STATE_BLOCKED,
                   MARK_BEFORE_START);
    else if (task->phase == RUNNING && at->time > task->since + LONGEST_WAY_IN)
        start_wait(follower, task, task->since, at->cpu, STATE_BLOCKED, MARK_LOST);
    if (task->phase == WAITING)
        end_wait(follower, task, at->time, MARK_UNSEEN_WAKER);
    if (task->switch_row != NONE && follower->deriver->recorded->time[task->switch_row] < at->time)
        task->switch_row = NONE;
    task->traced_state = STATE_RUNNING;
}

static void leave_cpu(Follower *follower, ThreadState *task, uint64_t time)
{
    see_running(follower, task, time);
    if (task->phase == WAITING)
        end_wait(follower, task, time, MARK_LOST);
    run_until(follower->deriver, task, time);
}

static void switch_out(Follower *follower, ThreadState *task, const Switch *at, State state)
{
    uint64_t stolen = take_stolen_time(follower->deriver, task, at->time);
    if (stolen)
        add_unsampled(follower->deriver, task, stolen, MARK_NOT_SAMPLED);
    leave_cpu(follower, task, at->time);
    start_wait(follower, task, at->time, at->cpu, task->traced_state ? task->traced_state : state,
               task->switch_row == NONE ? MARK_NO_STACK : MARKS);
    task->switch_row = NONE;
    task->traced_state = STATE_RUNNING;
}

/* A short command may have no sample under the name that it took with exec. */
static void note_exit(Deriver *deriver, ThreadState *task, uint64_t time)
{
    Thread last = thread_at(deriver->ancestry, task->tid, time);
    if (last.comm && last.start_time == start_of(deriver, task) &&
        !text_equal(last.comm, deriver->profile->threads.items[task->thread].comm))
        task->thread = builder_add_thread(deriver->builder, last);
    vec_push(&deriver->exits, (Exit){time, task->thread});
}

static void end_thread(Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->phase != UNSEEN || follower->sees_every_cpu)
        leave_cpu(follower, task, time);
    if (task->thread != NONE && derives(follower->deriver, DERIVED_OFF_CPU))
        note_exit(follower->deriver, task, time);
    set_phase(follower, task, ENDED, time);
}

/* If the id's last thread still lives, its exit is lost. */
static void start_thread(Follower *follower, ThreadState *last, const Switch *at)
{
    if (last->phase == WAITING || last->phase == RUNNING)
        leave_cpu(follower, last, at->time);
    set_phase(follower, last, ENDED, at->time);
    ThreadState *task = assign_tid(follower, at->tid, task_number_at(follower, at->tid, at->time));
    if (task->phase == WAITING)
        end_wait(follower, task, at->time, MARK_LOST);
    task->switch_row = task->waking.row = NONE;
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

/* Events that are not inherited tell of a fork, and then nothing of the new thread. */
static bool is_unfollowed_child(const Deriver *deriver, const ThreadState *task)
{
    const Recording *recording = deriver->recording;
    return derives(deriver, DERIVED_OFF_CPU) && !recording->events.attrs.items->inherit &&
           deriver->waits->items[task->wait].stack == deriver->mark_stacks[MARK_NEW_THREAD] &&
           !covers_thread(&recording->switch_log.coverage, task->tid);
}

/* What is open counts to the end of the recording. */
static void stop_following(Follower *follower, ThreadState *task, uint64_t time)
{
    if (task->phase == WAITING && is_unfollowed_child(follower->deriver, task))
        time = task->since;
    if (task->phase == WAITING)
        end_wait(follower, task, time, MARK_STILL_WAITING);
    if (task->phase == RUNNING)
        run_until(follower->deriver, task, time);
}

/* A recorded thread that left neither a switch nor a sample of the CPU has waited all the time. */
static void add_sleepers(Follower *follower)
{
    const Deriver *deriver = follower->deriver;
    const RecordingCoverage *coverage = &deriver->recording->switch_log.coverage;
    if (!derives(deriver, DERIVED_WALL_TIME) || !deriver->time_range.end || !follower->sees_every_cpu)
        return;
    vec_foreach (life, &deriver->ancestry->lives->all) {
        if (life->tid <= 0 || has_ended(deriver, life) || !life->was_listed || !covers_thread(coverage, life->tid))
            continue;
        uint32_t index = task_number_at(follower, life->tid, life->start);
        if (follower->tasks.items[index].phase == UNSEEN)
            start_wait(follower, &follower->tasks.items[index], deriver->time_range.start, NO_CPU, STATE_BLOCKED,
                       MARK_BEFORE_START);
    }
}

/* The sample that a waking came with, or NONE. */
static uint32_t row_of_waking(const Follower *follower, const Switch *at)
{
    const Deriver *deriver = follower->deriver;
    const Samples *rows = deriver->recorded;
    enum { MOST_AT_ONCE = 4096 };
    for (size_t row = follower->next_row;
         row-- && rows->time[row] == at->time && follower->next_row - row < MOST_AT_ONCE;) {
        const Sample sample = samples_get(rows, row);
        if (sample.cpu == at->cpu && deriver->roles[sample.event] == ROLE_WAKING)
            return (uint32_t)row;
    }
    return NONE;
}

/* The first waking ends the wait. perf may repeat it without the waker's own frames. */
static void wake(Follower *follower, ThreadState *task, const Switch *at)
{
    const Deriver *deriver = follower->deriver;
    uint32_t row = row_of_waking(follower, at);
    uint64_t known = task->waking.row == NONE ? 0 : deriver->recorded->time[task->waking.row];
    if (row == NONE || (task->phase == WAITING && known >= task->since) ||
        (task->phase != WAITING && known + EARLIEST_WAKING > at->time && task->switch_row != NONE))
        return;
    uint32_t waker = follower->task_of_thread[deriver->recorded->thread[row]];
    task->waking = (Wakeup){row, at->kind, waker != NONE && follower->tasks.items[waker].is_recorded};
}

static void take_switch(Follower *follower, const Switch *at)
{
    const Deriver *deriver = follower->deriver;
    if (at->tid <= 0 || (at->kind == TRACED_IN && deriver->has_switch_records))
        return;
    ThreadState *task = task_of(follower, at);
    State state = state_after(at);
    bool is_exit = at->kind == SWITCH_EXIT || at->kind == TRACED_EXIT;
    if (at->kind == SWITCH_FORK)
        start_thread(follower, task, at);
    else if (at->kind == SWITCH_EXEC)
        take_exec(follower, task, at->time);
    else if (at->kind > TRACED_IN)
        wake(follower, task, at);
    else if (is_exit ? task->phase == ENDED : is_gone(follower, task, at->time))
        return;
    else if (is_exit)
        end_thread(follower, task, at->time);
    else if (at->kind == SWITCH_IN || at->kind == TRACED_IN)
        switch_in(follower, task, at);
    else if (at->kind >= TRACED_BLOCKED && deriver->has_switch_records)
        task->traced_state = (uint8_t)state;
    else
        switch_out(follower, task, at, state);
}

/* The stack is that of the thread's first wait only if the thread is known not to have run before it was read. */
static void take_blocked_stack(const Deriver *deriver, ThreadState *task, uint32_t row)
{
    uint64_t time = deriver->recorded->time[row];
    bool is_in_time_range = time <= deriver->time_range.end &&
                            (time >= deriver->time_range.start || !deriver->log->coverage.time_range.start);
    if (task->phase == UNSEEN && is_in_time_range && first_loss(deriver, deriver->time_range.start, time) == UINT64_MAX)
        task->blocked_row = row;
}

static void take_sample(Follower *follower)
{
    const Deriver *deriver = follower->deriver;
    uint32_t row = (uint32_t)follower->next_row++;
    const Samples *rows = deriver->recorded;
    const Sample taken = samples_get(rows, row), *sample = &taken;
    EventRole role = deriver->roles[sample->event];
    uint32_t index = follower->task_of_thread[sample->thread];
    if (!role || role == ROLE_OFF_CPU || index == NONE || !time_is_real(sample->time))
        return;
    ThreadState *task = &follower->tasks.items[index];
    task->thread = sample->thread;
    if (role == ROLE_WAKING)
        return;
    if (is_of_blocked_thread(deriver, taken)) {
        take_blocked_stack(deriver, task, row);
        return;
    }
    if (!is_gone(follower, task, sample->time))
        see_running(follower, task, sample->time);
    const Stack *stacks = deriver->stacks;
    if (role != ROLE_SWITCH)
        take_cpu_sample(follower, task, *sample);
    else if (task->switch_row == NONE || samples_get(rows, task->switch_row).event == sample->event ||
             stacks[sample->stack].depth > stacks[rows->stack[task->switch_row]].depth)
        task->switch_row = row;
}

/* Inlined into one loop, as it runs millions of times. */
static __attribute__((flatten)) void take_switches(Follower *follower, size_t end)
{
    const Deriver *deriver = follower->deriver;
    while (follower->next_switch < end) {
        const Switch *at = &deriver->log->switches.items[follower->next_switch];
        if (follower->next_row < deriver->recorded->count &&
            deriver->recorded->time[follower->next_row] < end_of_samples_before(at)) {
            take_sample(follower);
        } else {
            take_switch(follower, at);
            follower->next_switch++;
        }
    }
}

void follow_threads(Deriver *deriver)
{
    enum { STEP = HUGE_PAGE / sizeof(Switch) };
    const Recording *recording = deriver->recording;
    const char *command = recording->origin.command;
    Follower follower = {deriver, .sees_every_cpu =
                                      covers_all_cpus(&recording->switch_log.coverage, &recording->events, command) &&
                                      !perf_was_given(command, 'G', "cgroup")};
    meet_threads(&follower);
    const Switches *switches = &deriver->log->switches;
    while (follower.next_switch < switches->count) {
        take_switches(&follower, MIN(follower.next_switch + STEP, switches->count));
        release_pages(switches->items, follower.next_switch * sizeof(Switch));
    }
    while (follower.next_row < deriver->recorded->count)
        take_sample(&follower);
    add_sleepers(&follower);
    vec_foreach (task, &follower.tasks)
        stop_following(&follower, task, deriver->time_range.end);
    share_out_running_time(&follower);
    vec_free(&follower.cpu_rows);
    vec_free(&follower.tasks);
    map_free(&follower.by_tid);
    map_free(&follower.by_life);
    free(follower.task_of_thread);
}
