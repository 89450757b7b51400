/* Gives the addresses of a recording their names and lines. */
#pragma once

#include "model/load/loader.h"

/* Runs the queue, and adds the DSOs, locations, frames, functions and sources that stacks use. */
void symbolize(Loader *loader, TaskQueue *queue, Binaries *binaries);

/* Sets the row of a DSO, or adds the next. */
void describe_dso(ProfileBuilder *builder, uint32_t index, const ResolveRequest *request);
