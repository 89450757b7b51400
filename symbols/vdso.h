/* The vdso has no file. When perf's cache does not have it under its build id, it may still be at hand. Private to
 * symbols/. */
#pragma once

#include "symbols/dso_description.h"
#include "symbols/search.h"

/* NULL if it is not. */
ElfFile *vdso_find_elsewhere(const DsoDescription *dso, SearchReport *report);
