#include "readers/pprof/message.h"

#include "base/limits.h"
#include "base/pprof_schema.h"

typedef struct {
    uint64_t number, wire_type;
    uint64_t value;
    Cursor bytes;
} WireField;

/* False at the end, and with an overrun at what is no field. */
static inline __attribute__((always_inline)) bool next_field(Cursor *message, WireField *field)
{
    if (!cursor_left(message))
        return false;
    uint64_t tag = cursor_varint(message);
    *field = (WireField){tag >> 3, tag & 7, 0, {message->at, message->at, false, false}};
    if (field->wire_type == WIRE_NUMBER)
        field->value = cursor_varint(message);
    else if (field->wire_type == WIRE_BYTES)
        field->bytes = cursor_slice(message, cursor_varint(message));
    else if (field->wire_type == WIRE_FIXED_64 || field->wire_type == WIRE_FIXED_32)
        cursor_take(message, field->wire_type == WIRE_FIXED_64 ? 8 : 4);
    else
        message->overrun = true;
    message->overrun |= !field->number;
    return !message->overrun;
}

/* The first fields of a message in which those are numbers. One that is missing is 0. */
typedef struct {
    uint64_t of[MAPPING_BUILD_ID + 1];
} Numbers;

static bool read_numbers(Cursor message, unsigned last, Numbers *numbers)
{
    *numbers = (Numbers){{0}};
    for (WireField field; next_field(&message, &field);) {
        if (field.number > last)
            continue;
        if (field.wire_type != WIRE_NUMBER)
            return false;
        numbers->of[field.number] = field.value;
    }
    return !message.overrun;
}

/* A repeated number may come packed or singly. */
static bool add_repeated(WireField field, WordVec *numbers)
{
    if (field.wire_type == WIRE_NUMBER) {
        vec_push(numbers, field.value);
        return true;
    }
    vec_reserve(numbers, cursor_left(&field.bytes));
    uint64_t *next = numbers->items + numbers->count;
    while (cursor_left(&field.bytes))
        *next++ = cursor_varint(&field.bytes);
    numbers->count = (size_t)(next - numbers->items);
    return field.wire_type == WIRE_BYTES && !field.bytes.overrun;
}

static bool read_sample(Cursor bytes, PprofSample *sample)
{
    sample->locations.count = sample->values.count = sample->labels.count = 0;
    bool good = true;
    for (WireField field; good && next_field(&bytes, &field);) {
        Numbers label;
        if (field.number == SAMPLE_LOCATIONS || field.number == SAMPLE_VALUES)
            good = add_repeated(field, field.number == SAMPLE_VALUES ? &sample->values : &sample->locations);
        else if (field.number == SAMPLE_LABEL && (good = read_numbers(field.bytes, LABEL_UNIT, &label)))
            vec_push(&sample->labels, (PprofLabel){label.of[LABEL_KEY], label.of[LABEL_TEXT], label.of[LABEL_NUMBER]});
    }
    return good && !bytes.overrun;
}

bool pprof_next_sample(Cursor *fields, PprofSample *sample)
{
    for (WireField field; next_field(fields, &field);)
        if (field.number == PROFILE_SAMPLE)
            return !(fields->overrun = !read_sample(field.bytes, sample));
    return false;
}

void pprof_sample_free(PprofSample *sample)
{
    vec_free(&sample->locations);
    vec_free(&sample->values);
    vec_free(&sample->labels);
}

/* Most writers number the rows from 1, and those need no entry in the map. */
#define ADD_ROW(table, kind, ...)                                                                                      \
    do {                                                                                                               \
        vec_push(&message->table, __VA_ARGS__);                                                                        \
        if (vec_last(&message->table).id != message->table.count)                                                      \
            map_set(&message->ids, vec_last(&message->table).id, kind, vec_next_index(&message->table) - 1);           \
    } while (0)
#define FIND_ROW(table, kind)                                                                                          \
    (id - 1 < message->table.count && message->table.items[id - 1].id == id ? (uint32_t)(id - 1)                       \
                                                                            : map_get(&message->ids, id, kind))

uint32_t pprof_find_mapping(const PprofMessage *message, uint64_t id)
{
    return FIND_ROW(mappings, PROFILE_MAPPING);
}

uint32_t pprof_find_location(const PprofMessage *message, uint64_t id)
{
    return FIND_ROW(locations, PROFILE_LOCATION);
}

uint32_t pprof_find_function(const PprofMessage *message, uint64_t id)
{
    return FIND_ROW(functions, PROFILE_FUNCTION);
}

