/* What the fields of a type of event are to a profile. */
#pragma once

#include "model/profile/profile.h"
#include "readers/jfr/settings.h"

typedef enum { BY_PERIOD, BY_FIELD, BY_COUNT } WeightSource;

/* The fields are indices, or NONE. */
typedef struct {
    uint32_t time, thread, stack, duration;
    uint32_t weight;       /* if it is weighed by a field */
    uint32_t other_weight; /* where that is 0 */
    uint32_t repeats;      /* async-profiler writes one event for many samples of a sleeping thread */
    uint32_t state;
    uint32_t first_value; /* of the fields that are more than the time, the thread and the stack */
    WeightSource weighing;
    Sampler sampler; /* if it is weighed by a period */
    Unit unit;
    bool is_wait;
} EventType;

EventType jfr_event_type_describe(const JfrType *type);

static inline bool event_type_has_value(const EventType *type, uint32_t field)
{
    return field != type->time && field != type->thread && field != type->stack;
}
