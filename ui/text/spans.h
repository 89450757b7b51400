/* `cgbrowse spans`, and the words that it shares with their view. */
#pragma once

#include "model/query/spans/choice.h"
#include "model/query/spans/parts.h"
#include "ui/options.h"
#include "ui/output.h"

/* "1204 spans  p50 310 us  p90 ...". */
void add_span_summary(const SpanChoice *choice, Buffer *text);

/* What each is and what is left out, as sentences with that between them. Safe for a terminal. */
void add_span_origin(const SpanChoice *choice, const char *between, Buffer *text);

/* The lower end of a histogram's bin, as "20us". */
void add_bin_name(const SpanBin *bin, Buffer *text);

/* A span's duration and its parts, under these headings. */
extern const char span_time_headings[];
void add_span_times(const Span *span, const SpanParts *parts, Buffer *text);

/* Such as "[preempted] ", or empty. */
extern const char *const span_rest_marks[];

/* Where most of it went. It is not yet made safe for a terminal. */
void add_span_where(Analysis *analysis, const SpanParts *parts, Buffer *text);

/* Returns the exit status. */
int spans_print(Analysis *analysis, const Options *options, Output *output, Error *error);
