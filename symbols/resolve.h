/* Finds the symbols, inline chains and lines of many addresses at once, on all workers. Only the compilation units
 * that hold one of the addresses are decoded. */
#pragma once

#include "base/intern.h"
#include "base/task_queue.h"
#include "symbols/dso_files.h"
#include "symbols/resolved_location.h"

typedef struct {
    DsoFiles *dso;
    ResolvedLocation *locations; /* with their addresses set, sorted and distinct */
    size_t count;
    bool has_dwarf;             /* set by resolve_locations */
    const char *fix;            /* what to do about the flaw */
    const char *flaw;           /* set if the debug information is there but not all usable */
    size_t *room_to_keep_dwarf; /* if set and not 0, the DSO keeps its debug sections, and their size is taken off */
} ResolveRequest;

/* Owns what the locations point to. */
typedef VEC(Interner) ResolvedStrings;

/* Runs the queue, along with any tasks that the caller has put in it. */
void resolve_locations(ResolveRequest *requests, size_t count, TaskQueue *queue, Progress *progress,
                       ResolvedStrings *store);
void resolved_strings_free(ResolvedStrings *store);

/* Only the symbol and its bounds, which needs no DWARF. */
void resolve_symbol(ResolvedLocation *location, DsoFiles *dso, Interner *strings);
