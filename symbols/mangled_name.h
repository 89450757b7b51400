/* The names that C++, Rust and OCaml compilers give to symbols. */
#pragma once

#include <stdbool.h>

/* A name as its programmer wrote it, in new memory; NULL if the name is not mangled. Its time and memory
 * have no bound, so call it through isolate(). */
char *name_demangle(const char *name);
bool name_is_mangled(const char *name);

/* What to tell the user if this build cannot demangle any name of this one's kind, else NULL. It needs no isolate(). */
const char *name_demangling_warning(const char *name);
