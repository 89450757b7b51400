/* The archive's section of which locations are tail calls. */
#include "model/profile/archive_coder.h"

static bool has_tail_calls(const Profile *profile)
{
    vec_foreach (location, &profile->locations)
        if (location->is_tail_call)
            return true;
    return false;
}

static void code_tail_calls(Coder *coder)
{
    const Profile *profile = coder->profile;
    for (uint32_t i = 0; has_row(coder, i, profile->locations.count); i++)
        if (code_below(coder, profile->locations.items[i].is_tail_call, 2) && is_read(coder))
            builder_mark_tail_call(coder->builder, i);
}

const ArchiveSection tail_calls_section = {6, has_tail_calls, code_tail_calls};
