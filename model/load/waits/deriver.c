#include "model/load/waits/deriver.h"

#include "base/sort.h"

/* Leaves them in the order of both their starts and their ends. Returns the first start of a new one. */
static uint64_t join_losses(Deriver *deriver, Ranges *losses)
{
    uint64_t earliest = UINT64_MAX;
    for (; deriver->known_losses < losses->count; deriver->known_losses++)
        earliest = MIN(earliest, losses->items[deriver->known_losses].start);
    sort_by_leading_key(losses->items, losses->count, sizeof(Range));
    for (size_t i = 1; i < losses->count; i++)
        losses->items[i].end = MAX(losses->items[i].end, losses->items[i - 1].end);
    return earliest;
}

/* A thread other than the first that calls exec ends the first, takes its id, and leaves no exit record. */
static void add_execs(Deriver *deriver, SwitchLog *log)
{
    const Lives *lives = deriver->input.lives;
    const uint64_t known = deriver->latest_exec;
    vec_foreach (life, &lives->all) {
        const uint64_t time = MIN(life->ended, deriver->plan.time_range.end);
        if (!life->ended_by_exec || life->ended <= known || !has_ended(deriver, life) ||
            lives_find(lives, life->tid, time) != life)
            continue;
        deriver->latest_exec = MAX(deriver->latest_exec, life->ended);
        vec_push(&log->switches, (Switch){time, life->tid, NO_CPU, .kind = SWITCH_EXIT});
        if (time == life->ended)
            vec_push(&log->switches, (Switch){time, life->pid, NO_CPU, .kind = SWITCH_EXEC});
    }
}

uint64_t deriver_catch_up(Deriver *deriver, const WaitInput *input)
{
    SwitchLog *log = &input->recording->switch_log;
    deriver->input = *input;
    const uint64_t first_switch = switch_log_sort(log), first_lost = join_losses(deriver, &log->losses);
    WaitPlan earlier = deriver->plan;
    deriver->plan = wait_plan_new(input, &earlier);
    const bool keeps_plan = wait_plans_agree(&deriver->plan, &earlier);
    wait_plan_free(&earlier);
    add_execs(deriver, log);
    const uint64_t first_exec = switch_log_sort(log);
    if (log->tid_pairs.count && !deriver->tids)
        deriver->tids = tid_matcher_new();
    const bool keeps_ids = !deriver->tids || !tid_matcher_learn(deriver->tids, input);
    return keeps_plan && keeps_ids ? MIN(MIN(first_switch, first_exec), first_lost) : 0;
}

uint64_t deriver_drop_before(Deriver *deriver, uint64_t time)
{
    SwitchLog *log = &deriver->input.recording->switch_log;
    switch_log_drop_before(log, time);
    const size_t over = vec_count_up_to(&log->losses, end, time);
    const uint64_t lost_until = over ? log->losses.items[over - 1].end : 0;
    vec_drop_front(&log->losses, over);
    deriver->known_losses = log->losses.count;
    return lost_until;
}

void deriver_free(Deriver *deriver)
{
    wait_plan_free(&deriver->plan);
    tid_matcher_free(deriver->tids);
}
