/* Names for generated code, from the perf-PID.map that its runtime wrote. Private to symbols/. */
#pragma once

#include "symbols/dso_description.h"
#include "symbols/elf_file.h"
#include "symbols/search.h"
#include "symbols/symbol_table.h"

/* Whether a file that anyone could have put there may name code. */
bool jit_file_is_trusted(const DsoDescription *dso, const struct stat *status);

/* Adds them to the table. The report may already tell of the search for a jitdump. */
void jit_map_load(const DsoDescription *dso, bool has_dump, SearchReport *report, SymbolTable *table);
