/* The events that a query shows, from its --event, --events and --ratio. */
#pragma once

#include "base/buffer.h"
#include "model/profile/profile.h"
#include "model/query/query.h"

enum { MOST_EVENTS = 8 };

/* One event over another, by their places among those that are shown. */
typedef struct {
    bool is_set;
    uint32_t numerator, denominator;
} Ratio;

typedef struct {
    uint32_t items[MOST_EVENTS]; /* the first ranks; it is NONE for all events as one */
    uint32_t count;
    Ratio ratio;
    bool is_meanwhile; /* the only one is then wall-time */
} EventChoice;

/* Those of --events, starting from --event if that is given, and then what --ratio needs besides. */
bool events_choose(const Profile *profile, const Query *query, EventChoice *choice, Error *error);

/* The place of an event among them, or NONE. */
uint32_t event_choice_find(const EventChoice *choice, uint32_t event);

/* Makes a value for --events: `first`, and those that are worth seeing beside it. False if there is no other. */
bool events_list_usual(const Profile *profile, uint32_t first, Buffer *list);

enum {
    WAIT_EVENTS = 1 << DERIVED_OFF_CPU | 1 << DERIVED_WALL_TIME | 1 << DERIVED_WOKEN_BY,
    DERIVED_EVENTS = WAIT_EVENTS | 1 << DERIVED_LATENCY
};
/* `derivations` has a bit for each. */
bool events_include(const Profile *profile, const EventChoice *choice, unsigned derivations);

/* The event that a query is about if it names none. NULL for the usual one. */
const char *query_implied_event(const Profile *profile, const Query *query);
