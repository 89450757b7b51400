/* The slowest spans of some threads, for a query that drops the filters on threads. */
#pragma once

#include "model/query/result.h"

/* The --slowest that keeps the result's spans, and those of other threads that are as long. 0 if it has none.
 * `times` are those that the other query keeps, or empty. */
double slowest_of_all_threads(const Result *result, const Ranges *times);
