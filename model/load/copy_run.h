/* Adds the run of one profile to another. */
#pragma once

#include "model/profile/builder.h"

/* Where the added run's rows start. */
typedef struct {
    uint32_t run, dsos, functions, locations, frames, stacks, threads;
} RunOffsets;

/* Only the samples of the other's event `from` are copied, and become samples of `to`. */
RunOffsets copy_run(ProfileBuilder *builder, const Profile *other, bool is_baseline, uint32_t from, uint32_t to);
