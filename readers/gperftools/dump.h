/* Parses a dump: stacks of addresses with their values, and then the mappings of the process. */
#pragma once

#include "readers/reader.h"

enum { CPU_TIME, CPU_SAMPLES, CPU_VALUES };
enum { INUSE_SPACE, INUSE_OBJECTS, ALLOC_SPACE, ALLOC_OBJECTS, HEAP_VALUES };

typedef struct {
    size_t first, depth; /* among the addresses, leaf first */
    uint64_t values[HEAP_VALUES];
} DumpRow;

typedef struct {
    bool is_heap;
    uint64_t period; /* in nanoseconds, or the bytes between sampled allocations; 0 if all are recorded */
    VEC(DumpRow) rows;
    WordVec addresses; /* a caller's lies inside its call */
    uint64_t totals[HEAP_VALUES];
    UnnamedCode code; /* with its mappings, in order */
    Arena memory;
    bool is_cut;
} GperftoolsDump;

bool dump_starts(FileStart start);
/* The dump must be freed whatever the result. */
bool dump_read(GperftoolsDump *dump, const ReadJob *job, Error *error);
void dump_free(GperftoolsDump *dump);
