/* What the views of time draw alike: times, the scale over their columns, and strips of activity. */
#pragma once

#include "ui/tui/views/time_axis.h"

/* In seconds from the start, as --time takes them, with the digits that tell apart times so far from each other. */
void add_seconds(const Result *result, uint64_t time, uint64_t precision, Buffer *text);

/* In the unit of the first series. */
void add_weight_of(const Result *result, double weight, Buffer *text);

/* The times at both ends and round ones between them. The chosen range shows as = and the cursor as v. */
void draw_time_scale(const TimeAxis *axis, int column_width, Pen *pen);

/* A column for each of the axis's slices: the greatest state if there are states, else the weight as a share of
 * `peak`, or of the greatest if that is more. */
void draw_activity(const TimeAxis *axis, bool has_states, const StateWeights *slices, uint64_t peak, Pen *pen);

/* In place of a view, when no sample that passes has a time. */
void draw_lack_of_times(const View *view, Canvas *canvas, Area area);
