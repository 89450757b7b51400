/* Reads the jitdumps that a recording announces, and lists their loads as changes in the recording's time. */
#pragma once

#include "model/load/code/identities.h"
#include "symbols/jit_dump_search.h"
#include "unwind/machine.h"

/* From then on, the first `placed` placements of the DSO's dump have happened. */
typedef struct {
    uint64_t time;
    MappedDso *dso;
    uint32_t placed;
} JitStep;

/* A dump that was looked for. */
typedef struct {
    JitAnnouncement announcement;
    uint64_t time; /* of that */
    MappedDso *dso;
    uint32_t placed; /* by then */
} JitSource;

typedef struct {
    VEC(JitSource) sources;
    Map by_announcement; /* from the index of a change into `first_steps` */
    VEC(JitStep) first_steps;
    VEC(JitStep) later_steps; /* in time order */
} JitDumps;

JitDumps jit_dumps_read(const Recording *recording, const Identities *identities, Machine *machine, Warnings *warnings);
void jit_dumps_free(JitDumps *dumps);

/* Gives the source's DSO its code, if the dump can be read and has at most `room` loads. */
bool jit_source_read(const JitSource *source, const Recording *recording, size_t room, Warnings *warnings);
