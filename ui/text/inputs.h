/* Words for the inputs of a profile. */
#pragma once

#include "base/buffer.h"
#include "model/profile/profile.h"

/* Where, when and how they were recorded, as doctor starts. */
void inputs_describe(const Profile *profile, Buffer *text);
/* Only where. A recorded command line may hold a password. */
void inputs_describe_machines(const Profile *profile, Buffer *text);

/* For a header: "perf.data", "perf.data +2", or "all.cgb (3 runs)". */
void add_side_name(const Side *side, Buffer *text);
