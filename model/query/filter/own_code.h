/* Tells the user's own code from that of the system, the toolchain and packages. */
#pragma once

#include "base/cancel.h"
#include "model/profile/profile.h"
#include "model/query/query.h"

/* A flag for each frame, in new memory. A pattern is matched with source and DSO paths and JIT packages, and the last
 * that matches decides. Code that none matches is not own if there is a pattern without `!`, and is judged as usual
 * otherwise. NULL with the error if a pattern makes no sense, or if cancelled. */
bool *own_frames_find(const Profile *profile, const PatternList *patterns, Cancel *cancel, Error *error);
bool own_code_check(const PatternList *patterns, Error *error);
