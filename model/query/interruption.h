/* Lets a user give up long work on a profile. A loop that is interrupted stops early and leaves whole structures with
 * wrong numbers, so whoever sets `ask` must throw away all that was made since, if `has_happened`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool (*ask)(void); /* whether to give up; NULL while nothing may be interrupted */
    bool has_happened;
} Interruption;

/* For each round of a long loop. */
static inline bool is_interrupted(Interruption *interruption, size_t round)
{
    enum { ROUNDS_BETWEEN_QUESTIONS = 4096 };
    if (round % ROUNDS_BETWEEN_QUESTIONS)
        return false;
    if (interruption->ask && !interruption->has_happened)
        interruption->has_happened = interruption->ask();
    return interruption->has_happened;
}
