/* Fills the profile's locations, frames, functions and sources from resolved places. */
#pragma once

#include "model/profile/profile.h"
#include "symbols/resolve.h"

/* ResolveRequest i belongs to DSO i. */
void build_frames(const ResolveRequest *requests, size_t count, Profile *profile);
