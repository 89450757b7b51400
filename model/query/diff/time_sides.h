/* A time range or some spans as the new side of a diff, and the rest as the old one. */
#pragma once

#include "model/query/filter/filter.h"

/* Makes the series of one event into those sides. False if the recording cannot be divided so. */
bool series_divide_by_time(SeriesList *series, const Filter *filter, Error *error);

/* Sets what a sample costs in each series. A wait that crosses an end counts on both sides, for its time in each. */
void cost_divide_by_time(Cost *cost, const SeriesList *series, const Filter *filter, Sample sample);
