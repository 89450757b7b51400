#include "model/load/waits/marks.h"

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

const char *mark_name(Mark mark)
{
    return mark_names[mark];
}

static uint32_t add_stack(Profile *draft, Mark mark)
{
    uint32_t dso = 0;
    while (dso < draft->dsos.count && !draft->dsos.items[dso].is_made_up)
        dso++;
    builder_set_dso(draft, dso, (Dso){.path = "[none]", .name = "[none]", .kind = DSO_FILE, .is_made_up = true});
    const char *name = intern_name(&draft->strings, mark_names[mark]);
    Frame frame = {
        .function = builder_add_function(draft, (Function){dso, name, NULL, true}), .name = name, .line.source = NONE};
    uint32_t location =
        builder_add_location(draft, (Location){.dso = dso, .frame_count = 1, .symbol = name}, (Frame[]){frame, frame});
    return builder_add_stack(draft, (CallChain){&location, 1, 1, END_COMPLETE});
}

uint32_t mark_stack(MarkStacks *known, Profile *draft, Mark mark)
{
    if (!known->is_added[mark])
        known->stacks[mark] = add_stack(draft, mark);
    known->is_added[mark] = true;
    return known->stacks[mark];
}
