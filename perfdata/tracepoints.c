#include "perfdata/tracepoints.h"

#include <stdio.h>

/* The name is the last word of a declaration such as "char comm[16]" or "__data_loc char[] path". */
static bool declares(char *declaration, const char *name)
{
    size_t length = strlen(declaration);
    char *bracket = strrchr(declaration, '[');
    if (bracket && declaration[length - 1] == ']')
        *bracket = '\0';
    const char *space = strrchr(declaration, ' ');
    return space && strcmp(space + 1 + strspn(space + 1, "*"), name) == 0;
}

TraceField tracepoint_field(const EventAttr *attr, const char *name)
{
    for (const char *line = attr->format; line && (line = strstr(line, "\tfield:")); line++) {
        char declaration[256];
        unsigned offset, size, is_signed = 0;
        /* NOLINTNEXTLINE(cert-err34-c): the widths rule out overflow */
        if (sscanf(line, " field:%255[^;\n]; offset:%5u; size:%5u; signed:%1u", declaration, &offset, &size,
                   &is_signed) >= 3 &&
            offset + size <= UINT16_MAX && declares(declaration, name))
            return (TraceField){(uint16_t)offset, (uint16_t)size, is_signed};
    }
    return (TraceField){0};
}

RawArray trace_field_text(TraceField field, const RawSample *sample)
{
    if ((size_t)field.offset + field.size > sample->raw.count || !field.size)
        return (RawArray){0};
    const uint8_t *at = sample->raw.bytes + field.offset;
    return (RawArray){at, strnlen((const char *)at, field.size)};
}
