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

void switch_log_sort(SwitchLog *log)
{
    sort_by_leading_key(log->switches.items, log->switches.count, sizeof(Switch));
}

void switch_log_free(SwitchLog *log)
{
    vec_free(&log->switches);
    vec_free(&log->losses);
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
    return (SchedulerEvent){role, tracepoint_field(attr, "common_pid"), tracepoint_field(attr, "common_flags"),
                            tracepoint_field(attr, "prev_state"),
                            tracepoint_field(attr, role == ROLE_SWITCH ? "next_pid" : "pid")};
}

/* The bit that marks a preemption has moved between kernels, but always lay above these. */
static SwitchKind leaving_kind(int64_t state)
{
    enum { ASLEEP = 0xff, DEAD_OR_ZOMBIE = 0x30 };
    return state & DEAD_OR_ZOMBIE ? TRACED_EXIT : state & ASLEEP ? TRACED_BLOCKED : TRACED_PREEMPTED;
}

static SwitchKind waking_kind(int64_t flags)
{
    enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };
    return flags & (HARDIRQ | NMI) ? TRACED_WAKING_BY_INTERRUPT
           : flags & SOFTIRQ       ? TRACED_WAKING_BY_SOFTIRQ
                                   : TRACED_WAKING;
}

bool scheduler_sample_read(const SchedulerEvent *event, const RawSample *sample, Switches *switches)
{
    bool is_switch = event->role == ROLE_SWITCH;
    int64_t own, other, how;
    if (!trace_field_read(event->other_tid, sample, &other) ||
        !trace_field_read(is_switch ? event->state : event->flags, sample, &how))
        return false;
    uint16_t cpu = (uint16_t)MIN((uint32_t)sample->cpu, UINT16_MAX);
    if (sample->tid > 0 && trace_field_read(event->own_tid, sample, &own) && own > 0 && own != sample->tid)
        vec_push(switches, (Switch){sample->time, (int32_t)own, cpu, TRACED_ALIAS});
    if (is_switch)
        vec_push(switches, (Switch){sample->time, sample->tid, cpu, (uint8_t)leaving_kind(how)});
    vec_push(switches,
             (Switch){sample->time, (int32_t)other, cpu, (uint8_t)(is_switch ? TRACED_IN : waking_kind(how))});
    return true;
}
