/* Finds the symbols, inline chains and lines of many addresses at once, on all workers. Only the compilation units
 * that hold one of the addresses are decoded. */
#pragma once

#include "base/intern.h"
#include "symbols/binary.h"
#include "symbols/place.h"

typedef struct {
    Binary *binary;
    Place *places; /* with their addresses set, sorted and distinct */
    size_t count;
    bool has_dwarf;   /* set by resolve_places */
    const char *flaw; /* set if the debug information is there but not all usable */
} Request;

/* Owns what the places point to. */
typedef VEC(Interner) PlaceStore;

void resolve_places(Request *requests, size_t count, size_t workers, Progress *progress, PlaceStore *store);
void place_store_free(PlaceStore *store);
