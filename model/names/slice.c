#include "model/names/slice.h"

const char *slice_find(Slice slice, const char *text)
{
    const char *found = memmem(slice.start, slice_length(slice), text, strlen(text));
    return found ? found : slice.end;
}

const char *slice_find_any(Slice slice, const char *bytes)
{
    for (; *bytes; bytes++) {
        const char *found = memchr(slice.start, *bytes, slice_length(slice));
        slice.end = found ? found : slice.end;
    }
    return slice.end;
}

bool slice_take_last_number(Slice *slice, char separator, uint32_t *number)
{
    enum { MOST_DIGITS = 9 };
    const char *digits = slice->end;
    while (digits > slice->start && is_digit(digits[-1]))
        digits--;
    if (digits == slice->end || digits == slice->start || digits[-1] != separator || slice->end - digits > MOST_DIGITS)
        return false;
    *number = 0;
    for (const char *at = digits; at < slice->end; at++)
        *number = *number * 10 + (uint32_t)(*at - '0');
    slice->end = digits - 1;
    return true;
}

/* Template arguments may follow the sign at once, as in operator!=<char>. */
static const char *skip_sign(Slice slice)
{
    static const char *const long_signs[] = {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<",
                                             ">>",  "++",  "--",  "&&",  "||", "->"};
    for (size_t i = 0; i < ARRAY_LENGTH(long_signs); i++)
        if (slice_take(&slice, long_signs[i]))
            return slice.start;
    if (slice_length(slice) && strchr("<>=!+-*/%&|^~,", *slice.start)) {
        slice.start++;
        slice_take(&slice, "=");
    }
    return slice.start;
}

const char *skip_operator(Slice slice)
{
    Slice rest = slice;
    if (!slice_take(&rest, "operator"))
        return slice.start;
    const char *after = skip_sign(rest);
    return after > rest.start ? after : slice.start;
}

const char *skip_word(Slice slice)
{
    const char *at = skip_operator(slice);
    if (at == slice.start)
        while (at < slice.end && is_word_byte(*at))
            at++;
    return at;
}

/* Go's struct tags are strings, and Rust's constants may be characters. */
static const char *skip_quoted(Slice slice)
{
    if (*slice.start == '\'')
        return slice.start + (slice_length(slice) >= 3 && slice.start[2] == '\'' ? 3 : 1);
    const char *at = slice.start + 1;
    while (at < slice.end && *at != '"')
        at += *at == '\\' && at + 1 < slice.end ? 2 : 1;
    return at < slice.end ? at + 1 : at;
}

/* Steps over an angle bracket that is part of an operator or an expression. Stays if it is a true one. */
static const char *skip_false_angle(const char *group, Slice rest)
{
    const char *word = rest.start - MIN((size_t)(rest.start - group), strlen("operator"));
    char before = rest.start[-1];
    if (before == 'r' && word > group && !is_word_byte(word[-1]) && skip_operator((Slice){word, rest.end}) > word)
        return skip_sign(rest);
    if (before == ')' && slice_ends_with((Slice){group, rest.start}, "operator()"))
        return rest.start;
    if (before == '-' || slice_starts_with(rest, "<="))
        return rest.start + 1;
    if (slice_starts_with(rest, ">=") || (before == ')' && (*rest.start == '<' || slice_starts_with(rest, ">>("))))
        return skip_sign(rest);
    return rest.start;
}

const char *skip_group(Slice slice)
{
    static const bool matters[256] = {
        ['<'] = 1, ['>'] = 1, ['('] = 1, [')'] = 1, ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1, ['"'] = 1, ['\''] = 1};
    /* Inside the other brackets, angle brackets need not be counted, and may be comparisons. */
    size_t angles = *slice.start == '<', others = !angles;
    const char *at = slice.start + 1;
    while (at < slice.end && (angles || others)) {
        if (!matters[(unsigned char)*at]) {
            at++;
        } else if (*at == '"' || *at == '\'') {
            at = skip_quoted((Slice){at, slice.end});
        } else if (*at != '<' && *at != '>') {
            others = is_opening(*at++) ? others + 1 : others - (others > 0);
        } else {
            const char *after = others ? at + 1 : skip_false_angle(slice.start, (Slice){at, slice.end});
            if (after == at)
                angles = *after++ == '<' ? angles + 1 : angles - 1;
            at = after;
        }
    }
    return at;
}

const char *skip_token(Slice slice)
{
    if (slice_take(&slice, "->") || slice_take(&slice, "<-chan") || slice_take(&slice, "<- ") || !slice_length(slice))
        return slice.start;
    if (*slice.start == '"' || *slice.start == '\'')
        return skip_quoted(slice);
    return is_opening(*slice.start)     ? skip_group(slice)
           : is_word_byte(*slice.start) ? skip_word(slice)
                                        : slice.start + 1;
}

const char *skip_item(Slice slice)
{
    while (slice_length(slice) && *slice.start != ',' && !is_closing(*slice.start))
        slice.start = skip_token(slice);
    return slice.start;
}

const char *skip_qualifiers(Slice slice)
{
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};
    for (size_t i = 0; i < ARRAY_LENGTH(qualifiers); i++)
        slice_take(&slice, qualifiers[i]);
    return slice.start;
}
