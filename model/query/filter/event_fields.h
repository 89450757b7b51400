/* The fields of tracepoints and probes that a query names. */
#pragma once

#include "model/query/filter/event_choice.h"

/* The event's format in the first run that has one, or NULL. */
const Format *event_format(const Profile *profile, uint32_t event);

/* In any run. NULL if there is none. An event of NONE stands for any. */
const EventField *event_field(const Profile *profile, uint32_t event, const char *name);

/* For each format, its field of that name or NULL, in new memory. */
const EventField **fields_by_format(const Profile *profile, const char *name);

/* Whether one of the events has the fields that the query names. The error lists those of the first. */
bool event_fields_check(const Profile *profile, const EventChoice *events, const Query *query, Error *error);

/* Gives a query that names fields but no event the first event that has them, if possible one with samples. */
void event_fields_choose_event(const Profile *profile, Query *query);

/* Resets what names a field that the event lacks. */
void event_fields_drop_missing(const Profile *profile, uint32_t event, Query *query);

/* The name of the next field that is worth splitting by, or NULL. `after` is NULL for the first. */
const char *event_next_split_field(const Profile *profile, uint32_t event, const char *after);
