/* Makes the profile's stacks of a chunk's stack traces. */
#pragma once

#include "readers/jfr/methods.h"

/* A frame with all that was inlined into it. */
typedef struct {
    uint32_t method, line;
    uint32_t inner;    /* another of these, or NONE */
    uint32_t length;   /* in frames */
    uint32_t location; /* NONE until a stack has it as a whole */
} InlineChain;

/* Start with only the tables of the methods set. It lasts from chunk to chunk. */
typedef struct {
    JfrMethods methods;
    VEC(InlineChain) chains;
    Map chain_ids;
    struct SeenFrame *seen;
    uint32_t chunk_number;
    const JfrType *frame_type; /* the one that the rest is about */
    uint32_t method_field, line_field, type_field;
    uint8_t inlined_type; /* its key, as last seen */
    bool has_usual_frames;
} JfrStacks;

void jfr_stacks_start_chunk(JfrStacks *stacks);
/* NONE if it is null or has no frames. */
uint32_t jfr_stack(JfrStacks *stacks, const JfrChunk *chunk, JfrValue trace);
void jfr_stacks_free(JfrStacks *stacks);
