/* How a load takes from the SharedBinaries, and adds to them. */
#pragma once

#include "base/task_queue.h"
#include "model/load/code/shared_binaries.h"
#include "model/names/demangle.h"
#include "symbols/resolve.h"
#include "unwind/machine.h"

const Interner *shared_binary_paths(const SharedBinaries *shared);
Demangling *shared_demangling(SharedBinaries *shared);

/* Before anything is unwound, swaps the machine's files for those that an earlier input has read. */
void use_shared_binaries(const SharedBinaries *shared, Machine *machine);

/* Like resolve_locations, for only the addresses that no earlier input had. */
void resolve_with_shared(SharedBinaries *shared, ResolveRequest *requests, size_t count, TaskQueue *queue,
                         Progress *progress, ResolvedStrings *store);

/* Leaves what was read to later inputs. Returns whether that has taken the machine's set of files over. */
bool offer_shared_binaries(SharedBinaries *shared, const Machine *machine, bool is_partial);
