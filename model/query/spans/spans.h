/* Spans: stretches of time such as requests, queries or pauses. They follow from a profile and a query's --spans. */
#pragma once

#include <inttypes.h>

#include "base/intern.h"
#include "model/profile/id_uses.h"
#include "model/query/labels.h"
#include "model/query/query.h"
#include "model/query/waits/wait_places.h"
#include "model/query/waits/waiter_table.h"

typedef enum { SPANS_BUSY, SPANS_WAITS, SPANS_PAIRS, SPANS_EVENT, SPANS_FILE } SpanKind;

typedef struct {
    uint64_t start, duration;
    uint32_t thread; /* NONE for all */
    uint32_t source; /* by the kind: its wait for work or NONE, its wait, the recorded sample with its fields, or where
                        the log has its label */
} Span;

/* What could not be made a span. */
typedef enum {
    LEFT_OUT_EMPTY_WAKING,
    LEFT_OUT_LOST_STACK,
    LEFT_OUT_LONE_START,
    LEFT_OUT_LONE_END,
    LEFT_OUT_TIMELESS_EVENT,
    LEFT_OUT_TIMELESS_WAIT,
    LEFT_OUT_NO_DURATION,
    LEFT_OUT_OF_RUNTIME,
    LEFT_OUT_KINDS
} LeftOut;

typedef VEC(Span) SpanVec;

typedef struct {
    SpanKind kind;
    SpanVec items;
    Buffer log;                           /* the text of a file, cut into its columns */
    Buffer origin;                        /* what each span is, in words */
    Interner work_waits;                  /* where the waits for work are, in words */
    uint32_t (*left_out)[LEFT_OUT_KINDS]; /* counts, for each thread */

    bool *is_of_runtime; /* for each thread; their spans are no requests, so they pass only if it is asked for */

    char *asked; /* the options that they follow from */
    IndexVec longest_first;
    uint64_t *running; /* for each item; NULL until spans_running() */
    size_t users;
} Spans;

/* What finding them reads. */
typedef struct {
    const Profile *profile;
    const ThreadLives *lives;
    const FrameOfStack *wait_places;
    const Waiters *waiters;
    Labels *labels;
    Cancel *cancel;
    size_t workers;
} SpanSearch;

static inline Range span_time(const Span *span)
{
    return interval_time(&(Interval){.start = span->start, .duration = span->duration});
}

static inline bool spans_have_labels(const Spans *spans)
{
    return spans->kind != SPANS_BUSY && spans->kind != SPANS_WAITS;
}

/* A log may go on for longer than the recording. */
static inline bool span_is_recorded(const Profile *profile, const Span *span)
{
    const Range recorded =
        range_around((Range){profile->start_time, profile->end_time + 1}, profile->derived_time_range);
    return span->start <= recorded.end && span_time(span).end >= recorded.start;
}
