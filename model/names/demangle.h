/* Demangles many names at once. A mangled name refers back to its own parts, so a short one can stand for more text
 * than any machine holds: the work is done in a child process, under a limit. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

/* Set `strings`, which gets the demangled names, and zero the rest. */
typedef struct Demangling {
    Interner *strings;
    struct Demangling *memory; /* if set, another that outlives this one and spares it the names that it has met */
    Map index_of_name;
    StringVec names; /* mangled at first, then as they are to be shown */
    size_t done, failures;
} Demangling;

/* Before the run this lists the name, by its address, and returns it. Afterwards it returns it demangled. */
const char *demangling_exchange(Demangling *job, const char *name);

/* Returns how many names were too much work, and stay mangled. */
size_t demangling_run(Demangling *job);
/* The same, and it warns of what stays mangled. */
void demangling_run_and_warn(Demangling *job, Warnings *warnings);
void demangling_free(Demangling *job);

/* All steps, in place. Any of the names may be NULL. */
void demangle_strings(StringVec *names, Interner *strings, Warnings *warnings);
