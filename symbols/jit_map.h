/* Names for generated code, from the perf-PID.map that its runtime wrote. */
#pragma once

#include "symbols/dso_description.h"
#include "symbols/jit_timeline.h"
#include "symbols/search.h"

/* Whether a file that anyone could have put there may name code. */
bool jit_file_is_trusted(const DsoDescription *dso, const struct stat *status);

/* A runtime uses its memory again, so lines may overlap. A zeroed map is empty. */
typedef struct {
    Interner names;
    JitPlacements lines;
    JitTimeline timeline;
} JitMap;

/* The report may already tell of the search for a jitdump. */
void jit_map_load(const DsoDescription *dso, bool has_dump, SearchReport *report, JitMap *map);

/* Lines that make no sense are skipped. */
void jit_map_parse(JitMap *map, Buffer *text);
void jit_map_free(JitMap *map);

/* The last line that covers the address, or NULL. It is contested if an earlier one has another name. */
const Symbol *jit_map_find(const JitMap *map, uint64_t address, bool *is_contested);
