#include "readers/jfr/encoding.h"

#include "base/limits.h"
#include "base/text.h"

uint64_t jfr_take_long_integer(Cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
        const uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return value | (uint64_t)cursor_u8(cursor) << 56;
}

enum { BLOCK = 32 };

/* Steps over the integers that end in the next block. False if one of them may have nine bytes. */
static inline bool skip_block(const uint8_t **at, uint64_t *count)
{
    const uint64_t marks = 0x8080808080808080U, gather = 0x0002040810204081U;
    uint64_t ends = 0, sums = 0;
    for (size_t i = 0; i < BLOCK; i += 8) {
        const uint64_t last_bytes = ~load_u64(*at + i, false) & marks;
        ends |= last_bytes * gather >> 56 << i;
        sums += last_bytes >> 7;
    }
    uint32_t runs = (uint32_t)~ends; /* of bytes that are not an integer's last */
    for (unsigned length = 1; length < 8; length *= 2)
        runs &= runs >> length;
    if (runs)
        return false;
    *count -= sums * 0x0101010101010101U >> 56;
    *at += 64 - __builtin_clzll(ends);
    return true;
}

/* Most of a file is frames, which are nothing but integers, so this takes many bytes at a time. */
void jfr_skip_integers(Cursor *cursor, uint64_t count)
{
    const uint8_t *at = cursor->at;
    for (const uint8_t *end = cursor->end; count >= BLOCK && end - at >= BLOCK && skip_block(&at, &count);)
        ;
    cursor->at = at;
    while (count && !cursor->overrun) {
        const uint64_t last_bytes =
            count >= 8 && cursor_left(cursor) >= 8 ? ~load_u64(cursor->at, false) & 0x8080808080808080U : 0;
        if (last_bytes) {
            count -= (last_bytes >> 7) * 0x0101010101010101U >> 56;
            cursor->at += 8 - __builtin_clzll(last_bytes) / 8;
        } else {
            jfr_take_integer(cursor);
            count--;
        }
    }
}

enum { STRING_NULL, STRING_EMPTY, STRING_CONSTANT, STRING_UTF8, STRING_UTF16, STRING_LATIN1 };

/* The JVM's own UTF-8 has a character past U+FFFF as two surrogates of three bytes each, and UTF-16 comes to the same
 * if it is converted unit by unit. */
static void join_surrogates(Buffer *text, size_t start)
{
    uint8_t *bytes = (uint8_t *)text->items;
    if (!memchr(bytes + start, 0xed, text->count - start))
        return;
    size_t kept = start;
    for (size_t at = start; at < text->count;) {
        const uint8_t *pair = bytes + at;
        if (*pair != 0xed || text->count - at < 6 || pair[1] >> 4 != 0xa || pair[3] != 0xed || pair[4] >> 4 != 0xb) {
            bytes[kept++] = bytes[at++];
            continue;
        }
        const uint32_t high = (pair[1] & 0xfU) << 6 | (pair[2] & 0x3f), low = (pair[4] & 0xfU) << 6 | (pair[5] & 0x3f);
        AUTO_BUFFER joined = {0};
        buffer_add_utf8(&joined, 0x10000 + (high << 10 | low));
        memcpy(bytes + kept, joined.items, joined.count);
        kept += joined.count;
        at += 6;
    }
    text->count = kept;
}

bool jfr_take_string(Cursor *cursor, Buffer *text)
{
    const uint8_t encoding = cursor_u8(cursor);
    if (encoding < STRING_UTF8)
        return encoding != STRING_CONSTANT;
    cursor->overrun |= encoding > STRING_LATIN1;
    const size_t length = jfr_take_count(cursor), start = text ? text->count : 0;
    const size_t kept = text ? MIN(length, LIMIT_NAME_READ) : 0;
    if (encoding == STRING_UTF8 && kept)
        vec_append(text, (const char *)cursor_take(cursor, kept), kept);
    for (size_t i = 0; encoding != STRING_UTF8 && i < kept; i++)
        buffer_add_utf8(text, encoding == STRING_UTF16 ? (uint16_t)jfr_take_integer(cursor) : cursor_u8(cursor));
    if (encoding == STRING_UTF16)
        jfr_skip_integers(cursor, length - kept);
    else
        cursor_take(cursor, length - kept);
    if (kept)
        join_surrogates(text, start);
    return true;
}
