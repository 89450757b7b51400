/* Tasks that may add more tasks, run on several threads with the most urgent first. */
#pragma once

#include "base/vec.h"
#include "base/workers.h"

typedef struct {
    uint64_t urgency;
    Task *task;
    void *context;
    size_t index;
} QueuedTask;

typedef struct {
    size_t workers, running;
    VEC(QueuedTask) heap;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} TaskQueue;

TaskQueue task_queue_new(size_t workers);
void task_queue_add(TaskQueue *queue, QueuedTask task);

/* Returns when none is left. The queue then holds no memory, and can be used again. */
void task_queue_run(TaskQueue *queue);
