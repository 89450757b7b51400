#include "model/load/waits/deriver.h"

static const char *const mark_names[MARKS] = {
    [MARK_NO_STACK] = "[no stack at the switch]",
    [MARK_LOST] = "[lost records]",
    [MARK_BEFORE_START] = "[waiting since before the recording]",
    [MARK_NEW_THREAD] = "[new thread]",
    [MARK_NOT_SAMPLED] = "[running, not sampled]",
    [MARK_PREEMPTED] = "[preempted]",
    [MARK_STILL_WAITING] = "[still waiting]",
    [MARK_WAKER_LOST] = "[waker lost]",
    [MARK_UNSEEN_WAKER] = "[interrupt or outside]",
    [MARK_OUTSIDE] = "[outside the recording]",
    [MARK_CHILD_EXIT] = "[exit of a child]",
    [MARK_THREAD_EXIT] = "[exit of a thread]",
    [MARK_INTERRUPT] = "[interrupt]",
    [MARK_TIMER_INTERRUPT] = "[timer interrupt]",
    [MARK_NETWORK_INTERRUPT] = "[network interrupt]",
    [MARK_DISK_INTERRUPT] = "[disk interrupt]",
};

static void add_stack(ProfileBuilder *builder, uint32_t dso, Mark mark)
{
    const char *name = intern_name(builder_strings(builder), mark_names[mark]);
    Frame frame = {.function = builder_add_function(builder, (Function){dso, name, NULL, true}),
                   .name = name,
                   .line.source = NONE};
    uint32_t location = builder_add_location(builder, (Location){.dso = dso, .frame_count = 1, .symbol = name},
                                             (Frame[]){frame, frame});
    builder_add_stack(builder, (CallChain){&location, 1, 1, END_COMPLETE});
}

void add_mark_stacks(const Deriver *deriver)
{
    CHECK(deriver->profile->stacks.count == deriver->first_mark_stack);
    if (!deriver->mark_count)
        return;
    uint32_t dso = 0;
    while (dso < deriver->profile->dsos.count && !deriver->profile->dsos.items[dso].is_made_up)
        dso++;
    builder_set_dso(deriver->builder, dso,
                    (Dso){.path = "[none]", .name = "[none]", .kind = DSO_FILE, .is_made_up = true});
    for (uint32_t i = 0; i < deriver->mark_count; i++)
        for (Mark mark = 0; mark < MARKS; mark++)
            if (deriver->mark_stacks[mark] == deriver->first_mark_stack + i)
                add_stack(deriver->builder, dso, mark);
}

uint32_t mark_stack(Deriver *deriver, Mark mark)
{
    if (deriver->mark_stacks[mark] == NONE)
        deriver->mark_stacks[mark] = deriver->first_mark_stack + deriver->mark_count++;
    return deriver->mark_stacks[mark];
}

void mark_wait(Deriver *deriver, Mark mark, Interval *wait)
{
    wait->stack = mark_stack(deriver, mark);
    wait->layout = deriver->mark_layout;
}

Waker mark_waker(Deriver *deriver, Mark mark, uint32_t thread)
{
    if (thread == NONE && deriver->mark_threads[mark] == NONE)
        deriver->mark_threads[mark] = builder_add_thread(
            deriver->builder, (Thread){.pid = NO_THREAD, .tid = NO_THREAD - (int)mark, .comm = mark_names[mark]});
    return (Waker){mark_stack(deriver, mark), thread == NONE ? deriver->mark_threads[mark] : thread,
                   deriver->mark_layout};
}
