/* Who gets the credit for ending a wait. */
#include "model/load/waits/deriver.h"

#include "base/text.h"

/* A softirq that only passes on a packet that the thread below it has just sent to this machine. */
#define MARK_OWN_PACKET MARKS

static bool is_one_of(const char *symbol, const char *const *prefixes)
{
    while (symbol && *prefixes && !starts_with(symbol, *prefixes))
        prefixes++;
    return symbol && *prefixes;
}

#define IS(...) is_one_of(stack_location(profile, stack, depth)->symbol, (const char *const[]){__VA_ARGS__, NULL})

/* The interrupt's own frames lie on those of whoever was running, so the innermost decide. */
static Mark kind_of_interrupt(const Profile *profile, const Stack *stack)
{
    bool is_backlog = false, is_network = false, is_unblocked = false;
    for (uint32_t depth = 0; depth < stack->depth && dso_is_kernel(stack_dso(profile, stack, depth)); depth++) {
        if (!is_network && IS("hrtimer_", "__hrtimer_run", "call_timer_fn", "process_timeout", "run_timer_softirq"))
            return MARK_TIMER_INTERRUPT;
        if (!is_network && IS("bio_endio", "blk_update_request", "blk_mq_end_request", "blk_complete_reqs"))
            return MARK_DISK_INTERRUPT;
        if (is_backlog && is_unblocked && IS("ip_finish_output", "ip6_finish_output"))
            return MARK_OWN_PACKET;
        if (IS("irq_exit", "__irq_exit", "asm_", "do_ext_irq", "do_io_irq", "el1_interrupt", "el0_interrupt"))
            break;
        is_backlog |= IS("process_backlog");
        is_network |= IS("net_rx_action");
        is_unblocked |= IS("__local_bh_enable_ip");
    }
    return is_network ? MARK_NETWORK_INTERRUPT : MARK_INTERRUPT;
}

/* `mark` is MARKS if the waking's own stack is to be shown. */
static void credit(Deriver *deriver, Sample *row, Waking waking, Mark mark)
{
    if (mark != MARKS || !waking.is_recorded_thread) {
        mark_row(deriver, mark == MARKS ? MARK_OUTSIDE : mark, row);
        return;
    }
    const Sample *waker = &deriver->rows->items[waking.row];
    row->stack = waker->stack;
    row->thread = waker->thread;
    row->layout = waker->layout;
}

void name_interrupts(Deriver *deriver)
{
    const Profile *profile = deriver->profile;
    AUTO_FREE uint32_t *marks = indices_new(deriver->interrupted.count ? profile->stacks.count : 0);
    vec_foreach (next, &deriver->interrupted) {
        uint32_t stack = deriver->rows->items[next->waking.row].stack;
        if (marks[stack] == NONE)
            marks[stack] = kind_of_interrupt(profile, &profile->stacks.items[stack]);
        bool is_hard = marks[stack] == MARK_OWN_PACKET && next->waking.kind == TRACED_WAKING_BY_INTERRUPT;
        credit(deriver, &deriver->rows->items[next->row], next->waking, is_hard ? MARK_INTERRUPT : (Mark)marks[stack]);
    }
}

void fill_in_waker(Deriver *deriver, uint32_t wait_row, Waking waking, Mark unless_woken)
{
    Sample *wait = &deriver->rows->items[wait_row], *row = wait + 1;
    uint32_t waiter = map_intern(&deriver->waiter_numbers, (uint64_t)wait->stack << 8 | wait->state, wait->thread,
                                 vec_next_index(&deriver->waiters));
    if (waiter == deriver->waiters.count)
        vec_push(&deriver->waiters, (Waiter){wait->stack, wait->thread});
    row->period = wait->period;
    row->cpu = wait->cpu;
    row->detail = waiter + 1;
    row->thread = NONE;
    bool has_exits = deriver->exits.count && vec_last(&deriver->exits).time > row->time;
    if (waking.row == NONE && unless_woken == MARK_UNSEEN_WAKER && has_exits)
        vec_push(&deriver->with_exits, (RowWithExits){wait_row + 1, vec_next_index(&deriver->exits)});
    else if (waking.row == NONE)
        mark_row(deriver, unless_woken, row);
    else if (waking.kind == TRACED_WAKING)
        credit(deriver, row, waking, MARKS);
    else
        vec_push(&deriver->interrupted, (InterruptedRow){wait_row + 1, waking});
}
