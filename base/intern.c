#include "base/intern.h"

#include "base/limits.h"

static bool holds(const Interner *interner, uint32_t id, const void *data, size_t size)
{
    const Interned *entry = &interner->entries.items[id];
    return entry->size == size && (!size || memcmp(entry->data, data, size) == 0);
}

/* Runs that share a hash take the subkeys 0, 1, 2... */
uint32_t intern(Interner *interner, const void *data, size_t size)
{
    uint64_t hash = hash_bytes(data, size);
    uint32_t fresh = vec_next_index(&interner->entries), id;
    for (uint32_t rival = 0; (id = map_intern(&interner->by_hash, hash, rival, fresh)) != fresh; rival++)
        if (holds(interner, id, data, size))
            return id;
    void *copy = arena_alloc(&interner->arena, size + 1);
    vec_push(&interner->entries, (Interned){size ? memcpy(copy, data, size) : copy, size});
    return id;
}

uint32_t intern_find(const Interner *interner, const void *data, size_t size)
{
    uint64_t hash = hash_bytes(data, size);
    for (uint32_t rival = 0;; rival++) {
        uint32_t id = map_get(&interner->by_hash, hash, rival);
        if (id == NONE || holds(interner, id, data, size))
            return id;
    }
}

const char *intern_string(Interner *interner, const char *text)
{
    return text ? interned(interner, intern(interner, text, strlen(text))) : NULL;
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
    vec_free(&interner->entries);
    map_free(&interner->by_hash);
    arena_free(&interner->arena);
}
