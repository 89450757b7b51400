/* The lines and inline frames of the functions in a jitdump. */
#pragma once

#include "symbols/jit_code.h"
#include "symbols/resolved_location.h"

/* It holds from its address up to the next entry's. */
typedef struct {
    uint64_t offset; /* in the function */
    uint32_t line, column;
    const char *file;    /* NULL if the entry cannot be used */
    const char *inlined; /* the function that the line is in, unless that is the host */
} JitLine;

typedef VEC(JitLine) JitLines;

/* The locations are sorted. Does nothing for a DSO without a dump. */
void jit_find_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings);
