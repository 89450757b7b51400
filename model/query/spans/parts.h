/* How the time of one span was spent. */
#pragma once

#include "model/query/analysis.h"

/* What took longer than the state that `where` is about, if anything did. */
typedef enum { REST_SMALL, REST_PREEMPTED, REST_UNSEEN } SpanRest;

typedef struct {
    uint64_t in[STATES];
    bool is_known[STATES]; /* whether the recording tells those */
    SpanRest most_in;
    State state;    /* running or blocked, whichever took more; where a thread is preempted is chance */
    IndexVec where; /* the innermost function that took more than half of that, then some callers; empty if unknown */
} SpanParts;

/* For each span, how long its thread did not wait. They must have threads. */
const uint64_t *spans_running(Analysis *analysis, Spans *spans);

/* Of a span that covers all threads, only the running of those that pass counts, all for NULL. Free `where`. */
SpanParts span_parts(Analysis *analysis, const Spans *spans, const Span *span, const bool *thread_passes);
