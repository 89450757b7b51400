#include "readers/sample_fields.h"

/* The data is laid out as a tracepoint's is. Each field has a little-endian word, which for text says where that is. */
enum { WORD = 8, MOST_FIELDS = 256, ROOM_FOR_TEXT = UINT16_MAX - MOST_FIELDS * WORD };

static bool add_field(SampleFields *fields, EventField field, uint64_t word)
{
    if (!(fields->draft->has & NEEDS_FIELDS) || fields->fields.count == MOST_FIELDS)
        return false;
    field.name = intern_name(&fields->draft->strings, field.name);
    vec_foreach (known, &fields->fields)
        if (known->name == field.name)
            return false;
    field.offset = (uint16_t)fields->numbers.count;
    vec_push(&fields->fields, field);
    word = htole64(word);
    vec_append(&fields->numbers, &word, sizeof word);
    return true;
}

void sample_fields_add_number(SampleFields *fields, const char *name, int64_t value)
{
    add_field(fields, (EventField){name, .size = WORD, .item_size = WORD, .kind = VALUE_NUMBER, .is_signed = true},
              (uint64_t)value);
}

void sample_fields_add_unsigned(SampleFields *fields, const char *name, uint64_t value)
{
    add_field(fields, (EventField){name, .size = WORD, .item_size = WORD, .kind = VALUE_NUMBER}, value);
}

void sample_fields_add_address(SampleFields *fields, const char *name, uint64_t value)
{
    add_field(fields, (EventField){name, .size = WORD, .item_size = WORD, .kind = VALUE_ADDRESS}, value);
}

void sample_fields_add_text(SampleFields *fields, const char *name, const char *text)
{
    size_t length = strnlen(text, ROOM_FOR_TEXT - fields->texts.count);
    if (add_field(fields, (EventField){name, .size = 4, .item_size = 1, .kind = VALUE_TEXT, .place = DATA_LOC},
                  length << 16 | fields->texts.count))
        vec_append(&fields->texts, text, length);
}

static uint32_t format_of(SampleFields *fields, uint32_t event)
{
    fields->key.count = 0;
    vec_push(&fields->key, event);
    vec_foreach (field, &fields->fields) {
        vec_push(&fields->key, (uintptr_t)field->name);
        vec_push(&fields->key, field->kind * 2U + field->is_signed);
    }
    uint32_t id = intern(&fields->formats, fields->key.items, fields->key.count * sizeof(uint64_t));
    if (id == fields->format_ids.count)
        vec_push(&fields->format_ids,
                 builder_add_format(fields->draft, (Format){event, false, fields->fields.items, fields->fields.count}));
    return fields->format_ids.items[id];
}

uint32_t sample_fields_finish(SampleFields *fields, uint32_t event)
{
    if (!fields->fields.count)
        return 0;
    Buffer *data = &fields->numbers;
    vec_foreach (field, &fields->fields) {
        if (field->kind != VALUE_TEXT)
            continue;
        uint64_t word = htole64(load_u64((const uint8_t *)data->items + field->offset, false) + data->count);
        memcpy(data->items + field->offset, &word, sizeof word);
    }
    vec_append(data, fields->texts.items, fields->texts.count);
    uint32_t format = format_of(fields, event);
    uint16_t size = (uint16_t)data->count;
    vec_append(data, &format, sizeof format);
    uint32_t id = intern(&fields->values, data->items, data->count);
    if (id == fields->value_ids.count)
        vec_push(&fields->value_ids,
                 builder_add_raw_data(fields->draft, (RawData){(const uint8_t *)data->items, format, size}));
    fields->fields.count = fields->texts.count = data->count = 0;
    return 1 + fields->value_ids.items[id];
}

void sample_fields_free(SampleFields *fields)
{
    vec_free(&fields->fields);
    vec_free(&fields->numbers);
    vec_free(&fields->texts);
    vec_free(&fields->key);
    interner_free(&fields->formats);
    interner_free(&fields->values);
    vec_free(&fields->format_ids);
    vec_free(&fields->value_ids);
}
