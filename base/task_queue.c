#include "base/task_queue.h"

TaskQueue task_queue_new(size_t workers)
{
    return (TaskQueue){.workers = workers, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

void task_queue_add(TaskQueue *queue, QueuedTask task)
{
    pthread_mutex_lock(&queue->lock);
    vec_push(&queue->heap, task);
    QueuedTask *heap = queue->heap.items;
    size_t at = queue->heap.count - 1;
    for (; at && heap[(at - 1) / 2].urgency < task.urgency; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = task;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static QueuedTask take_most_urgent(TaskQueue *queue)
{
    QueuedTask *heap = queue->heap.items;
    size_t count = --queue->heap.count, at = 0;
    QueuedTask first = heap[0], last = heap[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].urgency > heap[child].urgency;
        if (heap[child].urgency <= last.urgency)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void serve(void *context, size_t index, size_t worker)
{
    (void)index;
    TaskQueue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->heap.count || queue->running) {
        if (!queue->heap.count) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        QueuedTask next = take_most_urgent(queue);
        queue->running++;
        pthread_mutex_unlock(&queue->lock);
        next.task(next.context, next.index, worker);
        pthread_mutex_lock(&queue->lock);
        queue->running--;
    }
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void task_queue_run(TaskQueue *queue)
{
    if (queue->heap.count)
        workers_run(queue->workers, queue->workers, serve, queue);
    vec_free(&queue->heap);
}
