/* Finds the functions that a name, as a user gives it, stands for. Private to model/code/. */
#pragma once

#include "base/intern.h"
#include "symbols/function_list.h"

typedef struct {
    const ListedFunction *function;
    const char *name; /* demangled, with all scopes and no parameters */
    bool is_exact;    /* otherwise the user has left out outer scopes */
} NamedFunction;

typedef VEC(NamedFunction) NamedFunctions;

/* With its overloads, instances and the copies that a compiler has made, but without the parts that were split off. */
NamedFunctions functions_named(const FunctionList *list, const char *wanted, Interner *strings);
