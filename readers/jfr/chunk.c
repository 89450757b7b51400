#include "readers/jfr/chunk.h"

#include "base/limits.h"

enum { HEADER_SIZE = 68, CHECKPOINT_ENDS_FLUSH = 1 };

bool jfr_starts_chunk(const uint8_t *bytes, size_t size)
{
    return size >= 4 && memcmp(bytes, "FLR", 4) == 0;
}

/* The metadata is refused if its types nest deeper than LIMIT_JFR_NESTING. */
// NOLINTBEGIN(misc-no-recursion)
void jfr_skip_value(Cursor *bytes, const JfrType *type)
{
    if (type->kind <= JFR_CHAR) {
        jfr_take_integer(bytes);
    } else if (type->kind < JFR_STRING) {
        cursor_take(bytes, type->kind == JFR_DOUBLE ? 8 : type->kind == JFR_FLOAT ? 4 : 1);
    } else if (type->kind == JFR_STRING) {
        if (!jfr_take_string(bytes, NULL))
            jfr_take_integer(bytes);
    } else {
        for (size_t i = 0; i < type->count && !bytes->overrun; i++)
            jfr_skip_field(bytes, &type->items[i]);
    }
}

void jfr_skip_field(Cursor *bytes, const JfrField *field)
{
    size_t count = field->is_array ? jfr_take_count(bytes) : 1;
    if (field->is_constant || field->type->is_all_integers)
        jfr_skip_integers(bytes, field->is_constant ? count : count * field->type->count);
    else
        for (; count && !bytes->overrun; count--)
            jfr_skip_value(bytes, field->type);
}
// NOLINTEND(misc-no-recursion)

typedef struct {
    uint64_t metadata_offset; /* by the header, from the first event */
    Cursor metadata;
    VEC(Cursor) checkpoints;
    const uint8_t *flushed; /* the events before this have all their constants; NULL if nothing says so */
} Contents;

/* Leaves the file at the first event, and sets chunk->events to all that may be one. */
static bool read_header(JfrChunk *chunk, Cursor *file, Contents *contents, Error *error)
{
    const size_t left = cursor_left(file);
    Cursor header = cursor_slice(file, HEADER_SIZE);
    header.big_endian = true;
    chunk->state = CHUNK_CUT;
    if (!cursor_take(&header, 4))
        return fail(error, "it is cut short inside a header");
    const unsigned major = cursor_u16(&header), minor = cursor_u16(&header);
    const uint64_t size = cursor_u64(&header);
    cursor_u64(&header); /* where the last checkpoint is, which a cut makes useless */
    contents->metadata_offset = cursor_u64(&header) - HEADER_SIZE;
    chunk->start_time = cursor_u64(&header);
    cursor_u64(&header);
    chunk->start_ticks = cursor_u64(&header);
    const uint64_t ticks_per_second = cursor_u64(&header);
    chunk->ticks_per_nanosecond = (double)ticks_per_second / 1e9;
    const bool is_finished = !cursor_u8(&header) && size >= HEADER_SIZE;

    chunk->state = !is_finished ? CHUNK_UNFINISHED : size > left ? CHUNK_CUT : CHUNK_WHOLE;
    chunk->events = cursor_over(file->at, chunk->state == CHUNK_WHOLE ? size - HEADER_SIZE : cursor_left(file), true);
    if (major != 1 && major != 2)
        return fail(error,
                    "it is version %u.%u of JFR; cgbrowse reads versions 1 and 2, which OpenJDK 8u262 and later write",
                    major, minor);
    return ticks_per_second || fail(error, "its header is damaged");
}

/* Returns where the events end. Each metadata has all types so far. An event may have its id by a writer's mistake, so
 * a whole chunk's header has the last word. */
static const uint8_t *list_contents(const JfrChunk *chunk, Contents *contents)
{
    Cursor events = chunk->events, body;
    uint64_t id;
    const bool is_whole = chunk->state == CHUNK_WHOLE;
    bool has_named_metadata = false;
    for (const uint8_t *start = events.at;
         (is_whole || !jfr_starts_chunk(start, cursor_left(&events))) && jfr_take_event(&events, &id, &body);
         start = events.at) {
        if (id > JFR_CHECKPOINT)
            continue;
        jfr_skip_integers(&body, 3); /* the time, the duration, and a serial number or a link */
        if (id == JFR_METADATA && !has_named_metadata) {
            contents->metadata = body;
            has_named_metadata = is_whole && (uint64_t)(start - chunk->events.at) == contents->metadata_offset;
        } else if (id == JFR_CHECKPOINT) {
            contents->flushed = cursor_u8(&body) & CHECKPOINT_ENDS_FLUSH ? events.at : contents->flushed;
            vec_push(&contents->checkpoints, body);
        }
    }
    return events.at;
}

