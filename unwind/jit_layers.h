/* The code of jitdumps lies over a process's mappings, and outlasts them: a runtime maps its memory again with each
 * change of protection. Private to unwind/. */
#pragma once

#include "unwind/mappings.h"

/* The same space after the first `placed` placements of the DSO's dump. */
Space jit_layers_set(Mappings *mapped, Space space, MappedDso *dso, uint32_t placed);

/* Corrects what the mappings alone give for an address. `unknown` is the DSO of what lies in none. */
void jit_layers_apply(const Mappings *mapped, MappedDso *unknown, Space space, uint64_t address, MappedRange *range);
