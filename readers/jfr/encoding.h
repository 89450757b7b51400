/* How JFR writes integers and strings. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Seven bits a byte, low ones first, but a ninth byte has eight. */
static inline uint64_t jfr_take_integer(Cursor *cursor)
{
    enum { LONGEST = 9 };
    const uint8_t *bytes = cursor->at;
    const size_t limit = MIN(cursor_left(cursor), LONGEST - 1);
    uint64_t value = 0;
    for (size_t i = 0; i < limit; i++) {
        value |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
        if (bytes[i] < 0x80) {
            cursor->at += i + 1;
            return value;
        }
    }
    cursor->at += limit;
    return value | (uint64_t)cursor_u8(cursor) << 56;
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
