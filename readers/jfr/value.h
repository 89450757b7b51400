/* The values of a chunk's events and constants, found by the names of their fields. */
#pragma once

#include "readers/jfr/chunk.h"

/* A zeroed one is null, and every function here takes that. */
typedef struct {
    const JfrType *type;
    const uint8_t *at;
    JfrConstant *constant; /* if it is one */
} JfrValue;

static inline Cursor jfr_bytes_from(const JfrChunk *chunk, const uint8_t *at)
{
    return (Cursor){at, chunk->events.end, .big_endian = true};
}

static inline JfrValue jfr_take_constant(const JfrChunk *chunk, const JfrType *type, Cursor *bytes)
{
    JfrConstant *constant = type ? jfr_constant(chunk, type, jfr_take_integer(bytes)) : NULL;
    return constant ? (JfrValue){type, constant->at, constant} : (JfrValue){0};
}

/* Of the field that starts there. An array counts as null. */
static inline __attribute__((always_inline)) JfrValue jfr_value(const JfrChunk *chunk, const JfrField *field,
                                                                const uint8_t *at)
{
    Cursor bytes = jfr_bytes_from(chunk, at);
    return field->is_array      ? (JfrValue){0}
           : field->is_constant ? jfr_take_constant(chunk, field->type, &bytes)
                                : (JfrValue){field->type, at, NULL};
}

/* After jfr_find_fields. The field may be NONE. */
static inline __attribute__((always_inline)) JfrValue jfr_found_value(const JfrChunk *chunk, const JfrType *type,
                                                                      const uint8_t *const *starts, uint32_t field)
{
    return field < type->count ? jfr_value(chunk, &type->items[field], starts[field]) : (JfrValue){0};
}

JfrValue jfr_member(const JfrChunk *chunk, JfrValue value, const char *name);
/* Where a struct's field starts. */
Cursor jfr_field_bytes(const JfrChunk *chunk, JfrValue value, uint32_t field);

/* Of any integer or boolean; else 0. */
static inline __attribute__((always_inline)) int64_t jfr_number(const JfrChunk *chunk, JfrValue value, bool is_unsigned)
{
    static const uint8_t widths[] = {
        [JFR_LONG] = 64, [JFR_INT] = 32, [JFR_SHORT] = 16, [JFR_CHAR] = 16, [JFR_BYTE] = 8, [JFR_BOOLEAN] = 8};
    if (!value.type || value.type->kind > JFR_BOOLEAN)
        return 0;
    Cursor bytes = jfr_bytes_from(chunk, value.at);
    const JfrKind kind = value.type->kind;
    const unsigned unused = 64U - widths[kind];
    const uint64_t bits = (kind <= JFR_CHAR ? jfr_take_integer(&bytes) : cursor_u8(&bytes)) << unused;
    return is_unsigned || kind == JFR_CHAR ? (int64_t)(bits >> unused) : (int64_t)bits >> unused;
}

/* The same, with times and timespans in nanoseconds. */
int64_t jfr_quantity(const JfrChunk *chunk, const JfrField *field, const uint8_t *at);

/* Appends a string, or the only one inside a struct such as a symbol. */
void jfr_add_string(const JfrChunk *chunk, JfrValue value, Buffer *text);
/* Appends it for people. Classes, methods and threads go by their names. */
void jfr_add_text(const JfrChunk *chunk, JfrValue value, Buffer *text);
