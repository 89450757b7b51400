#include "perfdata/switches.h"

#include "base/sort.h"
#include "base/text.h"

uint64_t *buffer_time(BufferTimes *times, uint64_t buffer)
{
    uint32_t index = map_intern(&times->index, buffer, 0, vec_next_index(&times->list));
    if (index == times->list.count)
        vec_push(&times->list, (BufferTime){buffer, 0});
    return &times->list.items[index].time;
}

void buffer_times_free(BufferTimes *times)
{
    map_free(&times->index);
    vec_free(&times->list);
}

static size_t count_before(const SwitchLog *log, uint64_t time)
{
    if (!time || log->first == log->sorted)
        return log->first;
    const Switches sorted = {log->switches.items + log->first, .count = log->sorted - log->first};
    return log->first + vec_count_up_to(&sorted, time, time - 1);
}

uint64_t switch_log_sort(SwitchLog *log)
{
    Switches *switches = &log->switches;
    if (log->sorted == switches->count)
        return UINT64_MAX;
    sort_by_leading_key(switches->items + log->sorted, switches->count - log->sorted, sizeof(Switch));
    const uint64_t earliest = switches->items[log->sorted].time;
    const size_t overlapped = count_before(log, earliest);
    if (overlapped < log->sorted)
        sort_by_leading_key(switches->items + overlapped, switches->count - overlapped, sizeof(Switch));
    log->sorted = switches->count;
    return earliest;
}

Switches switch_log_between(const SwitchLog *log, Range times)
{
    const size_t first = count_before(log, times.start), end = count_before(log, times.end);
    return first < end ? (Switches){log->switches.items + first, .count = end - first} : (Switches){0};
}

/* The rest is moved down only once that pays. */
void switch_log_drop_before(SwitchLog *log, uint64_t time)
{
    log->first = count_before(log, time);
    if (log->first < log->switches.count / 4)
        return;
    vec_drop_front(&log->switches, log->first);
    log->sorted -= log->first;
    log->first = 0;
}

void switch_log_free(SwitchLog *log)
{
    vec_free(&log->switches);
    vec_free(&log->losses);
    vec_free(&log->tid_pairs);
    coverage_free(&log->coverage);
    buffer_times_free(&log->latest);
}

static bool is_tracepoint(const EventAttr *attr, const char *name)
{
    return attr->type == EVENT_TRACEPOINT && starts_with(attr->tracepoint ? attr->tracepoint : attr->name, name) &&
           strchr("/:#", (attr->tracepoint ? attr->tracepoint : attr->name)[strlen(name)]);
}

EventRole event_role(const EventAttr *attr)
{
    enum { CPU_CLOCK, TASK_CLOCK, CONTEXT_SWITCHES = 3, CYCLES = 0, REFERENCE_CYCLES = 9 };
    if (attr->is_off_cpu)
        return ROLE_OFF_CPU;
    if (attr->type == EVENT_SOFTWARE)
        return attr->config == CPU_CLOCK || attr->config == TASK_CLOCK ? ROLE_CLOCK
               : attr->config == CONTEXT_SWITCHES                      ? ROLE_SWITCH
                                                                       : ROLE_NONE;
    if (attr->type == EVENT_TRACEPOINT)
        return is_tracepoint(attr, "sched:sched_switch")   ? ROLE_SWITCH
               : is_tracepoint(attr, "sched:sched_waking") ? ROLE_WAKING
                                                           : ROLE_NONE;
    if (attr->type == EVENT_HARDWARE)
        return (uint32_t)attr->config == CYCLES || (uint32_t)attr->config == REFERENCE_CYCLES ? ROLE_CYCLES : ROLE_NONE;
    bool is_named_so = strstr(attr->name, "/cycles") || strstr(attr->name, "cpu-cycles") ||
                       strstr(attr->name, "/cpu_cycles") || strcasestr(attr->name, "SF_CYCLES_BASIC");
    return is_named_so ? ROLE_CYCLES : ROLE_NONE;
}

SchedulerEvent scheduler_event(const EventAttr *attr)
{
    EventRole role = event_role(attr);
    if (!attr->format || (role != ROLE_SWITCH && role != ROLE_WAKING) || !(attr->sample_type & SAMPLE_RAW))
        return (SchedulerEvent){.role = ROLE_NONE};
    return (SchedulerEvent){role,
                            tracepoint_field(attr, "common_pid"),
                            tracepoint_field(attr, "common_flags"),
                            tracepoint_field(attr, "prev_state"),
                            tracepoint_field(attr, role == ROLE_SWITCH ? "next_pid" : "pid"),
                            tracepoint_field(attr, "comm")};
}

bool events_trace_scheduler(const Events *events)
{
    vec_foreach (attr, &events->attrs)
        if (scheduler_event(attr).role)
            return true;
    return false;
}
