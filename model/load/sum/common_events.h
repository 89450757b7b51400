/* Finds the events that all inputs of a sum have. No other is kept, as it would seem to cover them all. */
#pragma once

#include "model/profile/builder.h"

typedef struct {
    const char *name;
    const char *had_by, *lacked_by; /* the first such input; had_by is NULL while the event has no samples */
    bool leads;                     /* it is what some input shows by itself */
} EventCensus;

typedef struct {
    Profile *draft;
    const char *wanted;
    VEC(EventCensus) events; /* those of the first input, and then those that it lacks */
    bool mixes_call_graphs;
} CommonEvents;

/* What the draft holds is the first input. `wanted` names an event that each must have, or is NULL. Call
 * common_events_free even if this fails. */
bool common_events_start(CommonEvents *common, Profile *draft, const char *wanted, Error *error);

/* The sum's event for each of the part's, or NONE, in new memory. NULL if the part does not go with the others. */
uint32_t *common_events_add(CommonEvents *common, const Profile *part, Error *error);

/* Takes the other events out of the sum, with a warning for each. */
void common_events_keep(const CommonEvents *common);
void common_events_free(CommonEvents *common);
