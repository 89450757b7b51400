/* Strings: small predicates, strict number parsing, and making foreign text safe to show. */
#pragma once

#include "base/buffer.h"

static inline bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

/* Like strcmp, with NULL first. */
static inline int text_compare(const char *a, const char *b)
{
    return a == b ? 0 : a && b ? strcmp(a, b) : COMPARE(a != NULL, b != NULL);
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The list ends with NULL. */
static inline bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

bool ends_with(const char *text, const char *suffix);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);
/* The same for a text whose zero byte lies at `end` or just before. To measure one that was just cut stalls the CPU. */
char *text_trim_up_to(char *text, char *end);

/* Cuts the next line off *rest, in place and without its LF, CRLF or CR. NULL at the end. */
char *text_next_line(char **rest);

/* Steps over a UTF-8 byte-order mark. */
char *text_skip_bom(char *text);

/* Whether the comma-separated list has this very item. */
bool list_contains(const char *list, const char *item);

/* The whole text must be a decimal number of at most `limit`. */
bool parse_unsigned(const char *text, uint64_t limit, uint64_t *value);

/* The whole text must be a number from 0 to 100, with or without a percent sign. */
bool parse_percentage(const char *text, double *value);

/* Decodes one character and steps over it. A byte that starts no valid UTF-8 gives -1 and is stepped over alone. */
int32_t utf8_next(const char **text);
void buffer_add_utf8(Buffer *buffer, uint32_t character);

/* Whether a terminal would act on the character, or reorder text for it, instead of showing it. */
bool is_control(int32_t character);

/* Appends text with control characters and bad UTF-8 spelt as \xNN. */
void buffer_add_safe(Buffer *buffer, const char *text);

/* How many single-character edits turn one word into the other. */
size_t edit_distance(const char *a, const char *b);
