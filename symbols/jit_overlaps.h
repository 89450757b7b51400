/* Entries of a JIT map that overlap, because the runtime used its memory again. The later line wins. Private to
 * symbols/. */
#pragma once

#include "symbols/symbol_table.h"

/* Addresses that the same lines of the map cover, and the last of those lines. */
typedef struct {
    uint64_t start, end;
    bool is_contested; /* an earlier one has another name */
    Symbol symbol;
} JitMapRange;

typedef VEC(JitMapRange) JitMapRanges;

/* None unless some symbols overlap. Their names must lie in the table's text. */
JitMapRanges jit_overlaps_resolve(SymbolTable *table);
const JitMapRange *jit_overlaps_find(const JitMapRanges *ranges, uint64_t address);
