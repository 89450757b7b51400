/* Threads whose names differ only in numbers, such as worker-1 and worker-2. */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"

typedef struct {
    Buffer name; /* a number in which its members differ is a "*" */
    uint32_t size;
} Pool;

/* A zeroed one is empty. */
typedef struct {
    Pool *items;
    size_t count, capacity;
    Interner keys;
} Pools;

/* Returns the thread's pool. Threads in different places never share one. */
uint32_t pools_add(Pools *pools, const char *comm, uint64_t place);
void pools_free(Pools *pools);

/* Whether a list of commands, parted by commas, has this one. A "*" also stands for any number. */
bool pools_contain(const char *list, const char *comm);
