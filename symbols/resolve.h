/* Finds the symbols, inline chains and lines of many addresses at once, on all workers. Only the compilation units
 * that hold one of the addresses are decoded. */
#pragma once

#include "base/intern.h"
#include "base/task_queue.h"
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

/* Runs the queue, along with any tasks that the caller has put in it. */
void resolve_places(Request *requests, size_t count, TaskQueue *queue, Progress *progress, PlaceStore *store);
void place_store_free(PlaceStore *store);
