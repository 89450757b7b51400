/* V8's line entries, which cannot be taken as they stand.
 *
 * - An entry has the line and column in the innermost inlined function, but names neither that nor its script. Its
 *   file is the host's script, or freed memory of that length.
 * - The entries of baseline code have offsets of bytecode, so they say nothing of machine code. They do list all
 *   positions of one function, as nothing is inlined there, and so tell whose the positions of optimized code are.
 * Private to symbols/. */
#pragma once

#include "symbols/jit_dump.h"

typedef struct V8Positions V8Positions;

/* Appends the entries of optimized code, and returns its script or NULL. `known` is made when first needed. */
const char *v8_read_lines(const JitDump *dump, V8Positions **known, const JitFunction *function, JitLines *lines);
void v8_positions_free(V8Positions *positions);
