/* The vdso has no file. When perf's cache does not have it under its build id, it may still be at hand. */
#pragma once

#include "symbols/dso_files.h"

/* Sets binary->file and returns true if it is. */
bool vdso_find_elsewhere(DsoFiles *dso);
