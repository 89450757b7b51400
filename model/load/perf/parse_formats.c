#include "model/load/perf/parse_formats.h"

#include "base/isolate.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/profile/archive_fields.h"
#include "model/profile/events.h"

#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>

typedef struct tep_format_field ParsedField;
typedef struct tep_print_arg PrintArgument;
typedef VEC(ValueName) ValueNames;

typedef struct {
    const Recording *recording;
    Profile *draft;
    const IndexVec *events;
} FormatParser;

static bool is_field(const PrintArgument *argument, const char *name, bool may_be_masked)
{
    while (argument && argument->type != TEP_PRINT_FIELD) {
        bool is_masked = may_be_masked && argument->type == TEP_PRINT_OP && text_equal(argument->op.op, "&");
        argument = argument->type == TEP_PRINT_TYPE ? argument->typecast.item : is_masked ? argument->op.left : NULL;
    }
    return argument && text_equal(argument->field.name, name);
}

/* A kernel may leave the name of an enumerator where its value should be. */
static void add_names(const struct tep_print_flag_sym *symbol, ValueNames *names)
{
    for (char *end; symbol; symbol = symbol->next) {
        uint64_t value = strtoull(symbol->value, &end, 0);
        if (end != symbol->value && !*end && symbol->str && *symbol->str)
            vec_push(names, (ValueName){value, symbol->str});
    }
}

/* Looks for the __print_symbolic or __print_flags that the kernel prints the field with. */
static void find_names(const PrintArgument *first, EventField *field, ValueNames *names)
{
    VEC(const PrintArgument *) pending = {0};
    vec_push(&pending, first);
    while (pending.count && !names->count) {
        const PrintArgument *argument = pending.items[--pending.count];
        if (!argument)
            continue;
        vec_push(&pending, argument->next);
        if (argument->type == TEP_PRINT_OP) {
            vec_push(&pending, argument->op.right);
            vec_push(&pending, argument->op.left);
        } else if (argument->type == TEP_PRINT_SYMBOL && is_field(argument->symbol.field, field->name, false)) {
            add_names(argument->symbol.symbols, names);
        } else if (argument->type == TEP_PRINT_FLAGS && is_field(argument->flags.field, field->name, true)) {
            add_names(argument->flags.flags, names);
            field->kind = VALUE_FLAGS;
        }
    }
    vec_free(&pending);
}

/* The kernel keeps many addresses in plain integers. */
static bool is_printed_as_pointer(const struct tep_print_fmt *print, const char *name)
{
    const PrintArgument *argument = print->args;
    for (const char *at = print->format; at && argument && (at = strchr(at, '%')) && *++at; at++) {
        if (*at == '%')
            continue;
        for (; argument && at[1] && strchr("0123456789#+- .*", *at); at++)
            argument = *at == '*' ? argument->next : argument;
        if (*at == 'p' && is_field(argument, name, false))
            return true;
        argument = argument ? argument->next : NULL;
    }
    return false;
}

/* The library takes every array of bytes for a string, even an IP address. */
static ValueKind kind_of(const ParsedField *parsed, DataPlace place)
{
    if (place == DATA_IN_PLACE && !(parsed->flags & TEP_FIELD_IS_ARRAY) && is_integer_size((uint64_t)parsed->size))
        return parsed->flags & TEP_FIELD_IS_POINTER || starts_with(parsed->name, "__probe_") ? VALUE_ADDRESS
                                                                                             : VALUE_NUMBER;
    bool is_text = (parsed->flags & TEP_FIELD_IS_STRING) && !(parsed->flags & TEP_FIELD_IS_POINTER) &&
                   strstr(parsed->type, "char") && !strstr(parsed->type, "unsigned");
    return is_text ? VALUE_TEXT : VALUE_ARRAY;
}

