/* What is known about one address of a binary. */
#pragma once

#include "base/dso_kind.h"
#include "base/intern.h"
#include "base/md5.h"
#include "symbols/symbol_table.h"

typedef struct {
    const char *path;
    const Md5 *checksum; /* NULL unless the compiler recorded one */
} SourceFile;

/* A function that the address lies in. Strings from one thread are interned, so often, but not always, the same. */
typedef struct {
    const char *name;       /* NULL if only the line is known; may be mangled */
    const char *identity;   /* equal for all copies of one source function */
    const char *static_in;  /* the declaring file, if the name alone is not unique */
    const SourceFile *file; /* where in the function the address, or the call of the next inner one, is */
    uint32_t line;
    uint32_t start_line; /* of the function; 0 if unknown */
} Scope;

typedef struct {
    uint64_t address;
    const char *symbol;        /* NULL if there is none; may be mangled */
    const char *symbol_origin; /* the source file of a static symbol */
    uint64_t start, end;       /* of the symbol, else of the CFI entry, else of the address alone */
    const Scope *scopes;       /* innermost first; all but the last are inlined */
    uint32_t scope_count;
    bool is_cut;       /* the chain was deeper than the limit */
    bool is_tail_call; /* it lies in a jump by which its function was left */
    bool is_assembly;  /* so that each of its symbols may be a function in the debug information */
} ResolvedLocation;

void location_set_symbol(ResolvedLocation *location, DsoKind kind, const Symbol *symbol, Interner *strings);
