/* A weight in its unit, to three digits: 784 ms, 1.58 s, 12.4 MB, or for a count 12.3M. */
#pragma once

#include "base/buffer.h"
#include "model/query/cost.h"

void add_weight(double weight, Unit unit, Buffer *text);
/* As 1.58 s -> 0.55 s: in one unit, if that leaves two digits of the smaller. */
void add_weight_pair(double before, double after, Unit unit, Buffer *text);
/* With a sign, unless it is 0. */
void add_weight_change(double change, Unit unit, Buffer *text);

/* What a weight of a series stands for, which is less than itself if that has decimals. */
double weight_value(const Series *series, double weight);

typedef struct {
    char text[24];
} NumberText;

/* To the last digit. */
NumberText exact_weight(const Series *series, uint64_t weight);
/* The number of samples of a cost in one series. For folded text that is its value, or "?" if those are periods. */
NumberText samples_text(const SeriesList *series, const Cost *cost, uint32_t index);
/* The same, with null for "?". */
NumberText samples_json(const SeriesList *series, const Cost *cost, uint32_t index);
/* As "1 sample" or "12 samples", in the first series. */
void add_sample_count(const SeriesList *series, const Cost *cost, Buffer *text);

/* For waits and for bytes, the weight says more than the number of samples, and some inputs have no such number. */
bool is_told_by_weight(const SeriesList *series);
/* The weight or the number of samples, whichever that is. */
void add_amount(const SeriesList *series, const Cost *cost, Buffer *text);

/* No weight is wider. A change takes one column more. */
static inline int weight_width(Unit unit)
{
    return unit == UNIT_COUNT ? 5 : 7;
}
