#include "model/query/waits/wait_places.h"

#include "base/text.h"
#include "model/names/java_name.h"
#include "model/query/filter/library_paths.h"

static const char *const runtime_dsos[] = {"libc.",    "libc-",     "libpthread", "librt.",   "librt-", "ld-",
                                           "ld64.",    "libstdc++", "libc++",     "libgcc_s", "[vdso",  "libaio",
                                           "liburing", "libnio.",   "libjava.",   "libnet.",  NULL};

/* For what is linked in, inlined or compiled just in time. */
static const char *const runtime_functions[] = {
    /* C and C++ */
    "__GI_", "__libc_", "__futex_", "__lll_", "lll_", "futex_", "__pthread_", "___pthread_", "pthread_", "__gthread_",
    "__syscall_cancel", "__internal_syscall_cancel", "__clock_nanosleep", "__nanosleep", "__new_sem_", "std::",
    /* Rust */
    "<std::", "core::", "<core::", "parking_lot", "lock_api::",
    /* Go */
    "runtime.", "runtime/internal/", "internal/", "syscall.", "sync.", "os.", "net.", "time.", "golang.org/x/sys/",
    /* HotSpot */
    "os::Platform", "os::naked_short_", "PlatformEvent::", "PlatformMonitor::", "Parker::", "Unsafe_", "JVM_",
    "JavaThread::sleep",
    "ObjectMonitor::", "ObjectSynchronizer::", "Monitor::", "PosixSemaphore::", "InterpreterRuntime::monitor",
    "Runtime1::monitor", "Runtime1 stub", "SharedRuntime::monitor_", "SharedRuntime::complete_monitor_",
    "_complete_monitor_",
    /* PostgreSQL and CPython */
    "WaitEventSetWait", "WaitLatch", "PGSemaphoreLock", "ProcSleep", "PyCOND_",
    /* Java */
    "java.util.concurrent.", "jdk.internal.misc.Unsafe.", "sun.misc.Unsafe.", "sun.nio.", "java.io.", "java.net.",
    "java.lang.Thread.sleep", "java.lang.Thread.join", "java.lang.Object.wait", NULL};

/* Where a runtime's threads sleep when it has nothing for them. Go's frame pointers lead on from here to the goroutine
 * that ran last, which is not what the thread waits for. */
static const char *const idle_functions[] = {
    /* Go */
    "runtime.findRunnable", "runtime.findrunnable", "runtime.exitsyscall0", "runtime.exitsyscallNoP", "runtime.sysmon",
    "runtime.templateThread",
    /* Tokio and MariaDB's pool, whose threads take turns at polling */
    "io_poll_wait(", "mio::poll::", "mio::sys::unix::selector::", "tokio::runtime::io::",
    "tokio::runtime::scheduler::multi_thread::park::",
    /* HotSpot */
    "VMThread::wait_for_operation", "WatcherThread::sleep", "CompileQueue::get", "ServiceThread::service_thread_entry",
    "MonitorDeflationThread::monitor_deflation_thread_entry", "G1ServiceThread::sleep_before_next_cycle",
    "G1ServiceThread::wait_for_task", "G1ConcurrentRefineThread::run_service", "GangWorker::loop", "WorkerThread::run",
    /* Threads that `record` and `top` start in it */
    "JfrThreadSampler::run", "JfrSamplerThread::run", "LinuxAttachListener::dequeue", "PosixAttachListener::dequeue",
    "jdk.jfr.internal.PlatformRecorder.takeNap", "jdk.jfr.internal.PlatformRecorder.periodicTask", NULL};

/* It is called from one of those, but waits for the collector. */
static const char go_pause[] = "runtime.gcstopm";

static const char *const scheduler_functions[] = {"perf_",
                                                  "__perf_",
                                                  "___perf_",
                                                  "trace_",
                                                  "__traceiter_",
                                                  "__schedule",
                                                  "schedule",
                                                  "preempt_schedule",
                                                  "__cond_resched",
                                                  "context_switch",
                                                  "prepare_task_switch",
                                                  "try_to_wake_up",
                                                  "wake_up_",
                                                  "__wake_up",
                                                  "default_wake_function",
                                                  "autoremove_wake_function",
                                                  NULL};

/* A template's name, and a Java method's, starts with what it returns. */
bool is_runtime_function(const char *name)
{
    const char *after_type = name + strcspn(name, " <(");
    return starts_with_any(*after_type == ' ' && after_type > name ? after_type + 1 : name, runtime_functions);
}

/* An instance for a lambda has no name that tells its namespace. */
static bool is_inlined_library(const Profile *profile, uint32_t frame)
{
    const char *file =
        frame_at(profile, frame)->is_inlined && (profile->has & NEEDS_LINES) ? frame_file(profile, frame) : NULL;
    return file && source_is_library(file);
}

