/* Nearly every switch is a running thread that is sampled and leaves, or one that is back from its wait. */
#include "model/load/waits/follower.h"

/* Copies that the compiler can keep in registers, as no store to a task or a row can change them. */
typedef struct {
    Sample *rows, *end, *room_end;
    uint64_t sampling_period;
    uint32_t running_count;
    uint16_t event;
    bool has_wakers;
} Table;

static inline bool take_sample(const Follower *follower, const Sample *sample, size_t row)
{
    uint32_t index = follower->task_of_thread[sample->thread];
    if (index == NONE)
        return true;
    EventRole role = follower->deriver->roles[sample->event];
    Task *task = &follower->tasks.items[index];
    if (!time_is_real(sample->time) ||
        (role != ROLE_WAKING && (role != ROLE_SWITCH || task->phase != RUNNING || task->switch_row != NONE)))
        return false;
    task->thread = sample->thread;
    if (role == ROLE_SWITCH)
        task->switch_row = (uint32_t)row;
    return true;
}

static inline bool switch_out(const Deriver *deriver, Table *table, Task *task, const Switch *at)
{
    uint64_t time = at->time, stretch = time - task->since, unsampled = task->unsampled + stretch;
    if (task->phase != RUNNING || task->switch_row == NONE || table->room_end - table->end < 2 || time < task->since ||
        stretch > table->sampling_period || unsampled / MOST_PERIODS_UNSAMPLED > table->sampling_period)
        return false;
    const Sample *sampled = &table->rows[task->switch_row];
    uint8_t state = task->traced_state ? task->traced_state : (uint8_t)state_after(at);
    task->wait_row = (uint32_t)(table->end - table->rows);
    task->wait_start = sampled->time;
    *table->end++ = (Sample){.time = time,
                             .stack = sampled->stack,
                             .thread = task->thread,
                             .layout = sampled->layout,
                             .cpu = sampled->cpu == NO_CPU ? at->cpu : sampled->cpu,
                             .event = table->event,
                             .state = state};
    if (table->has_wakers)
        *table->end++ = (Sample){.time = time, .event = (uint16_t)deriver->events[DERIVED_WOKEN_BY], .state = state};
    task->running += stretch;
    task->unsampled = unsampled;
    task->phase = WAITING;
    task->since = time;
    task->resumed = 0;
    task->switch_row = NONE;
    task->traced_state = STATE_RUNNING;
    table->running_count--;
    return true;
}

static inline bool switch_in(Deriver *deriver, Table *table, Task *task, uint64_t time)
{
    if (task->phase != WAITING || task->resumed || time <= task->since || task->switch_row != NONE ||
        task->traced_state || first_loss(deriver, task->wait_start, time) != UINT64_MAX)
        return false;
    table->rows[task->wait_row].period = time - task->since;
    bool is_preempted = table->rows[task->wait_row].state == STATE_PREEMPTED;
    if (table->has_wakers)
        fill_in_waker(deriver, task->wait_row, is_preempted ? (Waking){.row = NONE} : waking_of(deriver, task, time),
                      is_preempted ? MARK_PREEMPTED : MARK_UNSEEN_WAKER);
    task->waking.row = NONE;
    task->phase = RUNNING;
    task->since = time;
    table->running_count++;
    return true;
}

static inline bool take_switch(const Follower *follower, Table *table, const Switch *at)
{
    Task *task = recent_task(follower, at->tid);
    if (!task)
        return at->tid <= 0;
    Deriver *deriver = follower->deriver;
    bool is_traced_out = at->kind == TRACED_BLOCKED || at->kind == TRACED_PREEMPTED;
    if (is_traced_out && deriver->has_switch_records && task->phase == RUNNING) {
        task->traced_state = (uint8_t)state_after(at);
        return true;
    }
    if (at->kind == SWITCH_IN || (at->kind == TRACED_IN && !deriver->has_switch_records))
        return switch_in(deriver, table, task, at->time);
    return (at->kind == SWITCH_BLOCKED || at->kind == SWITCH_PREEMPTED || is_traced_out) &&
           switch_out(deriver, table, task, at);
}

void follow_plain_switches(Follower *follower, size_t end)
{
    const Deriver *deriver = follower->deriver;
    Samples *rows = deriver->rows;
    Table table = {rows->items,
                   rows->items + rows->count,
                   rows->items + rows->capacity,
                   deriver->sampling_period,
                   follower->running_count,
                   (uint16_t)deriver->events[DERIVED_OFF_CPU],
                   derives(deriver, DERIVED_WOKEN_BY)};
    const Switch *switches = deriver->log->switches.items, *at = switches + follower->next_switch;
    size_t row = follower->next_row, recorded_count = deriver->recorded_count;
    while (at < switches + end) {
        if (row < recorded_count && table.rows[row].time < end_of_samples_before(at)) {
            if (!take_sample(follower, &table.rows[row], row))
                break;
            row++;
            continue;
        }
        if (!take_switch(follower, &table, at))
            break;
        at++;
    }
    rows->count = (size_t)(table.end - table.rows);
    follower->running_count = table.running_count;
    follower->next_switch = (size_t)(at - switches);
    follower->next_row = row;
}
