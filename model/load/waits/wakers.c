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
static Waker waker_of(Deriver *deriver, Wakeup waking, Mark mark)
{
    if (mark != MARKS || !waking.is_recorded_thread)
        return mark_waker(deriver, mark == MARKS ? MARK_OUTSIDE : mark, NONE);
    const Sample sample = samples_get(deriver->recorded, waking.row);
    return (Waker){sample.stack, sample.thread, sample.layout};
}

void name_interrupts(Deriver *deriver)
{
    const Profile *profile = deriver->profile;
    AUTO_FREE uint32_t *marks = indices_new(deriver->interrupted.count ? profile->stacks.count : 0);
    vec_foreach (next, &deriver->interrupted) {
        uint32_t stack = deriver->recorded->stack[next->waking.row];
        if (marks[stack] == NONE)
            marks[stack] = kind_of_interrupt(profile, &profile->stacks.items[stack]);
        bool is_hard = marks[stack] == MARK_OWN_PACKET && next->waking.kind == TRACED_WAKING_BY_INTERRUPT;
        deriver->waits->items[next->wait].waker =
            waker_of(deriver, next->waking, is_hard ? MARK_INTERRUPT : (Mark)marks[stack]);
    }
}

void fill_in_waker(Deriver *deriver, uint32_t index, Wakeup waking, Mark unless_woken)
{
    Interval *wait = &deriver->waits->items[index];
    bool has_exits = deriver->exits.count && vec_last(&deriver->exits).time > wait->start;
    if (waking.row == NONE && unless_woken == MARK_UNSEEN_WAKER && has_exits)
        vec_push(&deriver->with_exits, (WaitWithExits){index, vec_next_index(&deriver->exits)});
    else if (waking.row == NONE)
        wait->waker = mark_waker(deriver, unless_woken, NONE);
    else if (waking.kind == TRACED_WAKING)
        wait->waker = waker_of(deriver, waking, MARKS);
    else
        vec_push(&deriver->interrupted, (InterruptedWait){index, waking});
}