/* The innermost frame that is not the means of waiting, or NONE. */
static uint32_t program_frame(const Profile *profile, const Location *location)
{
    const Dso *dso = &profile->dsos.items[location->dso];
    if (dso_is_kernel(dso) || starts_with_any(dso->name, runtime_dsos))
        return NONE;
    for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++) {
        const char *name = frame_function(profile, frame)->name;
        if (starts_with_any(name, idle_functions) || text_equal(name, go_pause) ||
            (!is_runtime_function(name) && !is_inlined_library(profile, frame))) {
            while (frame_at(profile, frame)->repeats) /* only the first of them is shown */
                frame--;
            return frame;
        }
    }
    return NONE;
}

/* A stack that shows nothing of the program keeps all outside the kernel, and the kernel's own all but the scheduler.
 */
static FrameOfStack find_place(const Profile *profile, const Stack *stack, uint32_t *program_frames)
{
    enum { NOT_YET = 0 };
    const uint32_t leaf = stack->depth - 1;
    for (uint32_t level = stack->depth; level--;) {
        const uint32_t location = stack_at_level(stack, level);
        uint32_t *known = &program_frames[location];
        if (*known == NOT_YET)
            *known = program_frame(profile, &profile->locations.items[location]) + 2;
        if (*known - 2 != NONE && !dso_is_unmapped(location_dso(profile, location)))
            return (FrameOfStack){level, *known - 2};
    }
    /* Of one that is cut short, the last frame is the nearest to the program. */
    const Dso *last = stack_dso(profile, stack, leaf);
    if (stack_end_is_truncated(stack->end) && !dso_is_kernel(last) && !dso_is_unmapped(last))
        return (FrameOfStack){0, 0};
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        if (!dso_is_kernel(stack_dso(profile, stack, depth)))
            return (FrameOfStack){leaf - depth, 0};
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const char *symbol = stack_location(profile, stack, depth)->symbol;
        if (!symbol || !starts_with_any(symbol, scheduler_functions))
            return (FrameOfStack){leaf - depth, 0};
    }
    return (FrameOfStack){leaf, 0};
}

const Location *wait_place_location(const Profile *profile, const Stack *stack, FrameOfStack place)
{
    return &profile->locations.items[stack_at_level(stack, place.level)];
}

static bool has_telling_name(const Profile *profile, uint32_t frame)
{
    const Function *function = frame_function(profile, frame);
    return function->is_named && !text_equal(function->name, JAVA_INTERPRETER);
}

FrameOfStack wait_place_shown(const Profile *profile, const Stack *stack, FrameOfStack place)
{
    if (has_telling_name(profile, MAX(place.frame, wait_place_location(profile, stack, place)->first_frame)))
        return place;
    for (uint32_t level = place.level + 1; level < stack->depth; level++) {
        const Location *location = &profile->locations.items[stack_at_level(stack, level)];
        if (dso_is_kernel(&profile->dsos.items[location->dso]))
            break;
        uint32_t frame = location_host_frame(location);
        while (frame_at(profile, frame)->repeats)
            frame--;
        if (has_telling_name(profile, frame))
            return (FrameOfStack){level, frame};
    }
    return place;
}

bool wait_place_is_known(const Profile *profile, const Stack *stack, FrameOfStack place)
{
    const Location *location = wait_place_location(profile, stack, place);
    return dso_is_kernel(&profile->dsos.items[location->dso]) || program_frame(profile, location) != NONE;
}

bool wait_place_is_idle(const Profile *profile, const Stack *stack, FrameOfStack place)
{
    uint32_t frame = MAX(place.frame, wait_place_location(profile, stack, place)->first_frame);
    const char *name = frame_function(profile, frame)->name;
    return starts_with_any(name + (*name == '<'), idle_functions); /* a type of Rust's may stand in brackets */
}

FrameOfStack *wait_places_find(const Profile *profile, const IndexVec *wait_stacks, Cancel *cancel)
{
    FrameOfStack *places = xcalloc(profile->stacks.count + 1, sizeof *places);
    AUTO_FREE uint32_t *program_frames = xcalloc(profile->locations.count, sizeof(uint32_t));
    for (size_t i = 0; i < profile->stacks.count; i++)
        places[i].level = profile->stacks.items[i].depth - 1;
    vec_foreach (stack, wait_stacks)
        if (!is_cancelled(cancel))
            places[*stack] = find_place(profile, &profile->stacks.items[*stack], program_frames);
    if (!is_cancelled(cancel))
        return places;
    free(places);
    return NULL;
}

void stack_list_functions(const Profile *profile, const Stack *stack, FrameOfStack place, size_t most,
                          IndexVec *functions)
{
    for (uint32_t level = place.level + 1; level-- && most;) {
        const Location *location = &profile->locations.items[stack_at_level(stack, level)];
        for (uint32_t frame = MAX(level == place.level ? place.frame : 0, location->first_frame);
             frame < location_plain_frame(location) && most; frame++) {
            if (frame_at(profile, frame)->repeats)
                continue;
            vec_push(functions, frame_at(profile, frame)->function);
            most--;
        }
    }
}