static bool read_location(PprofMessage *message, Cursor bytes)
{
    Numbers numbers, line;
    if (!read_numbers(bytes, LOCATION_ADDRESS, &numbers) || !numbers.of[LOCATION_ID])
        return false;
    size_t first = message->lines.count;
    for (WireField field; next_field(&bytes, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        if (!read_numbers(field.bytes, LINE_NUMBER, &line))
            return false;
        vec_push(&message->lines, (PprofLine){line.of[LINE_FUNCTION], line.of[LINE_NUMBER]});
    }
    ADD_ROW(locations, PROFILE_LOCATION,
            (PprofLocation){numbers.of[LOCATION_ID], numbers.of[LOCATION_MAPPING], numbers.of[LOCATION_ADDRESS], first,
                            message->lines.count - first});
    return true;
}

static bool read_part(PprofMessage *message, const WireField *field)
{
    Numbers numbers;
    const uint64_t *of = numbers.of;
    switch (field->number) {
    case PROFILE_SAMPLE_TYPE:
    case PROFILE_PERIOD_TYPE:
        if (!read_numbers(field->bytes, TYPE_UNIT, &numbers))
            return false;
        if (field->number == PROFILE_PERIOD_TYPE)
            message->period_type = (PprofType){of[TYPE_NAME], of[TYPE_UNIT]};
        else if (message->types.count <= LIMIT_EVENTS)
            vec_push(&message->types, (PprofType){of[TYPE_NAME], of[TYPE_UNIT]});
        return true;
    case PROFILE_SAMPLE:
        message->sample_count++;
        message->longest_sample = MAX(message->longest_sample, cursor_left(&field->bytes));
        return true;
    case PROFILE_MAPPING:
        if (!read_numbers(field->bytes, MAPPING_BUILD_ID, &numbers) || !of[MAPPING_ID])
            return false;
        ADD_ROW(mappings, PROFILE_MAPPING,
                (PprofMapping){of[MAPPING_ID], of[MAPPING_START], of[MAPPING_LIMIT], of[MAPPING_OFFSET],
                               of[MAPPING_FILE], of[MAPPING_BUILD_ID]});
        return true;
    case PROFILE_LOCATION:
        return read_location(message, field->bytes);
    case PROFILE_FUNCTION:
        if (!read_numbers(field->bytes, FUNCTION_START_LINE, &numbers) || !of[FUNCTION_ID])
            return false;
        ADD_ROW(functions, PROFILE_FUNCTION,
                (PprofFunction){of[FUNCTION_ID], of[FUNCTION_NAME], of[FUNCTION_SYSTEM_NAME], of[FUNCTION_FILE],
                                of[FUNCTION_START_LINE]});
        return true;
    default: {
        size_t length = MIN(cursor_left(&field->bytes), LIMIT_NAME_READ);
        vec_push(&message->strings,
                 length ? arena_strndup(&message->memory, (const char *)field->bytes.at, length) : "");
        return message->strings.count > 1 || !length;
    }
    }
}

static bool read_field(PprofMessage *message, const WireField *field)
{
    if (field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE)
        return field->wire_type == WIRE_BYTES && read_part(message, field);
    uint64_t *number = field->number == PROFILE_PERIOD         ? &message->period
                       : field->number == PROFILE_TIME         ? &message->time
                       : field->number == PROFILE_DURATION     ? &message->duration
                       : field->number == PROFILE_DEFAULT_TYPE ? &message->default_type
                       : field->number == PROFILE_DROP_FRAMES  ? &message->drop_frames
                       : field->number == PROFILE_KEEP_FRAMES  ? &message->keep_frames
                                                               : NULL;
    if (number)
        *number = field->value;
    return !number || field->wire_type == WIRE_NUMBER;
}

void pprof_message_read(PprofMessage *message, Cursor bytes)
{
    *message = (PprofMessage){.fields = {bytes.at, bytes.at, false, false}};
    for (WireField field; next_field(&bytes, &field) && read_field(message, &field);)
        message->fields.end = bytes.at;
}

void pprof_message_free(PprofMessage *message)
{
    vec_free(&message->types);
    vec_free(&message->mappings);
    vec_free(&message->locations);
    vec_free(&message->lines);
    vec_free(&message->functions);
    vec_free(&message->strings);
    map_free(&message->ids);
    arena_free(&message->memory);
}

/* Text can look like a few fields by chance, but lacks the control characters that are the tags inside a row. */
bool pprof_message_starts(Cursor head)
{
    enum { FIRST_FEW = 16, MOST_KNOWN = 32 };
    PprofMessage message = {0};
    PprofSample sample = {0};
    bool is_sound = true, has_row = false;
    WireField field;
    for (int i = 0; i < FIRST_FEW && is_sound && !has_row && next_field(&head, &field); i++) {
        is_sound = field.number < MOST_KNOWN && read_field(&message, &field) &&
                   (field.number != PROFILE_SAMPLE || read_sample(field.bytes, &sample));
        has_row = is_sound && (message.strings.count > 1 || message.mappings.count || message.locations.count ||
                               message.functions.count || sample.values.count || message.period_type.name ||
                               (message.types.count && vec_last(&message.types).name));
    }
    pprof_sample_free(&sample);
    pprof_message_free(&message);
    return has_row;
}
