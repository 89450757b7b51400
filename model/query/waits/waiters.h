/* Which waits count in woken-by and meanwhile. */
#pragma once

#include "model/query/analysis.h"

/* A query's `chosen_waits` has steps, with this between them. Each further one is of the waits that the wakers of the
 * step before had meanwhile. Its `waiting_in` describes the last. */
#define WAIT_STEP ">"
size_t chosen_waits_steps(const char *chosen);

/* For each waiter, whether it passes that step, in new memory. `idle` is NULL, or is left out. NULL if a pattern is
 * wrong, or if cancelled. Sets the note if the query's chosen waits are another profile's. */
bool *waiters_passing(Analysis *analysis, const Query *query, size_t step, const IdleThreads *idle, Error *note,
                      Error *error);

/* Whether the query keeps the same waits without its `chosen_waits`. */
bool waiters_need_no_ids(Analysis *analysis, const Query *query);

typedef enum {
    SPELL_NUMBERS, /* short, and valid only for this profile */
    SPELL_STACKS,  /* their stacks and states, which holds for any later profile of a stream */
    SPELL_STACKS_AND_THREADS
} WaiterSpelling;

/* Appends a value for a query's `chosen_waits`. It empties the list. */
void waiters_spell(Analysis *analysis, WordVec *waiters, WaiterSpelling spelling, Buffer *text);
/* The same for those that the query's `waiting_in` picks. */
void waiters_spell_matching(Analysis *analysis, const Query *query, WaiterSpelling spelling, Buffer *text);
