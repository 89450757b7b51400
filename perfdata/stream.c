#include "perfdata/stream.h"

enum { WINDOW = 4 * HUGE_PAGE, UNPACKED_STEP = 1 << 16 };

void stream_start(Stream *stream, int fd, uint64_t offset, uint64_t end, bool big_endian)
{
    stream_free(stream);
    *stream = (Stream){.fd = fd, .big_endian = big_endian, .offset = offset, .end = end, .drained = true};
}

void stream_continue_in(Stream *stream, const void *bytes, uint64_t offset, uint64_t end)
{
    stream->window = (FileWindow){(uint8_t *)bytes, offset, end, .is_borrowed = true};
    stream->offset = offset;
    stream->end = end;
    stream->state = STREAM_GOOD;
}

void stream_swap_window(Stream *stream, FileWindow *window)
{
    FileWindow own = stream->window;
    stream->window = *window;
    *window = own;
}

const char *stream_damage(const Stream *stream)
{
    static const char *const causes[] = {
        [STREAM_CUT_OFF] = "a record is cut off",
        [STREAM_BAD_SIZE] = "a record has an impossible size",
        [STREAM_BAD_COMPRESSION] = "compressed records are damaged",
        [STREAM_READ_ERROR] = "reading failed",
        [STREAM_NEXT_RECORDING] = "another recording starts",
    };
    return causes[stream->state];
}

void stream_free(Stream *stream)
{
    file_window_close(&stream->window);
    vec_free(&stream->unpacked);
    decoder_free(stream->decoder);
    stream->decoder = NULL;
}

static bool stop(Stream *stream, StreamState state)
{
    stream->state = state;
    return false;
}

static bool refill(Stream *stream, size_t needed)
{
    if (stream->window.is_borrowed)
        return stop(stream, STREAM_CUT_OFF);
    if (!file_window_move(&stream->window, stream->fd, stream->offset,
                          (size_t)MIN(WINDOW - stream->offset % HUGE_PAGE, stream->end - stream->offset)))
        return stop(stream, STREAM_READ_ERROR);
    return stream->offset + needed <= stream->window.end || stop(stream, STREAM_CUT_OFF);
}

/* The `size` bytes at the stream's offset, or NULL. */
static inline const uint8_t *peek(Stream *stream, size_t size)
{
    if (stream->offset + size > stream->window.end && !refill(stream, size))
        return NULL;
    return stream->window.bytes + (stream->offset - stream->window.start);
}

Cursor stream_at_hand(const Stream *stream)
{
    const FileWindow *window = &stream->window;
    if (stream->decoder || stream->offset >= window->end)
        return cursor_over(NULL, 0, stream->big_endian);
    return cursor_over(window->bytes + (stream->offset - window->start), (size_t)(window->end - stream->offset),
                       stream->big_endian);
}

/* Two types are followed by data that their size leaves out. */
static uint64_t payload_size(const Record *record)
{
    Cursor body = record->body;
    return record->type == RECORD_AUXTRACE       ? cursor_u64(&body)
           : record->type == RECORD_TRACING_DATA ? cursor_u32(&body)
                                                 : 0;
}

/* The formats come first. Old versions of perf append all kernel symbols, which need not fit the window. */
static Cursor peek_tracing_data(Stream *stream, uint64_t payload)
{
    size_t size = (size_t)MIN(payload, WINDOW - HUGE_PAGE);
    const uint8_t *bytes = size ? peek(stream, size) : NULL;
    return cursor_over(bytes, bytes ? size : 0, stream->big_endian);
}

static bool next_in_file(Stream *stream, Record *record)
{
    const uint8_t *header = stream->offset < stream->end ? peek(stream, RECORD_HEADER_SIZE) : NULL;
    if (!header)
        return false;
    if (is_recording_magic(header) || memcmp(header, "\211CGB", 4) == 0) /* or an archive's */
        return stop(stream, STREAM_NEXT_RECORDING);
    uint16_t size = load_u16(header + 6, stream->big_endian);
    if (size < RECORD_HEADER_SIZE)
        return stop(stream, STREAM_BAD_SIZE);
    if (size > stream->end - stream->offset)
        return stop(stream, STREAM_CUT_OFF);
    const uint8_t *whole = peek(stream, size);
    Cursor bytes = cursor_over(whole, whole ? size : 0, stream->big_endian);
    if (!record_take(&bytes, record))
        return stop(stream, whole ? STREAM_BAD_SIZE : stream->state);
    if (payload_size(record) > stream->end - stream->offset - size)
        return stop(stream, STREAM_CUT_OFF);
    uint64_t payload = payload_size(record);
    stream->offset += size;
    if (record->type == RECORD_TRACING_DATA)
        record->body = peek_tracing_data(stream, payload);
    stream->offset += payload;
    return stream->state == STREAM_GOOD;
}

