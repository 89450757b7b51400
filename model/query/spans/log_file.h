/* Spans from a load generator's log: a line START END [LABEL] for each, in seconds of the recording's clock. */
#pragma once

#include "model/query/spans/spans.h"

bool spans_read_log(const SpanSearch *search, const char *path, Spans *spans, Error *error);
