/* Address spaces as values. Mapping or unmapping gives a new space and leaves the old one as it was, sharing nearly
 * all of its memory, so every moment of every process stays at hand and a fork costs nothing. */
#pragma once

#include "base/vec.h"

typedef uint32_t Space;

#define EMPTY_SPACE NONE

typedef struct {
    uint64_t start, end;
    uint32_t mapping;
    uint32_t priority;
    Space lower, higher;
} SpaceNode;

/* Holds all spaces. A zeroed one is ready. */
typedef VEC(SpaceNode) Spaces;

/* Replaces whatever lay in the range. A mapping of NONE leaves a hole. */
Space space_assign(Spaces *spaces, Space space, uint64_t start, uint64_t end, uint32_t mapping);

typedef struct {
    uint64_t first, last;
    uint32_t mapping; /* NONE in a hole */
} SpacePart;

/* The mapping or the hole that holds the address. */
SpacePart space_find(const Spaces *spaces, Space space, uint64_t address);
