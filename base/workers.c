#include "base/workers.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    Task *task;
    void *context;
    size_t count;
    atomic_size_t next_task, next_worker;
} Job;

void lock_briefly(pthread_mutex_t *lock)
{
    enum { TRIES = 1000 };
    for (int i = 0; i < TRIES; i++)
        if (pthread_mutex_trylock(lock) == 0)
            return;
    pthread_mutex_lock(lock);
}

size_t workers_available(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
}

static void work(Job *job, size_t worker)
{
    for (size_t task; (task = atomic_fetch_add(&job->next_task, 1)) < job->count;)
        job->task(job->context, task, worker);
}

static void *thread_main(void *argument)
{
    Job *job = argument;
    work(job, atomic_fetch_add(&job->next_worker, 1));
    return NULL;
}

/* In a guest, Linux takes a sleeping CPU for a busy one, and lets a new thread wait milliseconds behind its creator. So
 * it is started elsewhere, and is then free to move. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
    cpu_set_t all;
    pthread_attr_t attributes;
    int here = sched_getcpu();
    bool is_started = false;
    if (here >= 0 && sched_getaffinity(0, sizeof all, &all) == 0 && pthread_attr_init(&attributes) == 0) {
        cpu_set_t others = all;
        CPU_CLR((size_t)here, &others);
        is_started = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                     pthread_create(thread, &attributes, run, context) == 0;
        if (is_started)
            pthread_setaffinity_np(*thread, sizeof all, &all);
        pthread_attr_destroy(&attributes);
    }
    return is_started || pthread_create(thread, NULL, run, context) == 0;
}

void workers_run(size_t workers, size_t count, Task *task, void *context)
{
    Job job = {task, context, count, 0, 1};
    AUTO_FREE pthread_t *threads = xcalloc(workers, sizeof *threads);
    size_t started = 0;
    /* If the system refuses a thread, the others do its share. */
    while (started + 1 < MIN(workers, count) && thread_start(&threads[started], thread_main, &job))
        started++;
    work(&job, 0);
    while (started)
        pthread_join(threads[--started], NULL);
}
