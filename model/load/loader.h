/* The stages of turning a recording into a profile, in the order that they run. */
#pragma once

#include "base/task_queue.h"
#include "model/load/load.h"

typedef struct Collector Collector;

/* Unwinds every sample. */
Collector *collect_samples(const Recording *recording, const LoadOptions *options, double deadline, Profile *profile);

/* Marks the locations that stacks use. By the time the queue has run, the collector is freed and the profile has its
 * samples, threads, layouts and stacks, which hold the ids of locations so far. */
void join_samples_soon(Collector *collector, TaskQueue *queue, bool *location_is_used);

/* Runs the queue, turns the locations that stacks use into locations, and fills dsos, frames, functions and sources. */
void symbolize(const bool *location_is_used, TaskQueue *queue, Profile *profile);
