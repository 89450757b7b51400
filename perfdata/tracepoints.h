/* Reads a tracepoint's field whose name is known beforehand. This works in every build. */
#pragma once

#include "perfdata/sample.h"

typedef struct {
    uint16_t offset, size; /* in the raw data; the size is 0 if the event has no such field */
    bool is_signed;
} TraceField;

/* It searches the text of the format, so keep the result. */
TraceField tracepoint_field(const EventAttr *attr, const char *name);

/* False if the field is no integer, or the sample's raw data ends before it. */
static inline __attribute__((always_inline)) bool trace_field_read(TraceField field, const RawSample *sample,
                                                                   int64_t *value)
{
    if ((size_t)field.offset + field.size > sample->raw.count || !is_integer_size(field.size))
        return false;
    Cursor bytes = cursor_over(sample->raw.bytes + field.offset, field.size, sample->big_endian);
    *value = (int64_t)cursor_integer(&bytes, field.size, field.is_signed);
    return true;
}

/* The characters of a fixed array, up to the first zero byte. Empty if the sample lacks them. */
RawArray trace_field_text(TraceField field, const RawSample *sample);
