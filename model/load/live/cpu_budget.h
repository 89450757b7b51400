/* Keeps a kind of work within a share of one core. The work waits while the budget is overdrawn. */
#pragma once

#include "base/memory.h"

#include <time.h>

typedef struct {
    double share; /* of a core */
    double most;  /* CPU seconds that can be saved up, and that it starts with */
    double spent, counted_at;
} CpuBudget;

static inline bool cpu_budget_is_left(CpuBudget *budget, double seconds)
{
    budget->spent = MAX(budget->spent - (seconds - budget->counted_at) * budget->share, 0);
    budget->counted_at = seconds;
    return budget->spent <= budget->most;
}

static inline double thread_cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}
