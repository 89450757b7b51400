/* Spans: stretches of time such as requests, queries or pauses. They follow from a profile and a query's --spans. */
#pragma once

#include <inttypes.h>

#include "model/profile/id_uses.h"
#include "model/query/labels.h"
#include "model/query/query.h"
#include "model/query/waits/wait_places.h"

typedef enum { SPANS_BUSY, SPANS_WAITS, SPANS_PAIRS, SPANS_EVENT, SPANS_FILE } SpanKind;

typedef struct {
    uint64_t start, duration;
    uint32_t thread; /* NONE for all */
    uint32_t source; /* by the kind: its wait, the recorded sample with its fields, or where the log has its label */
} Span;

typedef VEC(Span) SpanVec;

typedef struct {
    SpanKind kind;
    SpanVec items;
    Buffer log;      /* the text of a file, cut into its columns */
    Buffer origin;   /* what each span is, in words */
    Buffer left_out; /* what could not be made a span, in words; may be empty */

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
    Labels *labels;
    Cancel *cancel;
    size_t workers;
} SpanSearch;

/* Appends "3 starts without an end" or the like to `left_out`, unless the count is 0. */
static inline void spans_leave_out(Spans *spans, uint64_t count, const char *noun, const char *why)
{
    if (count)
        buffer_printf(&spans->left_out, "%s%" PRIu64 " %s%s %s", spans->left_out.count ? ", " : "", count, noun,
                      count == 1 ? "" : "s", why);
}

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
