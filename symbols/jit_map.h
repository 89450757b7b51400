/* Names for generated code, from the perf-PID.map that its runtime wrote. */
#pragma once

#include "symbols/dso_files.h"

/* Adds them to the DSO's symbols, or sets its problem. Its lock must be held. */
void jit_map_load(DsoFiles *dso);
