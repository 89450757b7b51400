#include "model/load/waits/wakers.h"

#include "base/text.h"

#define IS(...) (symbol && starts_with_any(symbol, (const char *const[]){__VA_ARGS__, NULL}))

/* The interrupt's own frames lie on those of whoever was running, so the innermost decide. */
Mark kind_of_interrupt(const Profile *profile, const Stack *stack)
{
    bool is_backlog = false, is_network = false, is_unblocked = false;
    for (uint32_t depth = 0; depth < stack->depth && dso_is_kernel(stack_dso(profile, stack, depth)); depth++) {
        const char *symbol = stack_location(profile, stack, depth)->symbol;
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

/* By their ends, which the kernel's names and the C library's aliases share. The last two are Rust's. */
static const struct {
    const char *suffix;
    Mark mark;
} waiting_calls[] = {{"wait4", MARK_CHILD_EXIT},
                     {"waitid", MARK_CHILD_EXIT},
                     {"waitpid", MARK_CHILD_EXIT},
                     {"sigsuspend", MARK_CHILD_EXIT}, /* of shells */
                     {"pthread_join", MARK_THREAD_EXIT},
                     {"pthread_clockjoin_ex", MARK_THREAD_EXIT},
                     {"pthread_timedjoin_ex", MARK_THREAD_EXIT},
                     {"std::thread::join()", MARK_THREAD_EXIT},
                     {"::Thread::join", MARK_THREAD_EXIT},
                     {"::Thread>::join", MARK_THREAD_EXIT}};

/* The call lies in the kernel or the C library, or is the caller of a library that has no names. */
Mark awaited_exit(const Profile *profile, const Stack *stack)
{
    const Dso *library = NULL;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const Function *function = frame_function(profile, location_plain_frame(stack_location(profile, stack, depth)));
        for (size_t i = 0; i < ARRAY_LENGTH(waiting_calls); i++)
            if (ends_with(function->name, waiting_calls[i].suffix))
                return waiting_calls[i].mark;
        const Dso *dso = stack_dso(profile, stack, depth);
        if (library && dso != library)
            break;
        library = dso_is_kernel(dso) ? NULL : dso;
    }
    return MARK_UNSEEN_WAKER;
}
