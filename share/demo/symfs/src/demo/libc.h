/* libc.so: the little that wordmill needs of a C library, so that the demo can bring every binary that it ran. */
#pragma once

struct thread {
    char stack[1 << 16] __attribute__((aligned(16)));
    const char *name;
    void (*run)(void *argument);
    void *argument;
    volatile int id; /* the kernel clears it when the thread ends */
};

/* Threads get it in the order in which they ask. */
struct mutex {
    volatile int next_ticket, serving;
};

void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);

void thread_start(struct thread *thread, const char *name, void (*run)(void *), void *argument);
void thread_join(struct thread *thread);
void sleep_microseconds(long microseconds);

/* Tells `perf record --delay=-1 --control=fd:3,4` that the dynamic loader is done. */
void start_recording(void);
