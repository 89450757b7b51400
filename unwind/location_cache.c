#include "unwind/location_cache.h"

void location_cache_forget_ranges(LocationCache *cache)
{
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
