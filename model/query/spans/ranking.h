/* Puts spans in the order of their lengths. */
#pragma once

#include "model/query/spans/spans.h"

/* Their numbers, the longest first. Of equally long ones, the one that was found first comes first. */
IndexVec spans_rank(const SpanVec *spans, size_t workers);
