/* What the browser cannot show of an input that has only sums. */
#pragma once

#include "model/query/missing_parts.h"

/* The first that has no single samples, or NULL. */
static inline const Run *profile_folded_run(const Profile *profile)
{
    return profile_run_without(profile, RUN_SINGLE_SAMPLES);
}
