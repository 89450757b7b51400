/* The spans that pass a query's filters on threads and time, and those among them that it keeps. */
#pragma once

#include "model/query/analysis.h"
#include "model/query/filter/ranges.h"

typedef struct {
    Spans *spans;
    IndexVec passing;                  /* longest first */
    Range kept;                        /* of those: the slowest, the one span, or all */
    uint64_t left_out[LEFT_OUT_KINDS]; /* in the threads that pass */
    size_t *in_work_wait;              /* how many of those that pass end in each wait for work */
} SpanChoice;

/* `thread_passes` is NULL if all do, and `times` may be empty. False with the error, or if cancelled. It is to be freed
 * either way. */
bool span_choice_init(SpanChoice *choice, Analysis *analysis, const Query *query, const bool *thread_passes,
                      const Ranges *times, Error *error);
void span_choice_free(SpanChoice *choice);

static inline const Span *span_at_rank(const SpanChoice *choice, size_t rank)
{
    return &choice->spans->items.items[choice->passing.items[rank]];
}

/* The least duration that so many percent of the passing spans do not exceed. There must be some. */
uint64_t span_percentile(const SpanChoice *choice, double percent);

/* Appends what each of the passing spans is. The text is untrusted. */
void span_choice_describe(const SpanChoice *choice, Buffer *text);

/* The time that the recording gave its start. */
uint64_t span_recorded_start(const Profile *profile, const Span *span);

/* Appends the value of --span that picks it. */
void span_spell(const Profile *profile, const Spans *spans, uint32_t span, Buffer *text);

/* The spans that last from `least` until the next bin's. */
typedef struct {
    uint64_t least;
    size_t count;
} SpanBin;

typedef VEC(SpanBin) SpanBins;

/* In round steps, as fine as fit in about `most` bins. */
SpanBins span_histogram(const SpanChoice *choice, size_t most);
