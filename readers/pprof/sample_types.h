/* Makes events of a pprof message's sample types. */
#pragma once

#include "readers/pprof/message.h"
#include "readers/reader.h"

typedef struct {
    Event event;
    size_t value;   /* which of a sample's values it has */
    uint64_t scale; /* from the file's unit to the event's */
    uint64_t total;
    bool has_negative, is_too_big;
} SampleType;

/* The default comes first, as events do. */
typedef VEC(SampleType) SampleTypes;

/* Returns false if a name or unit is not in the file. */
bool sample_types_list(const PprofMessage *message, Interner *strings, SampleTypes *types);

/* What a sample weighs. A value that cannot be used is noted in the type, and weighs nothing. */
static inline uint64_t sample_type_weigh(SampleType *type, const PprofSample *sample)
{
    uint64_t value = sample->values.items[type->value], weight;
    bool is_negative = value > INT64_MAX,
         is_too_big = __builtin_mul_overflow(value, type->scale, &weight) || weight > INT64_MAX - type->total;
    type->has_negative |= is_negative;
    type->is_too_big |= is_too_big;
    weight = is_negative || is_too_big ? 0 : weight;
    type->total += weight;
    return weight;
}

/* Removes the events that had such values, with a warning. False if that is the one to be shown. */
bool sample_types_keep_sound(const SampleTypes *types, const ReadJob *job, Error *error);
