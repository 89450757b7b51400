/* One description of an archive's tables serves for writing and for reading, so the two cannot drift apart. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/limits.h"
#include "base/map.h"
#include "model/profile/builder.h"

typedef struct {
    const Profile *profile; /* when reading, as far as it is built */
    uint32_t version;
    StringVec strings; /* in the order of their first use */

    Buffer *output; /* NULL when reading */
    Map string_numbers;
    SourceReader *read_source;
    void *context;

    Cursor input;
    Profile *draft;
    IndexVec stacks; /* the profile's number of each that was read, as equal ones become one */
} Coder;

static inline uint64_t code_number(Coder *coder, uint64_t value)
{
    if (!coder->output)
        return cursor_varint(&coder->input);
    buffer_add_varint(coder->output, value);
    return value;
}

static inline void require(Coder *coder, bool condition)
{
    if (!condition)
        cursor_take(&coder->input, UINT64_MAX);
}

static inline uint64_t code_below(Coder *coder, uint64_t value, uint64_t limit)
{
    value = code_number(coder, value);
    require(coder, value < limit);
    return value < limit ? value : 0;
}

#define NUMBER(field) ((field) = (__typeof__(field))code_number(coder, (uint64_t)(field)))
#define BELOW(field, limit) ((field) = (__typeof__(field))code_below(coder, field, limit))
#define SIGNED(field) ((field) = (int32_t)(uint32_t)code_number(coder, (uint32_t)(field)))

/* As a difference, folded so that small ones of either sign are short. */
static inline uint64_t code_near(Coder *coder, uint64_t value, uint64_t near)
{
    uint64_t difference = value - near, folded = code_number(coder, difference << 1 ^ -(difference >> 63));
    return near + (folded >> 1 ^ -(folded & 1));
}

static inline Cursor code_bytes(Coder *coder, const void *bytes, size_t size)
{
    size = (size_t)code_number(coder, size);
    if (!coder->output)
        return cursor_slice(&coder->input, size);
    vec_append(coder->output, bytes, size);
    return cursor_over(bytes, size, false);
}

/* 0 for NULL, else the string's number from 1. The first use of a number is followed by the text. */
static inline void code_string(Coder *coder, const char **text)
{
    uint32_t fresh = vec_next_index(&coder->strings) + 1;
    uint32_t number = coder->output && *text ? map_intern(&coder->string_numbers, (uintptr_t)*text, 0, fresh) : 0;
    BELOW(number, fresh + 1ULL);
    if (number == fresh) {
        Cursor bytes = code_bytes(coder, *text, coder->output && *text ? strlen(*text) : 0);
        AUTO_FREE char *copy = xstrndup((const char *)bytes.at, MIN(cursor_left(&bytes), LIMIT_NAME_READ));
        vec_push(&coder->strings, coder->output ? *text : intern_name(&coder->draft->strings, copy));
    }
    *text = number ? coder->strings.items[number - 1] : NULL;
}

static inline void code_name(Coder *coder, const char **text)
{
    code_string(coder, text);
    require(coder, *text);
}

/* Rows are added one by one as they are read, so a false count cannot claim memory. */
static inline bool has_row(const Coder *coder, size_t index, uint64_t count)
{
    return index < count && (coder->output || !coder->input.overrun);
}

/* Whether a row has just been read, and is sound. */
static inline bool is_read(const Coder *coder)
{
    return !coder->output && !coder->input.overrun;
}

/* A member of the profile, or of a row that it has already. */
#define IN_PLACE(member, limit)                                                                                        \
    do {                                                                                                               \
        uint64_t coded = code_below(coder, coder->profile->member, limit);                                             \
        if (is_read(coder))                                                                                            \
            coder->draft->member = (__typeof__(coder->profile->member))coded;                                          \
    } while (0)

/* That member of each row of a table. The limit may depend on `row`. */
#define COLUMN(table, member, limit)                                                                                   \
    for (size_t row = 0; has_row(coder, row, coder->profile->table.count); row++)                                      \
    IN_PLACE(table.items[row].member, limit) /* NOLINT(bugprone-macro-parentheses): it names a member */

/* Each row is coded as a copy. */
#define TABLE(table, code_row)                                                                                         \
    do {                                                                                                               \
        uint64_t count = code_below(coder, (table)->count, NONE);                                                      \
        for (size_t index = 0; has_row(coder, index, count); index++)                                                  \
            code_row(coder, coder->output ? (table)->items[index] : (__typeof__((table)->items[0])){0}, index);        \
    } while (0)

static inline uint32_t code_stack_number(Coder *coder, uint32_t stack)
{
    stack = (uint32_t)code_below(coder, stack, coder->output ? NONE : coder->stacks.count);
    return is_read(coder) ? coder->stacks.items[stack] : stack;
}

/* The recorded or the derived ones. */
void code_samples(Coder *coder, const Samples *samples, bool are_derived);

/* A section follows the samples, and is left out of the archive of a profile that does not have its data. */
typedef struct {
    uint32_t number; /* part of the format */
    bool (*is_in)(const Profile *profile);
    void (*code)(Coder *coder);
} ArchiveSection;

extern const ArchiveSection waits_section, fields_section, runs_section, fractions_section, lines_section,
    tail_calls_section, clock_section;

/* Where and how a run was recorded. */
void code_origin(Coder *coder, Run *run);
