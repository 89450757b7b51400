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
    COLUMN(locations, is_tail_call, 2);
}

const ArchiveSection tail_calls_section = {6, has_tail_calls, code_tail_calls};
