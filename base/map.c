#include "base/map.h"

#include <string.h>

uint64_t hash_bytes(const void *data, size_t size)
{
    const char *bytes = data;
    uint64_t hash = size, word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    for (word = 0; size; size--)
        word = word << 8 | (uint8_t)*bytes++;
    return hash_mix(hash ^ word);
}

uint64_t hash_text(const char *text)
{
    return text ? hash_bytes(text, strlen(text)) : 0;
}

static void grow(Map *map, size_t capacity)
{
    Map old = *map;
    map->capacity = capacity;
    map->slots = xreallocarray(NULL, map->capacity, sizeof(MapSlot));
    memset(map->slots, 0xff, map->capacity * sizeof(MapSlot));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value != NONE)
            *map_slot(map, old.slots[i].key, old.slots[i].subkey) = old.slots[i];
    free(old.slots);
}

static MapSlot *claim(Map *map, uint64_t key, uint32_t subkey, uint32_t fresh)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map, MAX(map->capacity * 2, 16));
    MapSlot *slot = map_slot(map, key, subkey);
    if (slot->value == NONE) {
        *slot = (MapSlot){key, subkey, fresh};
        map->count++;
    }
    return slot;
}

void map_reserve(Map *map, size_t count)
{
    size_t capacity = MAX(map->capacity, 16);
    while (count * 3 >= capacity * 2)
        capacity *= 2;
    if (capacity > map->capacity)
        grow(map, capacity);
}

void map_set(Map *map, uint64_t key, uint32_t subkey, uint32_t value)
{
    claim(map, key, subkey, value)->value = value;
}

uint32_t map_intern(Map *map, uint64_t key, uint32_t subkey, uint32_t fresh)
{
    return claim(map, key, subkey, fresh)->value;
}

void map_set_sole(Map *map, uint64_t key, uint32_t subkey, uint32_t value)
{
    MapSlot *slot = claim(map, key, subkey, value);
    slot->value = slot->value == value ? value : SEVERAL;
}

void map_free(Map *map)
{
    free(map->slots);
    *map = (Map){0};
}
