/* The types that a chunk describes itself with. Nothing about the layout of an event or a constant is built in. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

/* The first four are integers in the file. */
typedef enum {
    JFR_LONG,
    JFR_INT,
    JFR_SHORT,
    JFR_CHAR,
    JFR_BYTE,
    JFR_BOOLEAN,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
    JFR_STRUCT
} JfrKind;

/* What a field's annotations say of its number. */
typedef enum { JFR_PLAIN, JFR_BYTES, JFR_ADDRESS, JFR_TIMESPAN, JFR_TICKS_SPAN, JFR_TICKS_STAMP } JfrContent;

typedef struct JfrType JfrType;

typedef struct {
    const char *name;
    const JfrType *type;
    bool is_constant; /* the key of one stands in its place */
    bool is_array, is_unsigned;
    JfrContent content;
    uint32_t nanoseconds; /* in the unit of a JFR_TIMESPAN */
} JfrField;

struct JfrType {
    const char *name;
    uint32_t index;
    JfrKind kind;
    bool is_event;
    bool is_all_integers; /* a struct with one for each field */
    uint8_t nesting;
    JfrField *items;
    size_t count;
};

/* A zeroed one is empty. */
typedef struct {
    VEC(JfrType) types;
    IndexVec by_small_id;
    Map by_id;             /* the others */
    const JfrType *string; /* NULL if there is none */
    Arena memory;
} JfrMetadata;

/* From the strings of a metadata event on. */
bool jfr_metadata_read(JfrMetadata *metadata, Cursor bytes, Error *error);
void jfr_metadata_free(JfrMetadata *metadata);

/* NULL if there is none. */
static inline const JfrType *jfr_type_with_id(const JfrMetadata *metadata, uint64_t id)
{
    const uint32_t index =
        id < metadata->by_small_id.count ? metadata->by_small_id.items[id] : map_get(&metadata->by_id, id, 0);
    return index == NONE ? NULL : &metadata->types.items[index];
}

/* Its index, or NONE. */
uint32_t jfr_field_named(const JfrType *type, const char *name);

static inline bool jfr_field_is_one_integer(const JfrField *field)
{
    return !field->is_array && (field->is_constant || field->type->kind <= JFR_CHAR);
}
