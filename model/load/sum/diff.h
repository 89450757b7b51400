/* Joins an old run to a new one, so that one query, and every view, compares the two. */
#pragma once

#include "base/search_options.h"
#include "model/profile/profile.h"

/* Takes both profiles over; each may have several runs. `event` names the event to compare, or is NULL for the first of
 * each. NULL if the two sides measured different things. */
const Profile *profile_compare(const Profile *old, const Profile *new, const char *event, const SearchOptions *search,
                               Error *error);
