/* The stages of turning a recording into a profile, in the order that they run. */
#pragma once

#include "model/load.h"

/* Plays the recording's changes to a new machine. */
Machine *replay_changes(const Recording *recording, Profile *profile);

/* Unwinds every sample, and fills samples, threads, stacks and layouts. Stacks hold the ids of sites so far. */
void collect_samples(const Recording *recording, const LoadOptions *options, double deadline, Profile *profile);

/* Turns the sites that stacks use into locations, and fills dsos, frames, functions and sources. */
void symbolize(const LoadOptions *options, Profile *profile);
