/* Spans from recorded events: from one to another on a thread, or one that has a duration. */
#pragma once

#include "model/query/spans/spans.h"

/* Whether it has the probes of `record --spans`. */
bool profile_has_span_probes(const Profile *profile);

/* `pair` is START..END, or NULL for those probes. */
bool spans_find_pairs(const SpanSearch *search, const char *pair, Spans *spans, Error *error);
bool spans_find_events(const SpanSearch *search, const char *name, Spans *spans, Error *error);

/* Appends some values of --spans that suit the profile's events, if any do. */
void spans_suggest_events(const Profile *profile, Buffer *text);

/* Appends the fields of the recorded sample that starts a span. The text is untrusted. */
void span_add_fields(const Profile *profile, uint32_t row, Buffer *text);