/* All compressed records form one stream, and a record inside may straddle two of them. */
static bool next_unpacked(Stream *stream, Record *record)
{
    for (Buffer *unpacked = &stream->unpacked;;) {
        size_t left = unpacked->count - stream->unpacked_used;
        Cursor bytes = cursor_over(unpacked->items + stream->unpacked_used, left, stream->big_endian);
        if (record_take(&bytes, record)) {
            stream->unpacked_used = unpacked->count - cursor_left(&bytes);
            return true;
        }
        if (left >= RECORD_HEADER_SIZE && load_u16(bytes.at + 6, stream->big_endian) < RECORD_HEADER_SIZE)
            return stop(stream, STREAM_BAD_SIZE);
        if (stream->drained)
            return false;
        if (!stream->keeps_unpacked) {
            vec_drop_front(unpacked, stream->unpacked_used);
            stream->unpacked_used = 0;
        }
        size_t before = unpacked->count;
        if (!decoder_step(stream->decoder, &stream->packed, unpacked, UNPACKED_STEP))
            return stop(stream, STREAM_BAD_COMPRESSION);
        stream->drained = !cursor_left(&stream->packed) && unpacked->count - before < UNPACKED_STEP;
    }
}

bool stream_next(Stream *stream, Record *record)
{
    for (;;) {
        if (stream->decoder && next_unpacked(stream, record))
            return true;
        if (stream->state != STREAM_GOOD || !next_in_file(stream, record))
            break;
        if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
            return true;
        if (!stream->decoder) {
            stream->decoder = decoder_new(CODEC_ZSTD);
            vec_reserve(&stream->unpacked, UNPACKED_STEP);
        }
        Cursor *body = &record->body;
        stream->packed = record->type == RECORD_COMPRESSED ? *body : cursor_slice(body, cursor_u64(body));
        stream->drained = false;
    }
    if (stream->state == STREAM_GOOD && stream->unpacked_used < stream->unpacked.count)
        stream->state = STREAM_CUT_OFF;
    return false;
}

/* Puts a record that was not compressed before the start of the next that is. */
static void insert_unpacked(Stream *stream, const Record *record)
{
    Buffer *unpacked = &stream->unpacked;
    bool keeps_body = record->type == RECORD_SAMPLE || record_tells_of_switches(record);
    size_t body = keeps_body ? cursor_left(&record->body) : 0, size = RECORD_HEADER_SIZE + body;
    vec_reserve(unpacked, size);
    uint8_t *place = (uint8_t *)unpacked->items + stream->unpacked_used;
    memmove(place + size, place, unpacked->count - stream->unpacked_used);
    store_number(place, record->type, 4, stream->big_endian);
    store_number(place + 4, record->misc, 2, stream->big_endian);
    store_number(place + 6, size, 2, stream->big_endian);
    memcpy(place + RECORD_HEADER_SIZE, record->body.at, body);
    unpacked->count += size;
    stream->unpacked_used += size;
}

void stream_take(Stream *stream, uint64_t count, Buffer *records)
{
    stream->keeps_unpacked = true;
    Record record;
    for (size_t taken = 0; count-- && stream_next(stream, &record); taken = stream->unpacked_used)
        if (stream->unpacked_used == taken)
            insert_unpacked(stream, &record);
    Buffer full = stream->unpacked;
    stream->unpacked = *records;
    stream->unpacked.count = 0;
    if (full.items)
        vec_append(&stream->unpacked, full.items + stream->unpacked_used, full.count - stream->unpacked_used);
    *records = full;
    records->count = stream->unpacked_used;
    stream->unpacked_used = 0;
}
