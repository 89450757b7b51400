/* Tells apart the threads and processes that had one id after each other. */
#pragma once

#include "model/profile/profile.h"

/* Which use of the id it is, counted from 1 within the session. 0 if the id had only one. */
typedef struct {
    uint16_t tid, pid, parent_pid;
} IdUses;

/* For each thread, in new memory. */
IdUses *id_uses_find(const Profile *profile);

/* A life is one use of a thread's id, under all its names. */
typedef struct {
    uint32_t *of_thread; /* in new memory */
    uint32_t count;
} ThreadLives;

ThreadLives thread_lives_find(const Profile *profile);

/* A task_number has its use in the bits from here up. */
enum { USE_SHIFT = 48 };

static inline uint64_t with_use(uint64_t number, uint16_t use)
{
    return number | (uint64_t)use << USE_SHIFT;
}
