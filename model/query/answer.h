/* The stages that answer a query. */
#pragma once

#include "model/query/result.h"

/* NULL if a filter makes no sense, or if cancelled. The query's strings must outlive the result. */
const Result *result_new(Analysis *analysis, const Query *query, Error *error);
/* For a query that leaves out some of a result's filters. It shares that result's tables if none of them was set. */
const Result *result_widened(const Result *result, const Query *query);
