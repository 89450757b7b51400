/* A profile may name functions, such as an allocator's, that are to be left out along with all that they call. */
#pragma once

#include "base/error.h"
#include "readers/pprof/message.h"

/* For each of the message's locations, in new memory: how many of its innermost lines go, which is more than it has if
 * it goes by its symbol. NULL if the profile asks for nothing. `names` has one for each function, and `symbols` for
 * each location: NULL unless we resolved it. */
size_t *pprof_dropped_lines(const PprofMessage *message, const StringVec *names, const char *const *symbols,
                            Warnings *warnings);

/* How many locations go from the leaf of a stack. Nothing goes before the first that is wanted, from the root. */
size_t pprof_dropped_depth(const PprofMessage *message, const size_t *dropped_lines, const WordVec *ids);
