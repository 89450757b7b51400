/* Which of each thread's time a query keeps, by --time or by spans, and with --vs-rest what that is compared with. */
#pragma once

#include "model/query/analysis.h"
#include "model/query/filter/ranges.h"
#include "model/query/filter/time_cover.h"

typedef struct {
    TimeCover kept; /* not set if all is */
    Span only_span; /* of --span; zeroed without it */

    /* Only if spans are compared. A range is compared with all that it does not cover. */
    TimeCover rest;
    TimeCover batches[MOST_BATCHES]; /* the kept spans are dealt out to these */
    uint32_t batch_count;
    size_t span_counts[SIDES];
    double logged_time[SIDES]; /* the sum of their durations, if they cover all threads; else 0 */
} TimeChoice;

/* `span_threads` says whose spans pass, or is NULL for all; `times` are those of --time. False with the error, or if
 * cancelled. It is to be freed either way. */
bool time_choice_init(TimeChoice *choice, Analysis *analysis, const Query *query, uint32_t event,
                      const bool *span_threads, const Ranges *times, Error *error);
void time_choice_free(TimeChoice *choice);
