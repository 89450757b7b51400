/* How JFR writes integers and strings. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* One of nine bytes, or near the end. */
uint64_t jfr_take_long_integer(Cursor *cursor);

/* Seven bits a byte, low ones first, but a ninth byte has eight. */
static inline __attribute__((always_inline)) uint64_t jfr_take_integer(Cursor *cursor)
{
    const uint8_t *bytes = cursor->at;
    if (bytes < cursor->end && *bytes < 0x80)
        return *cursor->at++;
    const uint64_t word = cursor_left(cursor) >= 8 ? load_u64(bytes, false) : UINT64_MAX;
    const uint64_t last_bytes = ~word & 0x8080808080808080U;
    if (last_bytes) { /* lengths vary too much for a loop's branch to be predicted */
        uint64_t value = word & (last_bytes ^ (last_bytes - 1));
        value = (value & 0x007f007f007f007fU) | (value & 0x7f007f007f007f00U) >> 1;
        value = (value & 0x00003fff00003fffU) | (value & 0x3fff00003fff0000U) >> 2;
        cursor->at += __builtin_ctzll(last_bytes) / 8 + 1;
        return (value & 0x0fffffff) | value >> 32 << 28;
    }
    return jfr_take_long_integer(cursor);
}

/* Of things that take a byte or more each. One that cannot be is an overrun. */
static inline size_t jfr_take_count(Cursor *cursor)
{
    const uint64_t count = jfr_take_integer(cursor);
    if (count <= cursor_left(cursor))
        return (size_t)count;
    cursor_take(cursor, count);
    return 0;
}

void jfr_skip_integers(Cursor *cursor, uint64_t count);

/* Appends the string as UTF-8, unless `text` is NULL. Of one that is too long for a name it appends only enough to tell
 * that. Returns false if the string is a constant, whose key follows. */
bool jfr_take_string(Cursor *cursor, Buffer *text);
