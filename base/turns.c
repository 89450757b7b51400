#include "base/turns.h"

#include "base/progress.h"
#include "base/workers.h"

/* Most turns come sooner than a sleeping thread could be woken. */
void turns_wait(Turns *turns, size_t task)
{
    const double until = monotonic_seconds() + 100e-6;
    while (turns->current != task && monotonic_seconds() < until) {
    }
    lock_briefly(&turns->lock);
    while (turns->current != task)
        pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void turns_pass(Turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}
