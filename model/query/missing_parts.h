/* What cannot be asked of an input that lacks parts of what a recording has. */
#pragma once

#include "model/profile/profile.h"
#include "model/query/query.h"

/* False, and says so, if an input has none of them. */
bool require_parts(const Profile *profile, RunParts parts, Error *error);
/* Lists what any input lacks, as "times, CPUs or lines". */
void add_missing_parts(const Profile *profile, Buffer *text);

/* An input without counts has nothing to weigh by but its values, so they also serve for --weight samples. */
static inline bool values_are_the_weights(const Profile *profile, const Query *query)
{
    return query->weight == WEIGHT_SAMPLES && profile_run_without(profile, RUN_COUNTS);
}

/* Numbers of samples depend on the rate of sampling, which may differ between the sides. */
bool query_can_compare(const Query *query, Error *error);

/* False if the query needs something that an input lacks. */
bool query_suits_inputs(const Profile *profile, const Query *query, Error *error);
