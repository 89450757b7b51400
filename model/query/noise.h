/* Tells a diff's changes from noise. docs/diff.md explains the tests. */
#pragma once

#include "model/query/change.h"

/* A row is followed from run to run by its weight, and by its ratio to all else, which a slow machine leaves alone. */
typedef enum { BY_WEIGHT, BY_RATIO, MEASURES } Measure;

/* What the rows of one result say of the noise in each. */
typedef struct {
    const SeriesList *series;
    const Cost *whole;
    double folded_period;            /* what one sample of folded text is taken to weigh; 0 for recordings */
    double layers;                   /* how many times over the distinct Totals cover the whole; at least 1 */
    double usual_variance[MEASURES]; /* of a logarithm between runs, beyond what sampling explains */
    double usual_change;             /* of a row's logarithm between the sides */
    size_t witnesses;                /* the rows that these were learned from */
    size_t real_changes;             /* the rows whose Self changed beyond noise */
} Noise;

/* The tables have a row for each key. The series and the whole must outlive what is returned. */
Noise noise_measure(const SeriesList *series, const Cost *whole, const Cost *selves, const Cost *totals, size_t rows);

/* For any part of the whole, and for the whole itself. */
bool change_is_noise(const Noise *noise, const Cost *cost);
