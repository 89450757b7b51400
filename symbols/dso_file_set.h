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
void dso_file_set_free(DsoFileSet *set);
