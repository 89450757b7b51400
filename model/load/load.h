/* Loads a recording or an archive. */
#pragma once

#include "model/profile/profile.h"

typedef struct {
    SearchOptions search; /* must outlive the profile */
    size_t workers;
    bool stitch;
    bool may_merge_samples; /* only each stack's cost will be asked for, so samples need not be told apart */
} LoadOptions;

/* NULL if the input cannot be used. Cancelling through the progress gives a partial profile. */
Profile *profile_load(const char *path, const LoadOptions *options, Error *error);
