/* Stretches of time, each of one thread or of all, that may overlap: how many of them cover each moment. */
#pragma once

#include "model/profile/profile.h"

/* A stretch is brief if it runs for too short a time for samples to tell how long. */
typedef enum { STRETCH_LONG, STRETCH_BRIEF, STRETCH_KINDS } StretchKind;

/* From its time until the next step's. */
typedef struct {
    uint64_t time;
    uint64_t before; /* the time that is covered earlier, times its depth */
    uint32_t depth;
    uint32_t brief_depth; /* of those, the brief ones */
} CoverStep;

/* A zeroed one is not set. */
typedef struct {
    const uint32_t *lane_of_thread; /* NULL if all threads share one */
    uint32_t *lane_starts;          /* in the steps; for each lane, and one more */
    CoverStep *steps;
    Range extent;                 /* nothing outside it is covered */
    double scales[STRETCH_KINDS]; /* of the samples in each kind of stretch, but not of its waits */
    uint64_t unsampled; /* running time that no scale can give to a sample, as none fell into it; 0 if slight */
} TimeCover;

typedef struct {
    uint64_t time;
    uint32_t lane : 31, is_brief : 1;
    uint32_t change; /* of the depth; it wraps around to fall */
} CoverEdge;

/* Zero it, and set the lanes unless all threads share one. */
typedef struct {
    const uint32_t *lane_of_thread;
    uint32_t lane_count;
    VEC(CoverEdge) edges;
} CoverDraft;

void cover_draft_add(CoverDraft *draft, uint32_t thread, Range time, uint32_t depth, bool is_brief);

/* Adds for `thread` what a cover has of `covered` within the time. One that is not set has all of it. */
void cover_draft_add_covered(CoverDraft *draft, uint32_t thread, Range time, const TimeCover *cover, uint32_t covered,
                             bool is_brief);

/* Frees the draft. If `is_union`, no depth is above 1. */
TimeCover cover_finish(CoverDraft *draft, bool is_union);
void cover_free(TimeCover *cover);

static inline bool cover_is_set(const TimeCover *cover)
{
    return cover->lane_starts;
}

/* Sets the scales so that the samples of wall-time's running add up to the time in which the threads did not wait. */
void cover_scale_to_running(TimeCover *cover, const Profile *profile, uint32_t lane_count, uint32_t wall_time);

/* Each moment counts as often as it is covered; once if the cover is not set. */
uint64_t cover_overlap(const TimeCover *cover, uint32_t thread, Range time);

/* From the first covered moment of the time to the last. All of it if none is, or if the cover is not set. */
Range cover_trim(const TimeCover *cover, uint32_t thread, Range time);

/* Whether the moment is covered. `weight` is that of a sample there, and becomes what that then weighs. */
bool cover_weigh_moment(const TimeCover *cover, uint32_t thread, uint64_t time, uint64_t *weight);

/* Whether any of the sample is covered. A sample of woken-by stands for the time of the thread that waited. `weight`
 * becomes what that weighs; `weighs_time` says that a wait's weight is the time that it lasts. It is inlined, so that
 * a loop can keep its sample in registers. */
static inline __attribute__((always_inline)) bool cover_weigh(const TimeCover *cover, const Sample *sample,
                                                              bool weighs_time, uint64_t *weight)
{
    *weight = sample->weight;
    if (!sample->wait)
        return cover_weigh_moment(cover, sample->thread, sample->time, weight);
    const uint64_t overlap = cover_overlap(cover, sample->wait->thread, interval_time(sample->wait));
    *weight = weighs_time || !overlap ? overlap : sample->weight;
    return overlap;
}

static inline __attribute__((always_inline)) bool cover_holds(const TimeCover *cover, const Sample *sample)
{
    uint64_t weight;
    return cover_weigh(cover, sample, false, &weight);
}
