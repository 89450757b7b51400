/* Gives the addresses of a recording their names and lines. */
#pragma once

#include "model/load/code/address_lookup.h"
#include "model/load/perf/loader.h"

/* Runs the queue, and adds the DSOs, locations, frames, functions and sources that stacks use. */
void symbolize(Loader *loader, TaskQueue *queue, Binaries *binaries);

/* Adds its DSOs to a draft that has none, and then their locations in turn, and frees it. `memory` may be NULL. */
void add_resolved_code(Profile *draft, AddressLookup *lookup, Demangling *memory, const SearchOptions *search,
                       Binaries *binaries);

/* Sets the row of a DSO, or adds the next. */
void describe_dso(Profile *draft, uint32_t index, const ResolveRequest *request);
