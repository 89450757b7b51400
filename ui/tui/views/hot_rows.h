/* Steps through the rows of a listing from the hottest down. */
#pragma once

#include "ui/tui/view.h"

typedef uint64_t RowHeat(const View *view, size_t row);

/* False if the action is neither ACTION_NEXT_HOT nor ACTION_PREVIOUS_HOT. Wraps around at both ends. */
bool hot_rows_act(View *view, Action action, RowHeat *heat);
