/* Frames that no sample has but a query adds: the roots of --split-by, and the stand-ins for stacks of which nothing
 * is left. They follow the real frames in a longer view of the profile, so that all else treats them alike. */
#pragma once

#include "base/cancel.h"
#include "model/profile/profile.h"
#include "model/query/query.h"

typedef struct {
    Profile profile; /* shares all but its DSOs, functions, locations and frames with the real one */
    SplitBy split;
    char *field;                  /* with SPLIT_FIELD, its name */
    uint32_t not_my_code, hidden; /* locations, like the roots */
    IndexVec roots;               /* for each thread, CPU, state, or number of raw data */
    Interner strings;
} MadeUpFrames;

/* NULL if cancelled. */
MadeUpFrames *made_up_frames_new(const Profile *profile, SplitBy split, const char *field, Cancel *cancel);
void made_up_frames_free(MadeUpFrames *frames);

static inline uint32_t made_up_root(const MadeUpFrames *frames, const Sample *sample)
{
    if (frames->split == SPLIT_STATE)
        return frames->roots.items[sample_state(sample)];
    if (frames->split == SPLIT_FIELD)
        return frames->roots.items[sample->raw_data];
    return frames->roots.items[frames->split == SPLIT_CPU ? sample->cpu : sample->thread];
}
