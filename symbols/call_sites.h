/* The tail calls of a binary's functions, as its debug information lists them. Only the units that are asked about are
 * read, and the inflated sections are left to the DSO for resolving. Any thread may ask. */
#pragma once

#include "symbols/dso_file_set.h"

typedef struct {
    uint64_t address;  /* inside the jump */
    bool is_last_byte; /* otherwise it is the second */
} TailCallSite;

typedef struct {
    Ranges code;
    VEC(TailCallSite) tail_calls;
    bool makes_other_calls;
} FunctionCalls;

typedef struct CallSites CallSites;

/* The others may have to give up their inflated sections for this one. */
CallSites *call_sites_new(DsoFiles *dso, const DsoFileSet *others);
void call_sites_free(CallSites *sites);

/* Of the function that starts at an ELF address. NULL unless the debug information says that it lists them all. */
const FunctionCalls *call_sites_find(CallSites *sites, uint64_t start);

/* Inflates those sections for the first search that no other thread has started on. Returns whether all are ready. */
bool call_sites_help_inflating(CallSites *sites);
