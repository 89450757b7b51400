/* The stages of turning a recording into a profile, in the order that they run. */
#pragma once

#include "base/task_queue.h"
#include "model/load/load.h"
#include "model/profile/builder.h"
#include "perfdata/recording.h"
#include "unwind/unwinder.h"

typedef struct {
    Recording *recording;
    const LoadOptions *options;
    ProfileBuilder *builder;
    Machine *machine;
    SampleTables tables; /* until they are symbolized, the stacks hold the ids of raw locations */
    Threads threads;
} Loader;

typedef struct Collector Collector;

/* Unwinds every sample. */
Collector *collect_samples(Loader *loader, double deadline);

/* Marks the raw locations that stacks use. By the time the queue has run, the collector is freed and the loader has its
 * tables and threads. */
void join_samples_soon(Collector *collector, TaskQueue *queue, bool *location_is_used);

/* Runs the queue, and adds the DSOs, locations, frames, functions and sources that stacks use. */
void symbolize(Loader *loader, const bool *location_is_used, TaskQueue *queue, Binaries *binaries);

/* Adds the threads, each with its start and its parent. */
void add_threads(const Loader *loader);
