/* Names for generated code, from the perf-PID.map that its runtime wrote. */
#pragma once

#include "symbols/dso_files.h"

/* Whether a file that anyone could have put there may name code. */
bool jit_file_is_trusted(const DsoFiles *dso, const struct stat *status);

/* Adds them to the DSO's symbols, or sets its problem. Its lock must be held. */
void jit_map_load(DsoFiles *dso);
