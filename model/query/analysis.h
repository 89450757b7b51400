/* One asker's view of a profile: the caches that its queries share, and the token that cancels them. A profile can
 * have any number of these, each used by one thread at a time. */
#pragma once

#include "model/code/sources.h"
#include "model/query/cost.h"
#include "model/query/filter/weighing.h"
#include "model/query/labels.h"
#include "model/query/paths/made_up_frames.h"
#include "model/query/spans/spans.h"
#include "model/query/waits/idle_threads.h"
#include "model/query/waits/waiter_table.h"

/* What stands in for the samples' own weights. Zeroed, nothing does. */
typedef struct {
    const uint64_t *of_recorded;
    bool is_one; /* for every sample */
} WeightColumn;

/* What the samples of each stack cost, in depth-first order. Most queries start from this, and look at no sample. */
typedef struct {
    Cost *rows; /* NULL until some are weighed */
    Cost all[MOST_SERIES];
    SeriesList series;
    WeightColumn column;
} StackCosts;

typedef struct {
    const Profile *profile;
    Cancel *cancel;             /* may be NULL */
    size_t workers, least_part; /* see parts.h */
    Sources sources;
    Labels labels;
    VEC(MadeUpFrames *) made_up_frames;
    VEC(FieldWeights *) weighings;
    bool *usual_own_frames;
    IdleThreads idle;
    FrameOfStack *wait_places;
    OrderedStacks ordered_stacks;
    bool owns_ordered_stacks; /* only a stream's profile comes without them */
    Waiters waiters;
    ThreadLives lives;
    Spans *spans;            /* the latest */
    StackCosts stack_costs;  /* the latest */
    uint8_t *chain_verdicts; /* for each stack; see fp_chains.c */
} Analysis;

/* The options' progress holds the token. They and the profile must outlive the analysis. */
Analysis *analysis_new(const Profile *profile, const SearchOptions *search, size_t workers);
void analysis_free(Analysis *analysis);

const OrderedStacks *analysis_ordered_stacks(Analysis *analysis);

const Waiters *analysis_waiters(Analysis *analysis);
const ThreadLives *analysis_thread_lives(Analysis *analysis);

/* Those that the query names. They last until others are asked for, or while they have another user. NULL with the
 * error, or if cancelled. */
Spans *analysis_spans(Analysis *analysis, const Query *query, Error *error);

/* These return NULL if cancelled. */
const MadeUpFrames *analysis_made_up_frames(Analysis *analysis, const Query *query);
const FieldWeights *analysis_weighing(Analysis *analysis, const Query *query);
/* For each frame, whether it is the user's own when no pattern says. */
const bool *analysis_usual_own_frames(Analysis *analysis);
const IdleThreads *analysis_idle(Analysis *analysis);
const FrameOfStack *analysis_wait_places(Analysis *analysis);
