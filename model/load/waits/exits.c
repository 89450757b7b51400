/* perf stops following a thread before its exit wakes anyone, so that waking has no sample unless all CPUs are
 * recorded. It is inferred only for calls that are made to wait for one: a poll or a sleep may have timed out. */
#include "model/load/waits/deriver.h"

#include "base/text.h"

/* How far back the exit is sought. Others come after it only until the waiter has a CPU. */
enum { MOST_LATER_EXITS = 256 };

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
static Mark awaited_exit(const Profile *profile, const Stack *stack)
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

/* The thread of the last such exit during the wait, or NONE. */
static uint32_t find_exit(const Deriver *deriver, const Interval *wait, uint32_t exit_count, Mark kind)
{
    const Thread *threads = deriver->profile->threads.items;
    int32_t pid = threads[wait->thread].pid;
    for (uint32_t i = exit_count;
         i-- && deriver->exits.items[i].time > wait->start && exit_count - i <= MOST_LATER_EXITS;) {
        uint32_t thread = deriver->exits.items[i].thread;
        if (pid == (kind == MARK_CHILD_EXIT ? threads[thread].parent_pid : threads[thread].pid))
            return thread;
    }
    return NONE;
}

void credit_exits(Deriver *deriver)
{
    const Profile *profile = deriver->profile;
    AUTO_FREE uint32_t *marks = indices_new(deriver->with_exits.count ? profile->stacks.count : 0);
    vec_foreach (next, &deriver->with_exits) {
        Interval *wait = &deriver->waits->items[next->wait];
        bool has_stack = wait->stack < deriver->first_mark_stack;
        if (has_stack && marks[wait->stack] == NONE)
            marks[wait->stack] = awaited_exit(profile, &profile->stacks.items[wait->stack]);
        Mark mark = has_stack ? (Mark)marks[wait->stack] : MARK_UNSEEN_WAKER;
        uint32_t thread = mark == MARK_UNSEEN_WAKER ? NONE : find_exit(deriver, wait, next->exit_count, mark);
        wait->waker = mark_waker(deriver, thread == NONE ? MARK_UNSEEN_WAKER : mark, thread);
    }
}
