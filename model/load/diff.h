/* Joins an old run to a new one, so that one query, and every view, compares the two. */
#pragma once

#include "model/profile/profile.h"

/* Copies what it needs from `old`, whose samples become the baseline of `profile`. `event` names the event to compare,
 * or is NULL for the first of each. False if the two runs measured different things. */
bool profile_add_baseline(Profile *profile, const Profile *old, const char *event, Error *error);

/* "libfoo.so" for libfoo-2.1.so.3, in new memory. */
char *dso_name_without_version(const char *name);
