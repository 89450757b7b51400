/* Reads untrusted bytes in either byte order. Past the end it yields zeros and remembers the overrun. */
#pragma once

#include "base/memory.h"

#include <endian.h>
#include <string.h>

typedef struct {
    const uint8_t *at, *end;
    bool big_endian;
    bool overrun;
} Cursor;

static inline uint64_t load_u64(const uint8_t *bytes, bool big_endian)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? be64toh(value) : le64toh(value);
}

static inline uint32_t load_u32(const uint8_t *bytes, bool big_endian)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return big_endian ? be32toh(value) : le32toh(value);
}

static inline uint16_t load_u16(const uint8_t *bytes, bool big_endian)
{
    return (uint16_t)(bytes[!big_endian] << 8 | bytes[big_endian]);
}

static inline void store_number(uint8_t *bytes, uint64_t value, size_t width, bool big_endian)
{
    for (size_t i = 0; i < width; i++)
        bytes[big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static inline Cursor cursor_over(const void *data, size_t size, bool big_endian)
{
    const uint8_t *bytes = data ? data : (const void *)"";
    return (Cursor){bytes, bytes + size, big_endian, false};
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Steps over `size` bytes and returns them, or NULL. */
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->at = cursor->end;
        cursor->overrun = true;
        return NULL;
    }
    cursor->at += size;
    return cursor->at - size;
}

static inline const uint8_t *cursor_take_array(Cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return cursor_take(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* The next `size` bytes as a cursor of their own. */
static inline Cursor cursor_slice(Cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return cursor_over(bytes, bytes ? (size_t)size : 0, cursor->big_endian);
}

/* Steps over a string and its zero byte. NULL if it does not end. */
static inline const char *cursor_text(Cursor *cursor)
{
    return (const char *)cursor_take(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    const uint8_t *bytes = cursor_take(cursor, 8);
    return bytes ? load_u64(bytes, cursor->big_endian) : 0;
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    const uint8_t *bytes = cursor_take(cursor, 4);
    return bytes ? load_u32(bytes, cursor->big_endian) : 0;
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    const uint8_t *bytes = cursor_take(cursor, 2);
    return bytes ? load_u16(bytes, cursor->big_endian) : 0;
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    const uint8_t *bytes = cursor_take(cursor, 1);
    return bytes ? *bytes : 0;
}

static inline bool is_integer_size(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* One of those sizes. A signed integer's sign is extended. */
static inline uint64_t cursor_integer(Cursor *cursor, unsigned size, bool is_signed)
{
    uint64_t bits = size == 1   ? cursor_u8(cursor)
                    : size == 2 ? cursor_u16(cursor)
                    : size == 4 ? cursor_u32(cursor)
                                : cursor_u64(cursor);
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    return (bits ^ sign) - sign;
}

/* An unsigned LEB128 number. */
static inline uint64_t cursor_varint(Cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}
