#include "readers/jfr/metadata.h"

#include "base/limits.h"
#include "base/text.h"
#include "readers/jfr/encoding.h"

/* Metadata is a tree like XML's, whose names and values are numbers in a table of strings. */
typedef struct {
    const char *name;
    Cursor attributes;
    size_t end; /* the first element that is not inside it */
} Element;

typedef struct {
    JfrMetadata *metadata;
    VEC(const char *) strings;
    VEC(Element) elements; /* each before its children */
    Error *error;
} MetadataParser;

#define foreach_child(child, parser, parent)                                                                           \
    for (const Element *(child) = (parent) + 1; (child) < (parser)->elements.items + (parent)->end;                    \
         (child) = (parser)->elements.items + (child)->end)

static bool fail_damaged(MetadataParser *parser)
{
    return fail(parser->error, "its metadata is damaged");
}

static bool fail_too_deep(MetadataParser *parser)
{
    return fail(parser->error, "its metadata is nested more than %d deep, which is the limit", LIMIT_JFR_NESTING);
}

static const char *take_name(const MetadataParser *parser, Cursor *bytes)
{
    const uint64_t index = jfr_take_integer(bytes);
    bytes->overrun |= index >= parser->strings.count;
    return bytes->overrun ? "" : parser->strings.items[index];
}

static bool read_element(MetadataParser *parser, Cursor *bytes, unsigned nesting) /* NOLINT(misc-no-recursion) */
{
    if (nesting > LIMIT_JFR_NESTING)
        return fail_too_deep(parser);
    const size_t index = parser->elements.count;
    const char *name = take_name(parser, bytes);
    vec_push(&parser->elements, (Element){name, *bytes, 0});
    jfr_skip_integers(bytes, 2 * jfr_take_count(bytes));
    for (size_t children = jfr_take_count(bytes); children; children--)
        if (!read_element(parser, bytes, nesting + 1))
            return false;
    parser->elements.items[index].end = parser->elements.count;
    return !bytes->overrun || fail_damaged(parser);
}

/* Empty if it has none of that name. */
static const char *attribute(const MetadataParser *parser, const Element *element, const char *name)
{
    Cursor bytes = element->attributes;
    for (size_t count = jfr_take_count(&bytes); count; count--) {
        const char *key = take_name(parser, &bytes), *value = take_name(parser, &bytes);
        if (text_equal(key, name))
            return value;
    }
    return "";
}

static uint64_t id_attribute(const MetadataParser *parser, const Element *element, const char *name)
{
    uint64_t id;
    return parse_unsigned(attribute(parser, element, name), UINT64_MAX, &id) ? id : UINT64_MAX;
}

static void declare_type(MetadataParser *parser, const Element *element)
{
    static const char *const names[JFR_STRUCT] = {"long",  "int",    "short",           "char", "byte", "boolean",
                                                  "float", "double", "java.lang.String"};
    enum { SMALL_IDS = 4096 };
    JfrMetadata *metadata = parser->metadata;
    JfrType type = {attribute(parser, element, "name"), vec_next_index(&metadata->types),
                    .is_event = text_equal(attribute(parser, element, "superType"), "jdk.jfr.Event")};
    while (type.kind < JFR_STRUCT && !text_equal(type.name, names[type.kind]))
        type.kind++;
    const uint64_t id = id_attribute(parser, element, "id");
    while (id < SMALL_IDS && metadata->by_small_id.count <= id)
        vec_push(&metadata->by_small_id, NONE);
    if (id < SMALL_IDS)
        metadata->by_small_id.items[id] = type.index;
    else
        map_set(&metadata->by_id, id, 0, type.index);
    vec_push(&metadata->types, type);
}

static void annotate(JfrField *field, const char *annotation, const char *value)
{
    static const struct {
        const char *annotation, *value;
        JfrContent content;
        uint32_t nanoseconds;
    } meanings[] = {{"jdk.jfr.DataAmount", "BYTES", JFR_BYTES, 0},
                    {"jdk.jfr.DataAmount", "", JFR_BYTES, 0},
                    {"jdk.jfr.MemoryAddress", "", JFR_ADDRESS, 0},
                    {"jdk.jfr.Timestamp", "TICKS", JFR_TICKS_STAMP, 0},
                    {"jdk.jfr.Timespan", "TICKS", JFR_TICKS_SPAN, 0},
                    {"jdk.jfr.Timespan", "", JFR_TIMESPAN, 1},
                    {"jdk.jfr.Timespan", "NANOSECONDS", JFR_TIMESPAN, 1},
                    {"jdk.jfr.Timespan", "MICROSECONDS", JFR_TIMESPAN, 1000},
                    {"jdk.jfr.Timespan", "MILLISECONDS", JFR_TIMESPAN, 1000000},
                    {"jdk.jfr.Timespan", "SECONDS", JFR_TIMESPAN, 1000000000}};
    field->is_unsigned |= text_equal(annotation, "jdk.jfr.Unsigned");
    for (size_t i = 0; i < ARRAY_LENGTH(meanings); i++) {
        if (text_equal(annotation, meanings[i].annotation) && text_equal(value, meanings[i].value)) {
            field->content = meanings[i].content;
            field->nanoseconds = meanings[i].nanoseconds;
        }
    }
}