static bool use_metadata(JfrChunk *chunk, Cursor bytes, Error *error)
{
    if (!bytes.at)
        return fail(error, chunk->state == CHUNK_UNFINISHED ? "it is still being written, and has no metadata yet"
                           : chunk->state == CHUNK_CUT      ? "it is cut short before its metadata"
                                                            : "it is damaged before its metadata");
    const size_t size = cursor_left(&bytes);
    if (size && size == cursor_left(&chunk->metadata_bytes) && memcmp(bytes.at, chunk->metadata_bytes.at, size) == 0)
        return true;
    jfr_metadata_free(&chunk->metadata);
    const bool good = jfr_metadata_read(&chunk->metadata, bytes, error);
    chunk->metadata_bytes = good ? bytes : (Cursor){0};
    return good;
}

/* A key that comes twice keeps its first value, as in the JDK. */
static bool read_checkpoint(JfrChunk *chunk, Cursor bytes)
{
    for (size_t pools = jfr_take_count(&bytes); pools; pools--) {
        const JfrType *type = jfr_type_with_id(&chunk->metadata, jfr_take_integer(&bytes));
        for (size_t count = jfr_take_count(&bytes); count; count--) {
            const uint64_t key = jfr_take_integer(&bytes);
            const uint8_t *value = bytes.at;
            if (type)
                jfr_skip_value(&bytes, type);
            if (!type || bytes.overrun)
                return false;
            const uint32_t fresh = vec_next_index(&chunk->constants);
            if (map_intern(&chunk->by_key, key, type->index, fresh) == fresh)
                vec_push(&chunk->constants, (JfrConstant){value, .id = NONE});
        }
    }
    return !bytes.overrun;
}

static bool read_constants(JfrChunk *chunk, const Contents *contents, Error *error)
{
    const size_t expected = chunk->constants.count;
    chunk->constants.count = 0;
    map_free(&chunk->by_key);
    map_reserve(&chunk->by_key, expected);
    vec_foreach (checkpoint, &contents->checkpoints)
        if (!read_checkpoint(chunk, *checkpoint))
            chunk->state = CHUNK_DAMAGED;
    return chunk->constants.count || chunk->state == CHUNK_WHOLE ||
           fail(error, "it is %s before its stacks, which are written after the events",
                chunk->state == CHUNK_DAMAGED ? "damaged" : "cut short, or still being written,");
}

bool jfr_chunk_read(JfrChunk *chunk, Cursor *file, Error *error)
{
    Contents contents = {0};
    if (!read_header(chunk, file, &contents, error)) {
        file->at = file->end;
        return false;
    }
    const uint8_t *end = list_contents(chunk, &contents);
    const bool is_followed = chunk->state != CHUNK_WHOLE && jfr_starts_chunk(end, (size_t)(file->end - end));
    file->at = is_followed ? end : chunk->events.end;
    if (chunk->state == CHUNK_WHOLE && end < chunk->events.end)
        chunk->state = CHUNK_DAMAGED;
    /* Past the last flush only stacks that were seen before would be known, which would bend the shares. */
    chunk->events.end = chunk->state != CHUNK_WHOLE && contents.flushed ? contents.flushed : end;
    while (contents.checkpoints.count && vec_last(&contents.checkpoints).end > chunk->events.end)
        contents.checkpoints.count--;
    const bool good =
        (end - chunk->events.at <= LIMIT_JFR_CHUNK ||
         fail(error, "it has a chunk of more than %lld GiB, which is the limit", LIMIT_JFR_CHUNK >> 30)) &&
        use_metadata(chunk, contents.metadata, error) && read_constants(chunk, &contents, error);
    vec_free(&contents.checkpoints);
    return good;
}

void jfr_chunk_free(JfrChunk *chunk)
{
    jfr_metadata_free(&chunk->metadata);
    vec_free(&chunk->constants);
    map_free(&chunk->by_key);
}