static EventField convert_field(const ParsedField *parsed, Arena *memory)
{
    DataPlace place = starts_with(parsed->type, "__data_loc")  ? DATA_LOC
                      : starts_with(parsed->type, "__rel_loc") ? DATA_REL_LOC
                                                               : DATA_IN_PLACE;
    EventField field = {.name = parsed->name,
                        .offset = (uint16_t)parsed->offset,
                        .size = (uint16_t)parsed->size,
                        .item_size = is_integer_size(parsed->elementsize) ? (uint8_t)parsed->elementsize : 1,
                        .kind = (uint8_t)kind_of(parsed, place),
                        .place = (uint8_t)place,
                        .is_signed = parsed->flags & TEP_FIELD_IS_SIGNED};
    if (field_is_number(&field))
        field.item_size = (uint8_t)field.size;
    ValueNames names = {0};
    if (field_is_number(&field) && !((unsigned)parsed->event->flags & TEP_EVENT_FL_FAILED)) {
        field.kind = is_printed_as_pointer(&parsed->event->print_fmt, field.name) ? VALUE_ADDRESS : field.kind;
        find_names(parsed->event->print_fmt.args, &field, &names);
    }
    field.items = arena_copy(memory, names.items, names.count * sizeof(ValueName));
    field.count = names.count;
    vec_free(&names);
    return field;
}

/* The library drops the fields that it cannot parse without telling. */
static bool is_whole(const struct tep_event *event, const char *text)
{
    int declared = 0;
    for (; (text = strstr(text, "\tfield:")); text++)
        declared++;
    for (const ParsedField *field = event->format.fields; field; field = field->next)
        if (field->offset < 0 || field->size < 0 || field->size > UINT16_MAX - field->offset)
            return false;
    return declared && declared == event->format.nr_common + event->format.nr_fields;
}

static void encode_event(const FormatParser *parser, uint32_t event, const struct tep_event *parsed, Buffer *answer)
{
    VEC(EventField) fields = {0};
    Arena memory = {0};
    for (const ParsedField *field = parsed->format.fields; field; field = field->next)
        vec_push(&fields, convert_field(field, &memory));
    format_encode(parser->draft, (Format){event, parser->recording->big_endian, fields.items, fields.count}, answer);
    vec_free(&fields);
    arena_free(&memory);
}

static void parse_one(void *context, size_t index, Buffer *answer)
{
    const FormatParser *parser = context;
    uint32_t event = parser->events->items[index];
    const EventAttr *attr = &parser->recording->events.attrs.items[event];
    AUTO_FREE char *system = xstrndup(attr->tracepoint, strcspn(attr->tracepoint, ":"));
    tep_set_loglevel(TEP_LOG_NONE);
    struct tep_handle *library = tep_alloc();
    struct tep_event *parsed = NULL;
    tep_set_long_size(library, attr->long_size);
    if (!tep_parse_format(library, &parsed, attr->format, strlen(attr->format), system) &&
        is_whole(parsed, attr->format))
        encode_event(parser, event, parsed, answer);
    tep_free(library);
}

static void take_answer(void *context, size_t index, Cursor answer)
{
    (void)index;
    format_decode(answer, ((FormatParser *)context)->draft);
}

static void parse_all(const Recording *recording, const IndexVec *events, Profile *draft)
{
    isolate(events->count, LIMIT_FORMAT_MILLISECONDS, parse_one, take_answer,
            &(FormatParser){recording, draft, events});
    size_t next = 0;
    vec_foreach (event, events) {
        if (next < draft->formats.count && draft->formats.items[next].event == *event)
            next++;
        else
            warnings_add(&draft->warnings, "the format of %s cannot be parsed: its fields are left out",
                         draft->events.items[*event].name);
    }
}
#else
/* The scheduler's events are mostly recorded for their waits, which lack nothing. */
static void parse_all(const Recording *recording, const IndexVec *events, Profile *draft)
{
    (void)recording;
    bool is_missed = false;
    vec_foreach (index, events) {
        const Event *event = &draft->events.items[*index];
        is_missed |= !event_counts_switches(event) && !event_counts_wakings(event);
    }
    if (is_missed)
        warnings_add(&draft->warnings, "the fields of tracepoints and probes are left out: the recording was "
                                       "read by a cgbrowse that was built without libtraceevent");
}
#endif

void parse_formats(const Recording *recording, Profile *draft)
{
    IndexVec events = {0};
    for (uint32_t event = 0; event < recording->events.attrs.count; event++) {
        const EventAttr *attr = &recording->events.attrs.items[event];
        if (attr->type != EVENT_TRACEPOINT || !(attr->sample_type & SAMPLE_RAW))
            continue;
        if (attr->format)
            vec_push(&events, event);
        else
            warnings_add(&draft->warnings, "the recording lacks the format of %s: its fields are left out", attr->name);
    }
    if (events.count)
        parse_all(recording, &events, draft);
    vec_free(&events);
}
