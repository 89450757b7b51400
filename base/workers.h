/* Runs numbered tasks on several threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* `worker` is below the number of workers, and no two tasks with the same one run at once. */
typedef void Task(void *context, size_t task, size_t worker);

/* For locks that are held so briefly that going to sleep would cost more than waiting. */
void lock_briefly(pthread_mutex_t *lock);

/* How many CPUs this process may use. */
size_t workers_available(void);

/* Like pthread_create, for work that is to start at once. False if the system refuses. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *context);

/* Starts tasks 0 to count-1 in order, and returns when all are done. The calling thread is worker 0. */
void workers_run(size_t workers, size_t count, Task *task, void *context);
