/* What the well-known events are good for, in the words of those who look for them. */
#pragma once

#include "ui/tui/app.h"

typedef struct {
    const char *names; /* of the events that serve it, with commas between them */
    const char *help, *words;
    const char *advice;    /* how to record such an event, or NULL if that is seldom wanted */
    Derivation derivation; /* if it is one of waits, for which the advice depends on the recording */
} EventPurpose;

extern const EventPurpose event_purposes[];
extern const size_t event_purpose_count;

/* NULL if it is not well known. */
const EventPurpose *purpose_of_event(const Event *event);
