/* When threads left and got a CPU, and who woke them: from perf's switch records and the scheduler's tracepoints. */
#pragma once

#include "base/range.h"
#include "perfdata/tracepoints.h"

typedef enum {
    SWITCH_IN,
    SWITCH_BLOCKED,
    SWITCH_PREEMPTED,
    SWITCH_FORK,
    SWITCH_EXIT,
    /* The rest come with a sample, which has their time and CPU. Its thread leaves the CPU: */
    TRACED_BLOCKED,
    TRACED_PREEMPTED,
    TRACED_EXIT,
    /* And these name a thread by its id outside any PID namespace: */
    TRACED_IN,
    TRACED_WAKING,
    TRACED_WAKING_BY_INTERRUPT,
    TRACED_WAKING_BY_SOFTIRQ,
    TRACED_ALIAS, /* the sample's own thread, which has another id in the recording */
} SwitchKind;

typedef struct {
    uint64_t time;
    int32_t tid;
    uint16_t cpu; /* UINT16_MAX if not recorded */
    uint8_t kind; /* a SwitchKind */
} Switch;

typedef VEC(Switch) Switches;

/* The time of the latest switch record from each of perf's buffers. */
typedef struct {
    uint64_t buffer, time;
} BufferTime;

typedef struct {
    Map index;
    VEC(BufferTime) list;
} BufferTimes;

/* It starts as 0, and the pointer holds until the next call. */
uint64_t *buffer_time(BufferTimes *times, uint64_t buffer);
void buffer_times_free(BufferTimes *times);

/* The first pass only counts. If the log is wanted, the second fills it. */
typedef struct {
    bool is_wanted;
    Switches switches; /* in any order */
    Ranges losses;     /* times in which records of some CPU are missing */
    uint64_t record_count, damaged;
    uint64_t now; /* of a stream, up to when its waits have lasted; otherwise 0 */
    BufferTimes latest;
} SwitchLog;

void switch_log_sort(SwitchLog *log);
void switch_log_free(SwitchLog *log);

/* What an event's samples tell of waits. */
typedef enum { ROLE_NONE, ROLE_CLOCK, ROLE_CYCLES, ROLE_SWITCH, ROLE_WAKING, ROLE_OFF_CPU } EventRole;

EventRole event_role(const EventAttr *attr);

/* The fields of sched_switch or sched_waking. */
typedef struct {
    EventRole role; /* ROLE_NONE for any other event */
    TraceField own_tid, flags, state, other_tid;
} SchedulerEvent;

SchedulerEvent scheduler_event(const EventAttr *attr);
bool events_trace_scheduler(const Events *events);
