/* The one way to stop work. Any thread or signal handler may ask, and long loops look at every round. Work that has
 * seen the request returns nothing, never a part. NULL stands for work that cannot be cancelled. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_uint requests;
    atomic_bool was_seen; /* so some work has stopped for it */
    bool (*probe)(void);  /* lets a test make its request at any look it chooses */
} Cancel;

static inline void cancel_request(Cancel *cancel)
{
    cancel->requests++;
}

static inline bool is_cancelled(Cancel *cancel)
{
    if (__builtin_expect(!cancel || (!atomic_load_explicit(&cancel->requests, memory_order_relaxed) && !cancel->probe),
                         1))
        return false;
    if (!cancel->requests && cancel->probe && cancel->probe())
        cancel_request(cancel);
    if (!cancel->requests)
        return false;
    cancel->was_seen = true;
    return true;
}

/* Makes it ready for the next work. Returns whether there was a request. */
static inline bool cancel_reset(Cancel *cancel)
{
    cancel->was_seen = false;
    return atomic_exchange(&cancel->requests, 0);
}
