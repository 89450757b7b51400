/* The records in a range of a file, read through a bounded window. Compressed records come out unpacked. */
#pragma once

#include "base/buffer.h"
#include "base/compress.h"
#include "base/file_window.h"

typedef struct {
    uint32_t type;
    uint16_t misc;
    Cursor body; /* valid until the next record is read */
} Record;

typedef enum { STREAM_GOOD, STREAM_CUT_OFF, STREAM_BAD_SIZE, STREAM_BAD_COMPRESSION, STREAM_READ_ERROR } StreamState;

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
    bool drained;
} Stream;

/* `stream` is zeroed, or was used before. */
void stream_start(Stream *stream, int fd, uint64_t offset, uint64_t end, bool big_endian);

/* False at the end of the range, or at damage, which `state` then names. */
bool stream_next(Stream *stream, Record *record);
void stream_free(Stream *stream);

/* Takes a whole record off bytes in memory. False, taking nothing, if there is none. */
bool record_take(Cursor *bytes, Record *record);
