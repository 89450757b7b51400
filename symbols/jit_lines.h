/* The lines and inline frames of the functions in a jitdump. Private to symbols/. */
#pragma once

#include "symbols/jit_code.h"
#include "symbols/resolved_location.h"
#include "symbols/v8_lines.h"

/* The locations are sorted. `positions` starts as NULL, and is kept for the next call. */
void jit_find_scopes(const JitCode *code, V8Positions **positions, ResolvedLocation *locations, size_t count,
                     Interner *strings);
