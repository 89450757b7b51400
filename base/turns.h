/* Lets the tasks of workers_run take one step each in the order of their numbers. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    atomic_size_t current;
    pthread_mutex_t lock;
    pthread_cond_t passed;
} Turns;

#define TURNS_INITIALIZER                                                                                              \
    {                                                                                                                  \
        .lock = PTHREAD_MUTEX_INITIALIZER, .passed = PTHREAD_COND_INITIALIZER                                          \
    }

/* Returns once all earlier tasks have passed the turn on, which each of them must. */
void turns_wait(Turns *turns, size_t task);
void turns_pass(Turns *turns);
