/* The little that wordmill needs of a C library, so that every sampled frame is in its own code. */
#pragma once

struct thread {
    _Alignas(16) char stack[1 << 16];
    const char *name;
    void (*run)(void *argument);
    void *argument;
    volatile int id; /* the kernel clears it when the thread ends */
};

void thread_start(struct thread *thread, const char *name, void (*run)(void *), void *argument);
void thread_join(struct thread *thread);

/* Tells `perf record --delay=-1 --control=fd:3,4` that the dynamic loader is done. */
void start_recording(void);
