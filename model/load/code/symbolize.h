/* Gives the addresses of a recording their names and lines. */
#pragma once

#include "model/load/perf/loader.h"

/* Runs the queue, and adds the DSOs, locations, frames, functions and sources that stacks use. */
void symbolize(Loader *loader, TaskQueue *queue, Binaries *binaries);

/* Adds the DSOs of the requests to a builder that has none, and then their locations in turn. `memory` may be NULL. */
void add_resolved_code(ProfileBuilder *builder, const ResolveRequest *requests, size_t count, Demangling *memory,
                       const SearchOptions *search, Binaries *binaries);

/* Sets the row of a DSO, or adds the next. */
void describe_dso(ProfileBuilder *builder, uint32_t index, const ResolveRequest *request);
