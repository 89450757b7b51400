/* The threads and processes that a server starts for each request or connection. */
#pragma once

#include "model/query/spans/spans.h"

typedef struct {
    Range time;      /* from its fork to its exit; zeroed if it is no such thread */
    uint32_t thread; /* under its last name */
} ShortLife;

/* For each of the search's lives, in new memory. */
ShortLife *short_lives_find(const SpanSearch *search);
