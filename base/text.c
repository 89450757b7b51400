#include "base/text.h"

#include <ctype.h>
#include <errno.h>

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

static inline bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

char *text_trim_up_to(char *text, char *end)
{
    while (end > text && (is_space(end[-1]) || !end[-1]))
        *--end = '\0';
    while (is_space(*text))
        text++;
    return text;
}

char *text_trim(char *text)
{
    return text_trim_up_to(text, text + strlen(text));
}

char *text_next_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

char *text_skip_bom(char *text)
{
    return starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

bool list_contains(const char *list, const char *item)
{
    size_t length = strlen(item);
    for (;; list++) {
        if (strncmp(list, item, length) == 0 && (list[length] == ',' || !list[length]))
            return true;
        list = strchr(list, ',');
        if (!list)
            return false;
    }
}

bool parse_unsigned(const char *text, uint64_t limit, uint64_t *value)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || number > limit)
        return false;
    *value = number;
    return true;
}

bool parse_percentage(const char *text, double *value)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "%") != 0) || !(number >= 0 && number <= 100))
        return false;
    *value = number;
    return true;
}

int32_t utf8_next(const char **text)
{
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return -1;
    int tail = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    int32_t character = bytes[0] & 0x3f >> tail;
    for (int i = 1; i <= tail; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return -1;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < smallest[tail] || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
        return -1;
    *text += tail;
    return character;
}

void buffer_add_utf8(Buffer *buffer, uint32_t character)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int tail = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    vec_push(buffer, (char)(lead[tail] | character >> 6 * tail));
    while (tail--)
        vec_push(buffer, (char)(0x80 | (character >> 6 * tail & 0x3f)));
}

bool is_control(int32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

void buffer_add_safe(Buffer *buffer, const char *text)
{
    while (*text) {
        const char *start = text;
        while (*text >= ' ' && *text <= '~')
            text++;
        if (text > start || !is_control(utf8_next(&text)))
            vec_append(buffer, start, (size_t)(text - start));
        else
            for (; start < text; start++)
                buffer_printf(buffer, "\\x%02x", (uint8_t)*start);
    }
}

size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    AUTO_FREE size_t *row = xcalloc(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}
