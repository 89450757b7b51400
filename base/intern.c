#include "base/intern.h"

#include "base/limits.h"

static bool holds(const Interner *interner, uint32_t id, const void *data, size_t size)
{
    const Interned *entry = &interner->entries.items[id];
    return entry->size == size && (!size || memcmp(entry->data, data, size) == 0);
}

static inline InternSlot *slot_for(const Interner *interner, uint32_t hash, const void *data, size_t size)
{
    size_t mask = interner->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        InternSlot *slot = &interner->slots[at];
        if (slot->id == NONE || (slot->hash == hash && holds(interner, slot->id, data, size)))
            return slot;
    }
}

static void grow(Interner *interner)
{
    size_t count = MAX(interner->slot_count * 2, 16);
    InternSlot *slots = memset(xreallocarray(NULL, count, sizeof *slots), 0xff, count * sizeof *slots);
    for (size_t i = 0; i < interner->slot_count; i++) {
        if (interner->slots[i].id == NONE)
            continue;
        size_t at = interner->slots[i].hash & (count - 1);
        while (slots[at].id != NONE)
            at = (at + 1) & (count - 1);
        slots[at] = interner->slots[i];
    }
    free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
}

uint32_t intern(Interner *interner, const void *data, size_t size)
{
    if (interner->entries.count * 3 >= interner->slot_count * 2)
        grow(interner);
    uint32_t hash = (uint32_t)hash_bytes(data, size);
    InternSlot *slot = slot_for(interner, hash, data, size);
    if (slot->id == NONE) {
        *slot = (InternSlot){hash, vec_next_index(&interner->entries)};
        void *copy = arena_alloc(&interner->arena, size + 1);
        vec_push(&interner->entries, (Interned){size ? memcpy(copy, data, size) : copy, size});
    }
    return slot->id;
}

uint32_t intern_find(const Interner *interner, const void *data, size_t size)
{
    return interner->slot_count ? slot_for(interner, (uint32_t)hash_bytes(data, size), data, size)->id : NONE;
}

const char *intern_string(Interner *interner, const char *text)
{
    return text ? intern_bytes(interner, text, strlen(text)) : NULL;
}

const char *intern_name(Interner *interner, const char *text)
{
    if (!text || strnlen(text, LIMIT_NAME_LENGTH + 1) <= LIMIT_NAME_LENGTH)
        return intern_string(interner, text);
    AUTO_FREE char *cut = xprintf("%.*s...", LIMIT_NAME_LENGTH - 3, text);
    return intern_string(interner, cut);
}

void interner_free(Interner *interner)
{
    free(interner->entries.items);
    free(interner->slots);
    arena_free(&interner->arena);
    *interner = (Interner){0};
}
