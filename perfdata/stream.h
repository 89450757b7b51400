/* The records in a range of a file, read through a bounded window. Compressed records come out unpacked. */
#pragma once

#include "base/buffer.h"
#include "base/compress.h"
#include "base/file_window.h"
#include "perfdata/format.h"

typedef struct {
    uint32_t type;
    uint16_t misc;
    Cursor body; /* valid until the next record is read; of RECORD_TRACING_DATA, the data that follows it */
} Record;

typedef enum {
    STREAM_GOOD,
    STREAM_CUT_OFF,
    STREAM_BAD_SIZE,
    STREAM_BAD_COMPRESSION,
    STREAM_READ_ERROR,
    STREAM_NEXT_RECORDING
} StreamState;

typedef struct {
    int fd;
    bool big_endian;
    StreamState state;
    uint64_t offset, end; /* of the next record in the file, and of the range */

    FileWindow window;

    Decoder *decoder; /* set from the first compressed record on */
    Cursor packed;
    Buffer unpacked;
    size_t unpacked_used;
    bool drained, keeps_unpacked;
} Stream;

/* Whether these 8 bytes are the start of a recording. */
static inline bool is_recording_magic(const void *bytes)
{
    return memcmp(bytes, "PERFILE2", 8) == 0 || memcmp(bytes, "2ELIFREP", 8) == 0 || memcmp(bytes, "PERFFILE", 8) == 0;
}

/* `stream` is zeroed, or was used before. */
void stream_start(Stream *stream, int fd, uint64_t offset, uint64_t end, bool big_endian);

/* Goes on in bytes that are in memory, and start at `offset` of the recording. What is half unpacked is kept. */
void stream_continue_in(Stream *stream, const void *bytes, uint64_t offset, uint64_t end);

/* Exchanges its window for one that starts at its offset or before. Compressed records must not have begun. */
void stream_swap_window(Stream *stream, FileWindow *window);

/* False at the end of the range, or at damage, which `state` then names. */
bool stream_next(Stream *stream, Record *record);

/* Fills `records` with the next so many, unpacked in place. Any that the second pass skips may lose their bodies. */
void stream_take(Stream *stream, uint64_t count, Buffer *records);
void stream_free(Stream *stream);

/* What went wrong, in words. */
const char *stream_damage(const Stream *stream);

/* The next bytes of the file that are in memory already, for a quicker way through runs of samples than stream_next.
 * Whoever takes records off them adds their size to `offset`. Empty among compressed records. */
Cursor stream_at_hand(const Stream *stream);

/* Takes a whole record off bytes in memory. False, taking nothing, if there is none. */
static inline bool record_take(Cursor *bytes, Record *record)
{
    if (cursor_left(bytes) < RECORD_HEADER_SIZE)
        return false;
    const uint8_t *at = bytes->at;
    bool big = bytes->big_endian;
    uint16_t size = load_u16(at + 6, big);
    if (size < RECORD_HEADER_SIZE || size > cursor_left(bytes))
        return false;
    *record = (Record){load_u32(at, big), load_u16(at + 4, big), {at + RECORD_HEADER_SIZE, at + size, big, false}};
    bytes->at += size;
    return true;
}

static inline bool record_is_kernel_sample(const Record *record)
{
    return record->type == RECORD_SAMPLE && (record->misc & MISC_MODE_MASK) == MISC_KERNEL;
}

static inline bool record_is_switch(const Record *record)
{
    return record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
}

static inline bool record_tells_of_switches(const Record *record)
{
    return record_is_switch(record) || record->type == RECORD_FORK || record->type == RECORD_EXIT ||
           record->type == RECORD_LOST;
}

/* Like record_take if it is a sample or a switch, which come by the million. Each record's place depends on the one
 * before, so the first `wanted` bytes of a later one are asked for now, on the guess that the next few are as long. */
static inline bool record_take_frequent(Cursor *bytes, Record *record, size_t wanted)
{
    enum { RECORDS_AHEAD = 4, BYTES_AHEAD = 2048 };
    Cursor rest = *bytes;
    if (!record_take(&rest, record) || (record->type != RECORD_SAMPLE && !record_is_switch(record)))
        return false;
    size_t size = (size_t)(rest.at - bytes->at);
    prefetch(rest.at, MAX(RECORDS_AHEAD * size, BYTES_AHEAD) - CACHE_LINE / 2, wanted + CACHE_LINE);
    *bytes = rest;
    return true;
}
