#include "model/query/waits/lock_waits.h"

#include "base/text.h"

/* All of these are parts of names. */
static const char *const lock_functions[] = {
    /* C, C++ and the kernel */
    "mutex_lock", "mutex_timedlock", "mutex_clocklock", "lll_lock_wait", "pthread_rwlock_", "mtx_lock", "mtx_timedlock",
    "futex_lock_pi", "rwsem_down_", "locks_lock_inode_wait", "fcntl_setlk", "sys_flock", "mutex::lock", "Mutex::lock",
    "__cxa_guard_acquire", "pthread_once",
    /* Rust */
    "lock_contended", "read_contended", "write_contended", "RawMutex::", "RawRwLock::", "Mutex<T>::lock",
    /* Java */
    "ObjectMonitor::enter", "ObjectMonitor::EnterI", "ObjectSynchronizer::enter", "monitorenter", "monitor_enter",
    "complete_monitor_locking", "ReentrantLock", "ReentrantReadWriteLock", "StampedLock",
    /* HotSpot holds any thread here, for a pause or to sample it */
    "SafepointSynchronize::block", "SR_handler",
    /* Python */
    "rlock_acquire", "RLock_acquire", "take_gil",
    /* PostgreSQL, whose locks are semaphores and latches */
    "ProcSleep", "LWLockAcquire", NULL};

static const char *const ambiguous_functions[] = {"PyThread_acquire_lock", "_PyMutex_LockTimed", "Unsafe_Park",
                                                  "Parker::park", NULL};

/* These wait in one of those, but for something to happen. */
static const char *const event_functions[] = {"SimpleQueue_get",
                                              "py::Condition.wait",
                                              "py::Thread._wait_for_tstate_lock",
                                              "py::Thread.join",
                                              "py::_worker:",
                                              "ConditionObject",
                                              "ConditionNode",
                                              "SynchronousQueue",
                                              "LinkedTransferQueue",
                                              "ForkJoinPool.awaitWork",
                                              "FutureTask.awaitDone",
                                              "CountDownLatch",
                                              "Signaller.block",
                                              NULL};

static bool has_part(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

/* Returns whether the name settles it. */
static bool judge(const char *name, LockWait *found)
{
    if (has_part(name, event_functions)) {
        *found = NO_LOCK;
        return true;
    }
    if (has_part(name, lock_functions) || (*found && starts_with(name, "py::")))
        *found = LOCK;
    else if (has_part(name, ambiguous_functions))
        *found = PERHAPS_LOCK;
    return *found == LOCK;
}

/* The innermost frame that tells decides. Only its symbol shows that a function is Python's. */
LockWait lock_wait_of(const Profile *profile, const Stack *stack)
{
    LockWait found = NO_LOCK;
    for (uint32_t depth = 0; depth < stack->depth; depth++) {
        const Location *location = stack_location(profile, stack, depth);
        for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++)
            if (judge(frame_function(profile, frame)->name, &found))
                return found;
        if (location->symbol && judge(location->symbol, &found))
            return found;
    }
    return found;
}
