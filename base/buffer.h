/* Text or bytes built piece by piece. A zeroed Buffer is empty; vec_free releases it. */
#pragma once

#include "base/vec.h"

typedef VEC(char) Buffer;

#define AUTO_BUFFER __attribute__((cleanup(buffer_free))) Buffer

static inline void buffer_free(Buffer *buffer)
{
    vec_free(buffer);
}

static inline void buffer_add(Buffer *buffer, const char *text)
{
    vec_append(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_repeat(Buffer *buffer, char byte, size_t count);
/* Puts spaces before the bytes from `start` on, until they are `width` or more. */
void buffer_align_right(Buffer *buffer, size_t start, size_t width);
void buffer_add_varint(Buffer *buffer, uint64_t value);

/* Right-aligned in `width` columns. These are for hot loops, where printf is too slow. */
void buffer_add_decimal(Buffer *buffer, uint64_t value, size_t width);
void buffer_add_hex(Buffer *buffer, uint64_t value, size_t width);

/* The contents as a string, valid until the buffer next changes. */
char *buffer_string(Buffer *buffer);
