/* Reads the jitdumps that a recording announces, and lists their loads as changes in the recording's time. */
#pragma once

#include "model/load/identities.h"
#include "unwind/machine.h"

/* From then on, the first `placed` placements of the DSO's dump have happened. */
typedef struct {
    uint64_t time;
    MappedDso *dso;
    uint32_t placed;
} JitStep;

typedef struct {
    Map by_announcement; /* from the index of a change into `first_steps` */
    VEC(JitStep) first_steps;
    VEC(JitStep) later_steps; /* in time order */
} JitDumps;

JitDumps jit_dumps_read(const Recording *recording, const Identities *identities, Machine *machine, Warnings *warnings);
void jit_dumps_free(JitDumps *dumps);
