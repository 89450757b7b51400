/* What the address spaces of a machine hold. Private to unwind/. */
#pragma once

#include "unwind/raw_locations.h"
#include "unwind/spaces.h"

typedef struct {
    MappedDso *dso;
    uint64_t start, file_offset;
    bool is_hidden;     /* data took its place, which may yet turn out to be a copy of the code */
    uint32_t jit_layer; /* counted from 1; see jit_layers.c */
} Mapping;

/* A jitdump, as far as it has got. */
typedef struct {
    MappedDso *dso;
    uint32_t placed;
    uint32_t below; /* counted from 1 */
} JitLayer;

typedef struct {
    Spaces spaces;
    VEC(Mapping) mappings;
    VEC(JitLayer) jit_layers;
} Mappings;
