#include "readers/perf_script/trace_text.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

/* The first word at or after `text` that is a name with the mark after it, or NULL. */
static char *find_name(char *text, const char *mark)
{
    for (char *at = text; at; at = strchr(at, ' ')) {
        at += strspn(at, " ");
        if (name_length(at) && starts_with(at + name_length(at), mark))
            return at;
    }
    return NULL;
}

/* A unit may follow a number, as in "runtime=1200 [ns]". */
static void add_value(SampleFields *fields, const char *name, char *value)
{
    size_t length = strlen(value = text_trim(value));
    length -= ends_with(value, " ==>") ? strlen(" ==>") : ends_with(value, ",");
    value[length] = '\0';
    bool is_hex = starts_with(value, "0x");
    char *end;
    errno = 0;
    int64_t number = is_hex ? (int64_t)strtoull(value, &end, 16) : strtoll(value, &end, 10);
    if (errno || end == value || (*end && !(starts_with(end, " [") && ends_with(end, "]"))))
        sample_fields_add_text(fields, name, value);
    else if (is_hex)
        sample_fields_add_unsigned(fields, name, (uint64_t)number);
    else
        sample_fields_add_number(fields, name, number);
}

void add_trace_fields(SampleFields *fields, char *text)
{
    text = text_trim(text);
    const char *mark = find_name(text, ": ") == text && !find_name(text, "=") ? ": " : "=";
    char *name = find_name(text, mark);
    if (!name && *text)
        sample_fields_add_text(fields, "trace", text);
    while (name) {
        char *value = name + name_length(name) + strlen(mark), *space = strchr(value, ' ');
        char *next = space ? find_name(space, mark) : NULL;
        name[name_length(name)] = '\0';
        if (next)
            next[-1] = '\0';
        add_value(fields, name, value);
        name = next;
    }
}
