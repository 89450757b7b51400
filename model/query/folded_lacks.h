/* What the browser cannot show of an input that has only sums. */
#pragma once

#include "model/query/missing_parts.h"

/* The first that has no single samples, or NULL. */
static inline const Run *profile_folded_run(const Profile *profile)
{
    return profile_run_without(profile, RUN_SINGLE_SAMPLES);
}

/* False, and says so, if any input has only sums, and so no `what`. */
static inline bool require_recorded(const Profile *profile, const char *what, Error *error)
{
    const Run *run = profile_folded_run(profile);
    return !run || fail(error, "%s has no %s", run->format ? run->format : "the input", what);
}
