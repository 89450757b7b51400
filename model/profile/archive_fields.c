/* The archive's section of formats and raw data. */
#include "model/profile/archive_fields.h"

#include "model/profile/archive_coder.h"

_Static_assert(VALUE_KINDS == 5 && DATA_PLACES == 3,
               "these numbers are part of the format in docs/internals/archive-layout.md");

static void code_value_names(Coder *coder, EventField *field, Arena *memory)
{
    VEC(ValueName) names = {0};
    NUMBER(field->count);
    for (size_t i = 0; has_row(coder, i, field->count); i++) {
        vec_push(&names, coder->output ? field->items[i] : (ValueName){0});
        NUMBER(names.items[i].value);
        code_name(coder, &names.items[i].name);
    }
    field->items = arena_copy(memory, names.items, names.count * sizeof(ValueName));
    vec_free(&names);
}

static void code_field(Coder *coder, EventField *field, Arena *memory)
{
    code_name(coder, &field->name);
    BELOW(field->offset, UINT16_MAX + 1);
    BELOW(field->size, UINT16_MAX + 1);
    require(coder, is_integer_size(NUMBER(field->item_size)));
    BELOW(field->kind, VALUE_KINDS);
    BELOW(field->place, DATA_PLACES);
    NUMBER(field->is_signed);
    require(coder, !field_is_number(field) || (field->size == field->item_size && field->place == DATA_IN_PLACE));
    code_value_names(coder, field, memory);
}

static void code_format(Coder *coder, Format format, size_t index)
{
    (void)index;
    VEC(EventField) fields = {0};
    Arena memory = {0};
    BELOW(format.event, coder->profile->events.count);
    NUMBER(format.big_endian);
    BELOW(format.count, LIMIT_TRACEPOINT_FORMAT);
    for (size_t i = 0; has_row(coder, i, format.count); i++) {
        vec_push(&fields, coder->output ? format.items[i] : (EventField){0});
        code_field(coder, &fields.items[i], &memory);
    }
    format.items = fields.items;
    if (is_read(coder))
        builder_add_format(coder->draft, format);
    vec_free(&fields);
    arena_free(&memory);
}

static void code_raw_data(Coder *coder, RawData data, size_t index)
{
    (void)index;
    BELOW(data.format, coder->profile->formats.count);
    Cursor bytes = code_bytes(coder, data.bytes, data.size);
    require(coder, cursor_left(&bytes) <= UINT16_MAX);
    if (is_read(coder))
        builder_add_raw_data(coder->draft, (RawData){bytes.at, data.format, (uint16_t)cursor_left(&bytes)});
}

static void code_fields(Coder *coder)
{
    const Profile *profile = coder->profile;
    TABLE(&profile->formats, code_format);
    TABLE(&profile->raw_data, code_raw_data);
    uint64_t previous = 0;
    for (size_t row = 0; has_row(coder, row, profile->samples.count); row++) {
        Sample sample = samples_get(&profile->samples, row);
        previous = code_near(coder, sample.raw_data, previous);
        require(coder, previous <= profile->raw_data.count);
        sample.raw_data = (uint32_t)previous;
        if (is_read(coder))
            samples_set(&coder->draft->samples, row, &sample);
    }
}

static bool has_formats(const Profile *profile)
{
    return profile->formats.count;
}

const ArchiveSection fields_section = {2, has_formats, code_fields};

static bool code_one_format(Coder coder, Format format)
{
    code_format(&coder, format, 0);
    vec_free(&coder.strings);
    map_free(&coder.string_numbers);
    return !coder.input.overrun;
}

void format_encode(const Profile *profile, Format format, Buffer *bytes)
{
    code_one_format((Coder){.profile = profile, .output = bytes, .input = cursor_over(NULL, 0, false)}, format);
}

bool format_decode(Cursor bytes, Profile *draft)
{
    return code_one_format((Coder){.profile = draft, .input = bytes, .draft = draft}, (Format){0});
}
