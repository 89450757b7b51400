/* Busy spans: a thread's time between two of its waits for work. docs/reference/spans.md has the rules. */
#pragma once

#include "model/query/spans/spans.h"

/* Without patterns, the waits for work are inferred. False if a pattern is wrong. */
bool spans_find_busy(const SpanSearch *search, const PatternList *idle_in, Spans *spans, Error *error);
