#include "model/load/perf/idle_loop.h"

#include "base/clone_suffix.h"
#include "base/text.h"
#include "model/load/perf/idle_loop_mark.h"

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
        AUTO_FREE char *without_clone_suffix =
            xstrndup(symbol, length_before_suffix(symbol, strlen(symbol), SUFFIX_ANY));
        if (list_contains(interrupt_functions, without_clone_suffix))
            return IN_INTERRUPT;
        verdict = IN_IDLE_LOOP;
    }
    return verdict;
}

typedef struct {
    const Recording *recording;
    const Profile *profile;
    uint8_t *verdicts; /* for each stack */
    bool lacks_names;
} IdleFilter;

static bool is_work(void *context, Sample *sample)
{
    IdleFilter *filter = context;
    const Profile *profile = filter->profile;
    if (profile->threads.items[sample->thread].tid || !is_marked(&filter->recording->events.attrs.items[sample->event]))
        return true;
    uint8_t *verdict = &filter->verdicts[sample->stack];
    if (*verdict == UNJUDGED)
        *verdict = (uint8_t)judge(profile, &profile->stacks.items[sample->stack]);
    filter->lacks_names |= *verdict == NAMELESS;
    return *verdict == IN_INTERRUPT;
}

void drop_idle_loop(const Recording *recording, Profile *draft, size_t first_row)
{
    if (!recording_hides_idle_loop(recording))
        return;
    AUTO_FREE uint8_t *verdicts = xcalloc(draft->stacks.count + 1, 1);
    IdleFilter filter = {recording, draft, .verdicts = verdicts};
    Samples rows = samples_from(&draft->samples, first_row);
    samples_edit(&rows, is_work, &filter);
    draft->samples.count = first_row + rows.count;
    if (filter.lacks_names)
        warnings_add(&draft->warnings, "the work of interrupts on idle CPUs is left out, as without the "
                                       "kernel's names it looks like the idle loop; give --kallsyms");
}
