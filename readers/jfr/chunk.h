/* A JFR file is a row of chunks. Each stands alone: it has a header, metadata, events, and checkpoints with the
 * constants that the events refer to, such as stacks, methods and threads. */
#pragma once

#include "readers/jfr/encoding.h"
#include "readers/jfr/metadata.h"

typedef struct {
    const uint8_t *at;
    uint32_t id;      /* free for the reader: what it has made of the constant. It starts as NONE */
    const char *text; /* likewise, and starts as NULL */
} JfrConstant;

/* The ids of the two kinds of event that the metadata does not describe. */
enum { JFR_METADATA, JFR_CHECKPOINT };

typedef enum { CHUNK_WHOLE, CHUNK_UNFINISHED, CHUNK_CUT, CHUNK_DAMAGED } ChunkState;

/* A zeroed one is ready for the first chunk. */
typedef struct {
    ChunkState state;
    Cursor events; /* as far as they can be used */
    uint64_t start_time, start_ticks;
    double ticks_per_nanosecond;
    JfrMetadata metadata;
    Cursor metadata_bytes;
    VEC(JfrConstant) constants;
    Map by_key; /* and the type's index */
} JfrChunk;

bool jfr_starts_chunk(const uint8_t *bytes, size_t size);

/* Moves the file past its next chunk. False if nothing of that chunk can be used. */
bool jfr_chunk_read(JfrChunk *chunk, Cursor *file, Error *error);
void jfr_chunk_free(JfrChunk *chunk);

/* Takes the next event, of any type. False at the end, or if its size cannot be right. */
static inline bool jfr_take_event(Cursor *events, uint64_t *type_id, Cursor *body)
{
    Cursor head = {events->at, events->end, .big_endian = true};
    const uint64_t size = jfr_take_integer(&head);
    *type_id = jfr_take_integer(&head);
    if (head.overrun || size > cursor_left(events) || size < (size_t)(head.at - events->at))
        return false;
    events->at += size;
    *body = (Cursor){head.at, events->at, .big_endian = true};
    return true;
}

/* NULL for metadata, for a checkpoint, and for an event that is not described. */
static inline const JfrType *jfr_event_type(const JfrChunk *chunk, uint64_t id)
{
    const JfrType *type = id > JFR_CHECKPOINT ? jfr_type_with_id(&chunk->metadata, id) : NULL;
    return type && type->is_event ? type : NULL;
}

void jfr_skip_value(Cursor *bytes, const JfrType *type);
void jfr_skip_field(Cursor *bytes, const JfrField *field);

/* Steps over a struct, and notes where each of its fields starts. */
static inline void jfr_find_fields(Cursor *bytes, const JfrType *type, const uint8_t **starts)
{
    for (size_t i = 0; i < type->count; i++) {
        starts[i] = bytes->at;
        if (type->is_all_integers || jfr_field_is_one_integer(&type->items[i]))
            jfr_take_integer(bytes);
        else
            jfr_skip_field(bytes, &type->items[i]);
    }
}

/* NULL if there is none, which is how a null is written. */
static inline JfrConstant *jfr_constant(const JfrChunk *chunk, const JfrType *type, uint64_t key)
{
    const uint32_t index = map_get(&chunk->by_key, key, type->index);
    return index == NONE ? NULL : &chunk->constants.items[index];
}

static inline int64_t jfr_ticks_to_nanoseconds(const JfrChunk *chunk, int64_t ticks)
{
    const double nanoseconds = (double)ticks / chunk->ticks_per_nanosecond;
    return nanoseconds >= 0x1p63 ? INT64_MAX : nanoseconds <= -0x1p63 ? INT64_MIN : (int64_t)nanoseconds;
}

/* In nanoseconds since 1970. */
static inline uint64_t jfr_time(const JfrChunk *chunk, uint64_t ticks)
{
    return chunk->start_time + (uint64_t)jfr_ticks_to_nanoseconds(chunk, (int64_t)(ticks - chunk->start_ticks));
}
