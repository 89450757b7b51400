#include "model/load/idle_loop.h"

#include "base/text.h"
#include "model/load/growing_file.h"

/* A clock's own interrupt cannot break into another, so nearly all that it sees are softirqs. */
static const char interrupt_functions[] = "handle_softirqs,__do_softirq,do_softirq,do_softirq_own_stack,irq_exit,"
                                          "irq_exit_rcu,__irq_exit_rcu,handle_irq_event,handle_irq_event_percpu";

typedef enum { UNJUDGED, IN_INTERRUPT, IN_IDLE_LOOP, NAMELESS } IdleStack;

static bool is_marked(const EventAttr *attr)
{
    return attr->type == EVENT_SOFTWARE && attr->config1 == HIDES_IDLE_LOOP;
}

bool recording_hides_idle_loop(const Recording *recording)
{
    vec_foreach (attr, &recording->events.attrs)
        if (is_marked(attr))
            return true;
    return false;
}

static IdleStack judge(const Profile *profile, const Stack *stack)
{
    IdleStack verdict = NAMELESS;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *symbol = stack_location(profile, stack, depth)->symbol;
        if (!symbol)
            continue;
        AUTO_FREE char *without_clone_suffix = xstrndup(symbol, strcspn(symbol, "."));
        if (list_contains(interrupt_functions, without_clone_suffix))
            return IN_INTERRUPT;
        verdict = IN_IDLE_LOOP;
    }
    return verdict;
}

void drop_idle_loop(const Recording *recording, ProfileBuilder *builder)
{
    if (!recording_hides_idle_loop(recording))
        return;
    const Profile *profile = builder_draft(builder);
    Samples *rows = builder_sample_rows(builder);
    AUTO_FREE uint8_t *verdicts = xcalloc(profile->stacks.count + 1, 1);
    size_t kept = 0;
    bool lacks_names = false;
    vec_foreach (sample, rows) {
        bool is_idle = !profile->threads.items[sample->thread].tid && sample->event < recording->events.attrs.count &&
                       is_marked(&recording->events.attrs.items[sample->event]);
        if (is_idle && verdicts[sample->stack] == UNJUDGED)
            verdicts[sample->stack] = (uint8_t)judge(profile, &profile->stacks.items[sample->stack]);
        lacks_names |= is_idle && verdicts[sample->stack] == NAMELESS;
        if (!is_idle || verdicts[sample->stack] == IN_INTERRUPT)
            rows->items[kept++] = *sample;
    }
    rows->count = kept;
    if (lacks_names)
        warnings_add(builder_warnings(builder), "the work of interrupts on idle CPUs is left out, as without the "
                                                "kernel's names it looks like the idle loop; give --kallsyms");
}
