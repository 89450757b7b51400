/* The columns of a diff, and which way a row went. */
#pragma once

#include "ui/text/cells.h"

/* Each appends to the columns of that name in columns.h. */
void diff_columns_of_tree(Columns *columns, bool is_narrow);
void diff_columns_of_lines(Columns *columns, CostPart main);
void diff_columns_of_listing(Columns *columns);

typedef enum { TREND_NONE, TREND_NOISE, TREND_WORSE, TREND_BETTER } Trend;
/* TREND_NONE outside a diff. */
Trend cost_trend(const Result *result, const Cost *cost);
