/* How a load takes from the SharedBinaries, and adds to them. */
#pragma once

#include "model/load/code/address_lookup.h"
#include "model/load/code/shared_binaries.h"
#include "model/names/demangle.h"
#include "unwind/machine.h"

const Interner *shared_binary_paths(const SharedBinaries *shared);
Demangling *shared_demangling(SharedBinaries *shared);

/* Before anything is unwound, swaps the machine's files for those that an earlier input has read. */
void use_shared_binaries(const SharedBinaries *shared, Machine *machine);

/* Like lookup_resolve, for only the addresses that no earlier input had. */
void resolve_with_shared(SharedBinaries *shared, AddressLookup *lookup, TaskQueue *queue, Progress *progress);

/* Leaves what was read to later inputs. Returns whether that has taken the machine's set of files over. */
bool offer_shared_binaries(SharedBinaries *shared, const Machine *machine, bool is_partial);
