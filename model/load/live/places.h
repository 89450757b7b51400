/* The addresses that a stream's stacks have led to, with what is known of each. Debug information is slow to read, so
 * that is done for many at once and on any thread. Until then an address has only its function. A zeroed one is empty.
 */
#pragma once

#include "symbols/resolve.h"

typedef enum { PLACE_NEW, PLACE_ASKED, PLACE_RESOLVED } PlaceState;

typedef struct {
    ResolvedLocation resolved; /* its start and end are 0 until it has been given its symbol */
    uint32_t dso;
    uint8_t state; /* a PlaceState */
    double last_met;
} Place;

typedef struct {
    VEC(Place) all;
    Map by_address;
    VEC(ResolveRequest) dsos; /* without locations; it holds their files */
    Interner dso_keys;
    VEC(const Scope *) hosts; /* functions, without a line */
    Map host_by_start;
    Interner strings;
} Places;

/* Some places by DSO and address, in the resolver's terms. It holds their files. */
typedef struct {
    VEC(ResolveRequest) requests;
    VEC(ResolvedLocation) locations;
    ResolvedStrings strings;
    size_t room_to_keep;
} Lookup;

/* Files of one build are one DSO. */
uint32_t places_dso(Places *places, DsoFiles *files);
/* They take the place of the DSO's old files, and its addresses are asked for again. */
void places_renew(Places *places, DsoFiles *files);
bool places_know_flaw(const Places *places, const DsoFiles *files);
uint32_t places_find(Places *places, uint32_t dso, uint64_t address, double seconds);
bool places_is_in_kernel(const Places *places, uint32_t place);

/* Those that have not been asked for yet, of generated code or of all else. NULL if there are none. */
Lookup *places_ask(Places *places, bool is_generated);
/* On any thread. */
void lookup_run(Lookup *lookup, Progress *progress);
/* Frees the lookup. */
void places_learn(Places *places, Lookup *lookup);

/* What is known of those whose number is not NONE. Each such number becomes a place among the lookup's locations. */
Lookup *places_list(Places *places, uint32_t *numbers);
void lookup_free(Lookup *lookup);

/* Forgets those whose number is NONE and that were last met before that time. The others' become their new numbers. */
void places_forget(Places *places, uint32_t *numbers, double met_before);
void places_free(Places *places);
