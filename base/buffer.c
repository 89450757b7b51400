#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    for (size_t room = 128;;) {
        vec_reserve(buffer, room);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->items + buffer->count, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length < room) {
            buffer->count += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void buffer_repeat(Buffer *buffer, char byte, size_t count)
{
    vec_reserve(buffer, count);
    memset(buffer->items + buffer->count, byte, count);
    buffer->count += count;
}

void buffer_align_right(Buffer *buffer, size_t start, size_t width)
{
    const size_t length = buffer->count - start, padding = width - MIN(length, width);
    buffer_repeat(buffer, ' ', padding);
    memmove(buffer->items + start + padding, buffer->items + start, length);
    memset(buffer->items + start, ' ', padding);
}

void buffer_add_varint(Buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        vec_push(buffer, (char)(value | 0x80));
    vec_push(buffer, (char)value);
}

static inline void add_number(Buffer *buffer, uint64_t value, size_t width, unsigned base)
{
    size_t length = 1;
    if (base == 16)
        length += (size_t)(63 - __builtin_clzll(value | 1)) / 4;
    else
        for (uint64_t rest = value; rest >= base; rest /= base)
            length++;
    enum { WIDEST = 24 }; /* a constant size takes no call */
    vec_reserve(buffer, MAX(width, WIDEST));
    if (width <= WIDEST)
        memset(buffer->items + buffer->count, ' ', WIDEST);
    else
        memset(buffer->items + buffer->count, ' ', width);
    buffer->count += MAX(width, length);
    for (char *digit = buffer->items + buffer->count; length--; value /= base)
        *--digit = "0123456789abcdef"[value % base];
}

void buffer_add_decimal(Buffer *buffer, uint64_t value, size_t width)
{
    add_number(buffer, value, width, 10);
}

void buffer_add_hex(Buffer *buffer, uint64_t value, size_t width)
{
    add_number(buffer, value, width, 16);
}

char *buffer_string(Buffer *buffer)
{
    vec_reserve(buffer, 1);
    buffer->items[buffer->count] = '\0';
    return buffer->items;
}
