/* A return probe replaces its function's return address with that of a trampoline, and only the kernel keeps the true
 * one. The probe's own samples tell it, when the function returns. A zeroed table is empty. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint64_t tid;
    uint64_t key; /* the caller's stack pointer, or without registers the function */
    uint64_t time;
    uint64_t function, return_address; /* runtime addresses */
} ProbeReturn;

typedef VEC(ProbeReturn) ProbeReturns;

/* Needed before they are searched. */
void probe_returns_sort(ProbeReturns *returns);

/* The first of the thread with that key, at or after the time, or NULL. */
const ProbeReturn *probe_returns_find(const ProbeReturns *returns, int32_t tid, uint64_t key, uint64_t time);

/* The one after it with the same key, or NULL. */
const ProbeReturn *probe_returns_next(const ProbeReturns *returns, const ProbeReturn *found);
