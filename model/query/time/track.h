/* One thread's samples and waits in time order, each with the time that it stands for. For woken-by, the thread is the
 * one that waited. */
#pragma once

#include "model/query/time/heaviest_stack.h"
#include "model/query/time/slices.h"

/* A thread under all its names. */
typedef struct {
    uint64_t id;     /* never 0; the same in another profile of a stream */
    uint32_t thread; /* its last name */
    uint32_t sample_count;
    uint64_t running, weight;
} TrackThread;

/* A sample lasts for its period or until the next. That of an event without a rhythm, such as a tracepoint, is a
 * moment. */
typedef struct {
    uint64_t start, end;
    uint64_t weight_before;
    uint32_t path;
    State state;
} TrackSample;

typedef struct {
    VEC(TrackThread) threads; /* that have samples with times, the busiest first */

    uint32_t rank; /* of the one that is followed */
    VEC(TrackSample) samples;
    uint64_t weight;
} Track;

/* These return false if cancelled. */
bool track_find_threads(Track *track, const Result *result);
bool track_follow(Track *track, const Result *result, uint32_t rank);
void track_free(Track *track);

/* Whether one of the profile's threads is a name of the one at that rank. */
bool track_has_thread(const Track *track, const Result *result, uint32_t rank, uint32_t thread);

/* From the first sample to the end of the last. */
static inline Range track_time(const Track *track)
{
    return (Range){track->samples.items->start, vec_last(&track->samples).end};
}

static inline uint64_t track_sample_weight(const Track *track, size_t index)
{
    return (index + 1 < track->samples.count ? track->samples.items[index + 1].weight_before : track->weight) -
           track->samples.items[index].weight_before;
}

/* The samples of which some part lies in the time. */
Range track_samples_in(const Track *track, Range time);

/* Replaces `paths` with what the thread did in the time. It looks at a fixed number of points, spread evenly over the
 * weight, so it takes no longer for many samples than for few. */
void track_probe(const Track *track, Range time, PathWeights *paths);
