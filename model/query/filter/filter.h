/* A query's filters and patterns, worked out for one profile. */
#pragma once

#include "model/query/analysis.h"
#include "model/query/fields.h"
#include "model/query/filter/time_choice.h"

/* What the query says of one frame. */
enum {
    FRAME_IN_HIDDEN_DSO = 1,
    FRAME_HIDDEN = 2, /* by itself */
    FRAME_PRUNES = 4,
    FRAME_IS_ROOT = 8,
    FRAME_IS_SYMBOL = 16,
    FRAME_NOT_OWN = 32, /* and so hidden */
};

typedef struct {
    const Profile *profile;
    EventChoice events;
    uint32_t event; /* their first; NONE for all */
    bool *thread_passes;
    const bool *idle_stacks; /* NULL if none is left out */
    Ranges cpus, times;
    TimeChoice time;         /* what those times and the spans keep */
    unsigned dropped_states; /* a bit for each State */
    bool *waiter_passes;     /* NULL if all do */
    const uint32_t *waiter_of_wait;
    bool is_of_wakers_time; /* the time that is kept is what wakers spent during other waits */
    Event meanwhile;        /* wall-time under that name, if it is shown */
    WeightColumn weights;

    const FrameOfStack *wait_places; /* for each stack, where it starts; NULL if all start at their leaves */
    bool has_dso_filter, keeps_unmapped, is_negated;
    bool *dso_matches; /* the pattern, before any `!` */
    uint8_t *frame_flags;
    uint32_t *marks; /* for each location, a bit for each of --focus and --drop that one of its frames matches */
    Error note;      /* of an option that is likely a mistake, or empty */
} Filter;

/* False if the query makes no sense, or if cancelled. It is to be freed either way. */
bool filter_init(Filter *filter, Analysis *analysis, const Query *query, Error *error);
void filter_free(Filter *filter);

/* With the weight that the query asks for. */
static inline __attribute__((always_inline)) Sample filter_sample(const Filter *filter, size_t number)
{
    Sample sample = profile_sample(filter->profile, number);
    if (filter->weights.is_one)
        sample.weight = 1;
    else if (filter->weights.of_recorded && number < filter->profile->samples.count)
        sample.weight = filter->weights.of_recorded[number];
    return sample;
}

/* Whether its weight is the time that it lasts. */
static inline bool filter_weighs_time(const Filter *filter, const Sample *sample)
{
    return sample->wait && !filter->weights.is_one;
}

/* The threads whose spans pass, or NULL for all. Of woken-by, the filters on threads are about the wakers. */
const bool *filter_span_threads(const Filter *filter);

/* Of a wait, only the part within the time that is kept counts. */
static inline __attribute__((always_inline)) uint64_t filter_weight(const Filter *filter, const Sample *sample)
{
    uint64_t weight = sample->weight;
    if (cover_is_set(&filter->time.kept))
        cover_weigh(&filter->time.kept, sample, filter_weighs_time(filter, sample), &weight);
    return weight;
}

/* The judges return the stage that leaves the sample out, or STAGE_NONE. */
static inline __attribute__((always_inline)) Stage filter_judge_sample(const Filter *filter, const Sample *sample)
{
    if (!filter->thread_passes[sample->thread] || (filter->idle_stacks && filter->idle_stacks[sample->stack]))
        return STAGE_THREAD;
    if (filter->cpus.count && !ranges_hold(&filter->cpus, sample->cpu))
        return STAGE_CPU;
    if (cover_is_set(&filter->time.kept) && !cover_holds(&filter->time.kept, sample))
        return STAGE_TIME;
    if (filter->dropped_states >> sample_state(sample) & 1)
        return STAGE_STATE;
    return filter->waiter_passes && filter->profile->events.items[sample->event].derivation == DERIVED_WOKEN_BY &&
                   !filter->waiter_passes[filter->waiter_of_wait[sample->wait - filter->profile->waits.items]]
               ? STAGE_WAITER
               : STAGE_NONE;
}

/* Of samples that are in time order, those that may lie within the time that is kept. */
Range filter_narrow(const Filter *filter, Range samples);

/* The filters that see a stack whole. */
Stage filter_judge_stack(const Filter *filter, const Query *query, const StackReader *stack);
/* Those that see the leaf that is left once frames are hidden: `frame` and the rest of its location's, or NONE if the
 * stack has no frame left. */
Stage filter_judge_leaf(const Filter *filter, const Query *query, uint32_t frame);