static bool read_field(MetadataParser *parser, const Element *element, JfrField *field)
{
    const char *dimension = attribute(parser, element, "dimension");
    *field = (JfrField){attribute(parser, element, "name"),
                        jfr_type_with_id(parser->metadata, id_attribute(parser, element, "class")),
                        .is_constant = text_equal(attribute(parser, element, "constantPool"), "true"),
                        .is_array = *dimension && !text_equal(dimension, "0")};
    foreach_child(child, parser, element)
    {
        const JfrType *annotation = jfr_type_with_id(parser->metadata, id_attribute(parser, child, "class"));
        if (annotation)
            annotate(field, annotation->name, attribute(parser, child, "value"));
    }
    return field->type || fail_damaged(parser);
}

static bool define_type(MetadataParser *parser, const Element *element, JfrType *type)
{
    size_t count = 0;
    foreach_child(child, parser, element) count += text_equal(child->name, "field");
    if (count > LIMIT_JFR_FIELDS)
        return fail(parser->error, "one of its types has more than %d fields, which is the limit", LIMIT_JFR_FIELDS);
    type->items = arena_alloc(&parser->metadata->memory, count * sizeof *type->items);
    foreach_child(child, parser, element) if (text_equal(child->name, "field") &&
                                              !read_field(parser, child, &type->items[type->count++])) return false;
    type->is_all_integers = type->kind == JFR_STRUCT;
    vec_foreach (field, type)
        type->is_all_integers &= jfr_field_is_one_integer(field);
    return true;
}

/* With no type inside itself and no field that takes no bytes, reading a value takes time in proportion to its size. */
static bool measure_nesting(MetadataParser *parser, JfrType *type, unsigned outside) /* NOLINT(misc-no-recursion) */
{
    if (outside + type->nesting > LIMIT_JFR_NESTING)
        return fail_too_deep(parser);
    if (type->nesting || type->kind != JFR_STRUCT)
        return true;
    uint8_t deepest = 0;
    vec_foreach (field, type) {
        JfrType *inner = &parser->metadata->types.items[field->type->index];
        if (field->is_constant)
            continue;
        if (inner->kind == JFR_STRUCT && !inner->count)
            return fail_damaged(parser);
        if (!measure_nesting(parser, inner, outside + 1))
            return false;
        deepest = MAX(deepest, inner->nesting);
    }
    type->nesting = (uint8_t)(deepest + 1);
    return true;
}

static bool read_types(MetadataParser *parser)
{
    JfrMetadata *metadata = parser->metadata;
    vec_foreach (element, &parser->elements)
        if (text_equal(element->name, "class"))
            declare_type(parser, element);
    size_t defined = 0;
    vec_foreach (element, &parser->elements)
        if (text_equal(element->name, "class") && !define_type(parser, element, &metadata->types.items[defined++]))
            return false;
    vec_foreach (type, &metadata->types) {
        metadata->string = type->kind == JFR_STRING ? type : metadata->string;
        if (!measure_nesting(parser, type, 0))
            return false;
    }
    return true;
}

bool jfr_metadata_read(JfrMetadata *metadata, Cursor bytes, Error *error)
{
    if (cursor_left(&bytes) > LIMIT_JFR_METADATA)
        return fail(error, "its metadata is larger than %u MiB, which is the limit", LIMIT_JFR_METADATA >> 20);
    MetadataParser parser = {metadata, .error = error};
    AUTO_BUFFER text = {0};
    for (size_t count = jfr_take_count(&bytes); count && !bytes.overrun; count--) {
        text.count = 0;
        bytes.overrun |= !jfr_take_string(&bytes, &text);
        vec_push(&parser.strings, text.count ? arena_strdup(&metadata->memory, buffer_string(&text)) : "");
    }
    const bool good = read_element(&parser, &bytes, 0) && read_types(&parser);
    vec_free(&parser.strings);
    vec_free(&parser.elements);
    return good;
}

void jfr_metadata_free(JfrMetadata *metadata)
{
    vec_free(&metadata->types);
    vec_free(&metadata->by_small_id);
    map_free(&metadata->by_id);
    arena_free(&metadata->memory);
    *metadata = (JfrMetadata){0};
}

uint32_t jfr_field_named(const JfrType *type, const char *name)
{
    for (uint32_t i = 0; i < type->count; i++)
        if (*type->items[i].name == *name && text_equal(type->items[i].name, name))
            return i;
    return NONE;
}
