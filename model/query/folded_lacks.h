/* What cannot be asked of folded text. */
#pragma once

#include "model/profile/profile.h"
#include "model/query/query.h"

/* False, and says so, if any input is folded text, which has no `what`. */
bool require_recorded(const Profile *profile, const char *what, Error *error);

/* Folded text has nothing to weigh by but its values, so they also serve for --weight samples. */
static inline bool values_are_the_weights(const Profile *profile, const Query *query)
{
    return query->weight == WEIGHT_SAMPLES && profile_folded_run(profile);
}

/* False if the query needs something that folded text lacks. */
bool query_suits_inputs(const Profile *profile, const Query *query, Error *error);
