/* Reads a name as a JIT recorded it, in a perf map or a jitdump. docs/reference/names.md lists the forms. */
#pragma once

#include "base/intern.h"

typedef enum { RUNTIME_UNKNOWN, RUNTIME_JAVA, RUNTIME_JAVASCRIPT, RUNTIME_PYTHON, RUNTIME_DOTNET } Runtime;

typedef struct {
    Runtime runtime;
    const char *function;  /* its full name, the same for every tier and recompilation */
    const char *file;      /* NULL if the name has none; need not be a path, as node:fs and <frozen os> are not */
    uint32_t line, column; /* where the function starts, or 0 */
    bool is_runtime_code;  /* a stub, a builtin or the interpreter */
} JitName;

/* The strings are interned. An unknown form is the function's name as it stands. */
JitName jit_name_parse(const char *recorded, Interner *strings);
