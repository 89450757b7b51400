/* A stretch of a name, and the brackets and operators in it. */
#pragma once

#include "base/buffer.h"

typedef struct {
    const char *start, *end;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, text + strlen(text)};
}

static inline size_t slice_length(Slice slice)
{
    return (size_t)(slice.end - slice.start);
}

static inline bool slice_starts_with(Slice slice, const char *prefix)
{
    size_t length = strlen(prefix);
    return slice_length(slice) >= length && memcmp(slice.start, prefix, length) == 0;
}

static inline bool slice_ends_with(Slice slice, const char *suffix)
{
    size_t length = strlen(suffix);
    return slice_length(slice) >= length && memcmp(slice.end - length, suffix, length) == 0;
}

static inline bool slice_is(Slice slice, const char *text)
{
    return slice_length(slice) == strlen(text) && slice_starts_with(slice, text);
}

/* Steps over the prefix, if it is there. */
static inline bool slice_take(Slice *slice, const char *prefix)
{
    if (!slice_starts_with(*slice, prefix))
        return false;
    slice->start += strlen(prefix);
    return true;
}

/* These give the slice's end if there is none. */
const char *slice_find(Slice slice, const char *text);
const char *slice_find_any(Slice slice, const char *bytes);

/* Cuts off the separator and the decimal number after it, if the slice ends so. */
bool slice_take_last_number(Slice *slice, char separator, uint32_t *number);

static inline void buffer_add_slice(Buffer *buffer, Slice slice)
{
    vec_append(buffer, slice.start, slice_length(slice));
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_capital(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static inline bool is_word_byte(char byte)
{
    return (byte >= 'a' && byte <= 'z') || is_capital(byte) || is_digit(byte) || byte == '_' || byte == '$' ||
           (unsigned char)byte >= 0x80;
}

static inline bool is_opening(char byte)
{
    return byte == '<' || byte == '(' || byte == '[' || byte == '{';
}

static inline bool is_closing(char byte)
{
    return byte == '>' || byte == ')' || byte == ']' || byte == '}';
}

static inline char closing_of(char opening)
{
    return (char)(opening == '(' ? ')' : opening == '<' ? '>' : opening == '[' ? ']' : '}');
}

/* Each of these steps from the slice's start, and never past its end. */

/* Over "operator" and its sign, whose brackets pair with nothing. Stays if there is none. */
const char *skip_operator(Slice slice);

/* Over a word, or an operator. */
const char *skip_word(Slice slice);

/* From an opening bracket to just past the one that closes it. */
const char *skip_group(Slice slice);

/* Over a word, a group, an arrow or else one byte. */
const char *skip_token(Slice slice);

/* To the comma or the closing bracket that ends an item of a list. */
const char *skip_item(Slice slice);

/* Over what may follow a method's parameters, such as " const &". */
const char *skip_qualifiers(Slice slice);
