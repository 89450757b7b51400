/* The values of a chunk's events and constants, found by the names of their fields. */
#pragma once

#include "readers/jfr/chunk.h"

/* A zeroed one is null, and every function here takes that. */
typedef struct {
    const JfrType *type;
    const uint8_t *at;
    JfrConstant *constant; /* if it is one */
} JfrValue;

/* Of the field that starts there. An array counts as null. */
JfrValue jfr_value(const JfrChunk *chunk, const JfrField *field, const uint8_t *at);
JfrValue jfr_member(const JfrChunk *chunk, JfrValue value, const char *name);
/* Where a struct's field starts. */
Cursor jfr_field_bytes(const JfrChunk *chunk, JfrValue value, uint32_t field);

static inline bool jfr_is_number(const JfrType *type)
{
    return type->kind <= JFR_BOOLEAN;
}

/* Of any integer or boolean; else 0. */
int64_t jfr_number(const JfrChunk *chunk, JfrValue value, bool is_unsigned);
/* The same, with times and timespans in nanoseconds. */
int64_t jfr_quantity(const JfrChunk *chunk, const JfrField *field, const uint8_t *at);

/* Appends a string, or the only one inside a struct such as a symbol. */
void jfr_add_string(const JfrChunk *chunk, JfrValue value, Buffer *text);
/* Appends it for people. Classes, methods and threads go by their names. */
void jfr_add_text(const JfrChunk *chunk, JfrValue value, Buffer *text);
