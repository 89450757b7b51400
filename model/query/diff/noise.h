/* Tells a diff's changes from noise. docs/reference/diff.md explains the tests. */
#pragma once

#include "model/query/diff/growth.h"

/* A row is compared by its weight, and by its ratio to all else, which a slow machine leaves alone. */
typedef enum { BY_WEIGHT, BY_RATIO, MEASURES } Measure;

/* What the rows of one result say of the noise in each. */
typedef struct {
    Comparison comparison;
    double usual_variance[MEASURES]; /* of a logarithm between runs, beyond what sampling explains */
    double usual_change;             /* of a row's logarithm between the sides */
    size_t big_rows;                 /* the rows that these were learned from */
    size_t real_changes;             /* the rows whose Self changed beyond noise */

    /* Where spans are compared; see spans/main_cause.h. */
    uint32_t main_cause;  /* a key, or NONE */
    bool cause_is_spread; /* over its callees, so that only its Total shows it */
} Noise;

/* The tables have a row for each key. The series and the whole must outlive what is returned. */
Noise noise_measure(const SeriesList *series, const Cost *whole, const Cost *selves, const Cost *totals, size_t rows);

/* For any part of the whole, and for the whole itself. What fails the gate is never noise. */
bool change_is_noise(const Noise *noise, const Cost *cost);
