/* The lines and inline frames of the functions in a jitdump. Private to symbols/. */
#pragma once

#include "symbols/jit_code.h"
#include "symbols/resolved_location.h"
#include "symbols/v8_lines.h"

/* The locations are sorted. `positions` starts as NULL, and is kept for the next call. */
void jit_find_scopes(const JitCode *code, V8Positions **positions, ResolvedLocation *locations, size_t count,
                     Interner *strings);

/* The same for PYTHON_DSO. The scopes have no files, as each function's name has that. */
void python_find_scopes(ResolvedLocation *locations, size_t count, Interner *strings);
