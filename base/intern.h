/* Keeps one copy of each distinct run of bytes and numbers them from 0. A zeroed Interner is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct {
    const void *data; /* never moves, and is followed by a zero byte */
    size_t size;
} Interned;

typedef struct {
    uint32_t hash;
    uint32_t id; /* NONE in a free slot */
} InternSlot;

typedef struct {
    VEC(Interned) entries;
    InternSlot *slots;
    size_t slot_count;
    Arena arena;
} Interner;

uint32_t intern(Interner *interner, const void *data, size_t size);

/* The number of bytes interned before, or NONE. */
uint32_t intern_find(const Interner *interner, const void *data, size_t size);

/* Equal strings give equal pointers. NULL stays NULL. */
const char *intern_string(Interner *interner, const char *text);

/* The same for a name from the input, which past the limit is cut and ends in "...". */
const char *intern_name(Interner *interner, const char *text);
void interner_free(Interner *interner);

static inline const void *interned(const Interner *interner, uint32_t id)
{
    return interner->entries.items[id].data;
}

/* Equal bytes give equal pointers. */
static inline const void *intern_bytes(Interner *interner, const void *data, size_t size)
{
    return interned(interner, intern(interner, data, size));
}
