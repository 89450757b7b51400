/* Demangles the names in a draft. */
#pragma once

#include "model/names/demangle.h"
#include "model/profile/builder.h"

/* It warns of what stays mangled. `memory` may be NULL. */
void demangle_names_from(Profile *draft, uint32_t first_location, Demangling *memory);
