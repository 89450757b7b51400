/* Makes a profile's locations of those of a pprof message. */
#pragma once

#include "readers/named_tables.h"
#include "readers/pprof/message.h"
#include "readers/reader.h"

typedef struct {
    const PprofMessage *message;
    NamedTables *tables;
    StringVec names;       /* for each function: demangled, or NULL */
    uint32_t *of_row;      /* for each of the message's locations, or NONE until it is used */
    size_t *dropped_lines; /* for each of them, or NULL */
    bool *function_is_inferred, *row_is_inferred;
    bool lacks_rows; /* something that was referred to is not in the file */
} PprofLocations;

/* Resolves the addresses that came without names, so the draft must have been fed nothing yet. The tables are
 * started afterwards. */
PprofLocations pprof_locations_start(const PprofMessage *message, NamedTables *tables, const ReadJob *job);
void pprof_locations_finish(PprofLocations *locations);

/* The chain of a sample's location ids, which it writes to `chain`. */
CallChain pprof_chain(PprofLocations *locations, const WordVec *ids, StackEnd end, uint32_t chain[LIMIT_STACK_DEPTH]);
