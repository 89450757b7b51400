#include "model/profile/demangled_names.h"

/* Of the frames and symbols from that location on, and of all functions. */
static void exchange_names(Profile *profile, uint32_t first_location, Demangling *job)
{
    for (size_t i = first_location; i < profile->locations.count; i++) {
        Location *location = &profile->locations.items[i];
        for (uint32_t frame = location->first_frame; frame <= location_plain_frame(location); frame++)
            profile->frames.items[frame].name = demangling_exchange(job, profile->frames.items[frame].name);
        location->symbol = demangling_exchange(job, location->symbol);
    }
    vec_foreach (function, &profile->functions)
        function->name = demangling_exchange(job, function->name);
}

void demangle_names_from(Profile *draft, uint32_t first_location, Demangling *memory)
{
    Demangling job = {.strings = &draft->strings, .memory = memory};
    exchange_names(draft, first_location, &job);
    demangling_run_and_warn(&job, &draft->warnings);
    exchange_names(draft, first_location, &job);
    demangling_free(&job);
}
