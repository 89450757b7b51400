#include "readers/jfr/value.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/names/java_name.h"

#include <inttypes.h>

Cursor jfr_field_bytes(const JfrChunk *chunk, JfrValue value, uint32_t field)
{
    Cursor bytes = jfr_bytes_from(chunk, value.at);
    for (uint32_t i = 0; i < field; i++)
        jfr_skip_field(&bytes, &value.type->items[i]);
    return bytes;
}

JfrValue jfr_member(const JfrChunk *chunk, JfrValue value, const char *name)
{
    const uint32_t field = value.type && value.type->kind == JFR_STRUCT ? jfr_field_named(value.type, name) : NONE;
    return field == NONE ? (JfrValue){0}
                         : jfr_value(chunk, &value.type->items[field], jfr_field_bytes(chunk, value, field).at);
}

int64_t jfr_quantity(const JfrChunk *chunk, const JfrField *field, const uint8_t *at)
{
    int64_t number = jfr_number(chunk, jfr_value(chunk, field, at), field->is_unsigned), scaled;
    if (field->content == JFR_TIMESPAN)
        return __builtin_mul_overflow(number, field->nanoseconds, &scaled) ? (number < 0 ? INT64_MIN : INT64_MAX)
                                                                           : scaled;
    return field->content == JFR_TICKS_SPAN    ? jfr_ticks_to_nanoseconds(chunk, number)
           : field->content == JFR_TICKS_STAMP ? (int64_t)jfr_time(chunk, (uint64_t)number)
                                               : number;
}

/* Constants may refer to each other in a circle, so these loops are counted. */
void jfr_add_string(const JfrChunk *chunk, JfrValue value, Buffer *text)
{
    for (unsigned steps = 0; value.type && steps < LIMIT_JFR_NESTING; steps++) {
        Cursor bytes = jfr_bytes_from(chunk, value.at);
        if (value.type->kind == JFR_STRUCT && value.type->count == 1)
            value = jfr_value(chunk, value.type->items, value.at);
        else if (value.type->kind == JFR_STRING && !jfr_take_string(&bytes, text))
            value = jfr_take_constant(chunk, chunk->metadata.string, &bytes);
        else
            return;
    }
}

static void add_class(const JfrChunk *chunk, JfrValue class, Buffer *text)
{
    AUTO_BUFFER name = {0};
    jfr_add_string(chunk, jfr_member(chunk, class, "name"), &name);
    java_class_name(slice_of(buffer_string(&name)), text);
}

static void add_primitive(const JfrChunk *chunk, JfrValue value, Buffer *text)
{
    Cursor bytes = jfr_bytes_from(chunk, value.at);
    if (value.type->kind == JFR_FLOAT) {
        float number;
        memcpy(&number, &(uint32_t){cursor_u32(&bytes)}, sizeof number);
        buffer_printf(text, "%.7g", (double)number);
    } else if (value.type->kind == JFR_DOUBLE) {
        double number;
        memcpy(&number, &(uint64_t){cursor_u64(&bytes)}, sizeof number);
        buffer_printf(text, "%.15g", number);
    } else if (value.type->kind == JFR_BOOLEAN) {
        buffer_add(text, jfr_number(chunk, value, false) ? "true" : "false");
    } else if (value.type->kind == JFR_CHAR) {
        buffer_add_utf8(text, (uint32_t)jfr_number(chunk, value, true));
    } else {
        buffer_printf(text, "%" PRId64, jfr_number(chunk, value, false));
    }
}

/* Appends what it is called, or returns the member that stands for it. */
static JfrValue add_struct(const JfrChunk *chunk, JfrValue value, Buffer *text)
{
    static const char *const names[] = {"javaName", "osName", "name", "description"};
    if (text_equal(value.type->name, "java.lang.Class")) {
        add_class(chunk, value, text);
        return (JfrValue){0};
    }
    if (text_equal(value.type->name, "jdk.types.Method")) {
        add_class(chunk, jfr_member(chunk, value, "type"), text);
        buffer_add(text, ".");
    }
    const size_t start = text->count;
    const JfrValue type = jfr_member(chunk, value, "type");
    if (type.type && text_equal(value.type->name, "jdk.types.OldObject"))
        return type;
    for (size_t i = 0; i < ARRAY_LENGTH(names) && text->count == start; i++)
        jfr_add_string(chunk, jfr_member(chunk, value, names[i]), text);
    return text->count > start      ? (JfrValue){0}
           : value.type->count == 1 ? jfr_value(chunk, value.type->items, value.at)
                                    : type;
}

void jfr_add_text(const JfrChunk *chunk, JfrValue value, Buffer *text)
{
    for (unsigned steps = 0; value.type && value.type->kind == JFR_STRUCT; steps++)
        value = steps < LIMIT_JFR_NESTING ? add_struct(chunk, value, text) : (JfrValue){0};
    if (value.type && value.type->kind == JFR_STRING)
        jfr_add_string(chunk, value, text);
    else if (value.type)
        add_primitive(chunk, value, text);
}
