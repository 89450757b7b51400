#include "unwind/location_cache.h"

bool answer_cache_is_new(AnswerCache *cache, const void *question, size_t size, size_t *start)
{
    uint32_t index = intern(&cache->questions, question, size);
    bool is_new = index == cache->starts.count;
    if (is_new)
        vec_push(&cache->starts, vec_next_index(&cache->answers));
    *start = cache->starts.items[index];
    return is_new;
}

static void answer_cache_free(AnswerCache *cache)
{
    interner_free(&cache->questions);
    vec_free(&cache->starts);
    vec_free(&cache->answers);
}

void location_cache_forget_ranges(LocationCache *cache)
{
    answer_cache_free(&cache->tail_calls);
    answer_cache_free(&cache->direct_callers);
    memset(cache->addresses, 0, sizeof cache->addresses);
    cache->kernel_space.found = 0;
    for (size_t i = 0; i < KNOWN_SPACES; i++)
        cache->user_spaces[i].found = 0;
}

const MappedRange *location_cache_add_range(LocationCache *cache, KnownSpace *known, Space space, uint64_t address)
{
    if (known->space != space)
        known->found = 0;
    known->space = space;
    MappedRange *range = &known->ranges[known->found++ % KNOWN_RANGES];
    *range = machine_range(cache->machine, space, known == &cache->kernel_space, address);
    return range;
}
