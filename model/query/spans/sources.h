/* Makes the spans that --spans names. */
#pragma once

#include "model/query/spans/spans.h"

/* They have one user. NULL with the error, or if cancelled. */
Spans *spans_find(const SpanSearch *search, const Query *query, Error *error);
void spans_release(Spans *spans);

/* JFR and perf's --off-cpu list only long waits. */
bool profile_has_every_wait(const Profile *profile);

/* Whether spans_find would make the same for that query. */
bool spans_answer(const Spans *spans, const Query *query);

/* Appends a span's label, if it has one. The text is untrusted. */
void span_add_label(const Profile *profile, const Spans *spans, uint32_t span, Buffer *text);
