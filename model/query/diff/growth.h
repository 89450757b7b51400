/* The gate's test of whether a cost grew beyond noise. It is monotone: a slower new run never makes it pass.
 * docs/reference/diff.md explains it. */
#pragma once

#include "model/query/diff/change.h"

/* Even on a quiet machine, runs vary by this. */
#define LEAST_DRIFT 0.015

/* What the test of one cost needs to know of the others. */
typedef struct {
    const SeriesList *series;
    const Cost *whole;
    double folded_period; /* what one sample of folded text is taken to weigh; 0 for recordings */
    double layers;        /* how many times the distinct old Totals cover the whole; at least 1 */
} Comparison;

/* The tables have a row for each key. The series and the whole must outlive what is returned. */
Comparison comparison_new(const SeriesList *series, const Cost *whole, const Cost *selves, const Cost *totals,
                          size_t rows);

bool growth_is_proven(const Comparison *comparison, const Cost *cost);

/* How many runs a side would prove it, if the growth and the spread of the runs stayed as they are. At most `most`. */
uint32_t runs_to_prove_growth(const Comparison *comparison, const Cost *cost, uint32_t most);
