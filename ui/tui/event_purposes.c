#include "ui/tui/event_purposes.h"

#include "base/text.h"

// clang-format off
const EventPurpose event_purposes[] = {
    {"cpu-clock,task-clock,cycles,cpu-cycles,cpu,jdk.ExecutionSample", "CPU time: what is slow because it computes",
     "hot busy load", .advice = "run `cgbrowse record -- COMMAND`, or `cgbrowse record -p PID`"},
    {"wall-time", "wall time: where threads run, wait or hang",
     "slow stuck latency lock mutex deadlock blocked disk io sleep elapsed", .derivation = DERIVED_WALL_TIME},
    {"off-cpu", "only the waits: locks, disks, the network, sleep",
     "slow hang stuck mutex contention deadlock blocked io", .derivation = DERIVED_OFF_CPU},
    {"woken-by", "the wakers: the stacks that ended the waits", .words = "lock holder wakeup"},
    {"meanwhile", "what the wakers did during the waits", .words = "lock holder contention"},
    {"latency", "waits for a free CPU", .words = "scheduler preempted runqueue"},
    {"jdk.JavaMonitorEnter,delay,contentions", "waits for locks", .words = "mutex monitor contention synchronized"},
    {"leaked,inuse_space,jdk.OldObjectSample", "memory that was not freed: leaks", "heap oom grows rss",
     .advice = "run `heaptrack COMMAND` and open its file, or open a heap profile of pprof or JFR"},
    {"peak", "memory in use at its peak", .words = "heap oom rss"},
    {"allocated,alloc_space,jdk.ObjectAllocationSample,jdk.ObjectAllocationInNewTLAB,jdk.ObjectAllocationOutsideTLAB",
     "all the memory that was allocated", .words = "heap malloc allocation garbage gc"},
    {"allocations,alloc_objects", "how often memory was allocated", .words = "heap malloc"},
    {"page-faults,faults,minor-faults,major-faults", "memory that was touched for the first time", "rss grows swap",
     .advice = "run `cgbrowse record -e page-faults -- COMMAND`"},
    {"cache-misses,LLC-load-misses,L1-dcache-load-misses", "where the CPU's caches miss", "stall ipc",
     .advice = "run `cgbrowse record -e cache-misses -- COMMAND`; few virtual machines have that counter"},
    {"sched:sched_switch,context-switches,cs", "how often threads left the CPU, not for how long", .words = "switch"},
    {"sched:sched_waking", "how often threads woke others", .words = "wakeup"},
};
// clang-format on

const size_t event_purpose_count = ARRAY_LENGTH(event_purposes);

/* "cycles" also stands for "cycles:u" and "cycles/period=9/". */
static bool serves(const Event *event, const EventPurpose *purpose)
{
    AUTO_FREE char *name = xstrndup(event->name, strcspn(event->name, "/#"));
    char *modifiers = strrchr(name, ':');
    if (modifiers && !list_contains(purpose->names, name))
        *modifiers = '\0';
    return list_contains(purpose->names, name) && !starts_with(event->name, "cpu/");
}

const EventPurpose *purpose_of_event(const Event *event)
{
    for (size_t i = 0; i < event_purpose_count; i++)
        if (serves(event, &event_purposes[i]))
            return &event_purposes[i];
    return NULL;
}
