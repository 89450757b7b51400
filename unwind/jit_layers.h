/* The code of jitdumps lies over a process's mappings, and outlasts them: a runtime maps its memory again with each
 * change of protection. */
#pragma once

#include "unwind/machine.h"

/* The same space after the first `placed` placements of the DSO's dump. */
Space jit_layers_set(Machine *machine, Space space, MappedDso *dso, uint32_t placed);

/* Corrects what the mappings alone give for an address. */
void jit_layers_apply(const Machine *machine, Space space, uint64_t address, MappedRange *range);
