/* When threads left and got a CPU, and who woke them: from perf's switch records and the scheduler's tracepoints. */
#pragma once

#include "perfdata/coverage.h"
#include "perfdata/tracepoints.h"

typedef enum {
    SWITCH_IN,
    SWITCH_BLOCKED,
    SWITCH_PREEMPTED,
    SWITCH_FORK,
    SWITCH_EXIT,
    SWITCH_EXEC, /* it may be by another thread, which takes the id over */
    /* The rest come with a sample, which has their time and CPU. Its thread leaves the CPU: */
    TRACED_BLOCKED,
    TRACED_PREEMPTED,
    TRACED_EXIT,
    /* And these name a thread by its id outside any PID namespace: */
    TRACED_IN,
    TRACED_WAKING,
    TRACED_WAKING_BY_INTERRUPT,
    TRACED_WAKING_BY_SOFTIRQ,
} SwitchKind;

typedef struct {
    uint64_t time;
    int32_t tid;
    uint16_t cpu; /* UINT16_MAX if not recorded */
    uint8_t kind; /* a SwitchKind */
    uint8_t comm; /* of a waking: the comm_digest of the thread that is woken */
} Switch;

typedef VEC(Switch) Switches;

/* Tells most names apart. Only the empty one has 0. */
static inline uint8_t comm_digest(const void *comm, size_t length)
{
    return length ? (uint8_t)(1 + hash_bytes(comm, length) % UINT8_MAX) : 0;
}

/* Inside a PID namespace, tracepoints and perf's own records know a thread by different ids. */
typedef struct {
    uint64_t time;        /* when that was first seen */
    int32_t outer, inner; /* the latter is 0 for a thread outside the namespace */
} TidPair;

typedef VEC(TidPair) TidPairs;

/* The time of the latest record from each of perf's buffers. */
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
    Switches switches;
    size_t first,
        sorted;    /* those before the first have left a stream's window; from the second on they are in any order */
    Ranges losses; /* times in which records of some CPU are missing */
    TidPairs tid_pairs; /* in any order, and with repeats */
    RecordingCoverage coverage;
    uint64_t record_count, damaged;
    BufferTimes latest;
} SwitchLog;

/* Returns the earliest time of those that are new since the last call, or UINT64_MAX. */
uint64_t switch_log_sort(SwitchLog *log);
/* Of a sorted log, in its own memory. */
Switches switch_log_between(const SwitchLog *log, Range times);
void switch_log_drop_before(SwitchLog *log, uint64_t time);
void switch_log_free(SwitchLog *log);

/* What an event's samples tell of waits. */
typedef enum { ROLE_NONE, ROLE_CLOCK, ROLE_CYCLES, ROLE_SWITCH, ROLE_WAKING, ROLE_OFF_CPU } EventRole;

EventRole event_role(const EventAttr *attr);

/* The fields of sched_switch or sched_waking. */
typedef struct {
    EventRole role; /* ROLE_NONE for any other event */
    TraceField own_tid, flags, state, other_tid, other_comm;
} SchedulerEvent;

SchedulerEvent scheduler_event(const EventAttr *attr);
bool events_trace_scheduler(const Events *events);
