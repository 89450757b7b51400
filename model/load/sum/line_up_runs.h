/* Decides how the runs of a profile stand to each other: their names, their sessions and their times. */
#pragma once

#include "model/profile/builder.h"

/* All sessions start together, so that a time filter means the same in each. */
void line_up_runs(Profile *draft);
