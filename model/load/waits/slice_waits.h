/* Joins the waits that `perf record --switch-output` cut at the ends of its slices. */
#pragma once

#include "model/profile/builder.h"

/* The runs must have their sessions. A wait stays in the run in which it began. */
void join_waits_of_slices(Profile *draft);
