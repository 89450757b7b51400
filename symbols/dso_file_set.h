/* The files of all DSOs of one recording. They outlive the load, so that machine code can be read later. */
#pragma once

#include "symbols/dso_files.h"

typedef struct DsoFileSet {
    Target target;
    Interner strings;
    VEC(DsoFiles *) members;
} DsoFileSet;

/* The set owns the result. */
DsoFiles *dso_file_set_add(DsoFileSet *set, DsoDescription description);

/* Frees those that nobody holds. */
void dso_file_set_prune(DsoFileSet *set);

/* Whether the inflated sections that they keep are within LIMIT_KEPT_DWARF. The biggest do not count, as they have
 * had to fit anyway. Any thread may ask. */
bool dso_file_set_has_room(const DsoFileSet *set);
/* Drops sections until that is so. */
void dso_file_set_make_room(const DsoFileSet *set);

void dso_file_set_free(DsoFileSet *set);
