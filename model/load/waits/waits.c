#include "model/load/waits/waits.h"

bool asks_for_switch_records(const Recording *recording)
{
    vec_foreach (attr, &recording->events.attrs)
        if (attr->records_switches)
            return true;
    return false;
}

bool would_sample_switches(const Recording *recording, const EventAttr *attr)
{
    return event_role(attr) == ROLE_SWITCH && !attr->excludes_kernel && asks_for_switch_records(recording);
}

bool recording_has_waits(const Recording *recording)
{
    vec_foreach (attr, &recording->events.attrs)
        if (event_role(attr) == ROLE_OFF_CPU ||
            (event_role(attr) == ROLE_SWITCH && recording->switch_log.record_count) ||
            would_sample_switches(recording, attr))
            return true;
    return false;
}

typedef struct {
    const Recording *recording;
    Samples taken;
} BlockedRows;

static bool is_perfs_own(void *context, Sample *sample)
{
    BlockedRows *stacks = context;
    if (sample->weight || event_role(&stacks->recording->events.attrs.items[sample->event]) != ROLE_SWITCH)
        return true;
    samples_add(&stacks->taken, sample);
    return false;
}

Samples take_blocked_stacks(Samples *samples, const Recording *recording)
{
    BlockedRows stacks = {.recording = recording};
    size_t first = 0;
    while (first < samples->count && samples->weight[first])
        first++;
    samples_edit_from(samples, first, is_perfs_own, &stacks);
    return stacks.taken;
}
