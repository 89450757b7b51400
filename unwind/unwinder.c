#include "unwind/unwinder.h"

#include "unwind/location_cache.h"

Unwinder *unwinder_new(Machine *machine)
{
    Unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    unwinder->cache = xcalloc(1, sizeof *unwinder->cache);
    unwinder->machine = unwinder->cache->machine = machine;
    return unwinder;
}

void unwinder_forget_ranges(Unwinder *unwinder)
{
    location_cache_forget_ranges(unwinder->cache);
}

void unwinder_free(Unwinder *unwinder)
{
    if (!unwinder)
        return;
    location_cache_forget_ranges(unwinder->cache);
    interner_free(&unwinder->cache->rules);
    free(unwinder->cache);
    free(unwinder);
}
