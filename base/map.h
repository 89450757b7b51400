/* A hash map from a 64-bit and a 32-bit key to an index. A zeroed Map is empty. */
#pragma once

#include "base/memory.h"

typedef struct {
    uint64_t key;
    uint32_t subkey;
    uint32_t value; /* NONE in a free slot */
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 29) * 0xd6e8feb86659fd93U;
    return value ^ value >> 32;
}

uint64_t hash_bytes(const void *data, size_t size);
/* It may be NULL. */
uint64_t hash_text(const char *text);

static inline size_t map_home(const Map *map, uint64_t key, uint32_t subkey)
{
    return hash_mix(key + subkey * 0xd6e8feb86659fd93U) & (map->capacity - 1);
}

/* Asks for the memory that looking the key up will read first. Unless it is inlined at once, gcc finds that it has no
 * effect, and drops the call. */
static inline __attribute__((always_inline)) void map_expect(const Map *map, uint64_t key, uint32_t subkey)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[map_home(map, key, subkey)]);
}

/* Growing a big map takes long, and cannot be cancelled. */
void map_reserve(Map *map, size_t count);

/* The key's slot, or the free one that it would get. The map must have slots. */
static inline MapSlot *map_slot(const Map *map, uint64_t key, uint32_t subkey)
{
    for (size_t at = map_home(map, key, subkey);; at = (at + 1) & (map->capacity - 1)) {
        MapSlot *slot = &map->slots[at];
        if (slot->value == NONE || (slot->key == key && slot->subkey == subkey))
            return slot;
    }
}

/* The value, or NONE. */
static inline uint32_t map_get(const Map *map, uint64_t key, uint32_t subkey)
{
    return map->count ? map_slot(map, key, subkey)->value : NONE;
}

void map_set(Map *map, uint64_t key, uint32_t subkey, uint32_t value);

/* The key's value, which becomes `fresh` if it had none. */
uint32_t map_intern(Map *map, uint64_t key, uint32_t subkey, uint32_t fresh);

/* For a key that is of use only if it has just one value. A second, other one makes that SEVERAL. */
#define SEVERAL (NONE - 1)
void map_set_sole(Map *map, uint64_t key, uint32_t subkey, uint32_t value);

void map_free(Map *map);
