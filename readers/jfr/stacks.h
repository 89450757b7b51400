/* Makes the profile's stacks of a chunk's stack traces. */
#pragma once

#include "readers/jfr/value.h"
#include "readers/named_tables.h"

typedef struct {
    const char *name, *file;
    uint64_t dso; /* as wide as the others, since the bytes are a key */
} JfrMethod;

/* A frame with all that was inlined into it. */
typedef struct {
    uint32_t method, line;
    uint32_t inner;    /* another of these, or NONE */
    uint32_t location; /* NONE until a stack has it as a whole */
} InlineChain;

/* Start with only the tables set. It lasts from chunk to chunk. */
typedef struct {
    NamedTables *tables;
    Interner methods;
    VEC(InlineChain) chains;
    Map chain_ids;
    IndexVec locations;
    Buffer class, text;
} JfrStacks;

/* NONE if it is null or has no frames. */
uint32_t jfr_stack(JfrStacks *stacks, const JfrChunk *chunk, JfrValue trace);
void jfr_stacks_free(JfrStacks *stacks);
