#include "model/names/java_name.h"

/* A hidden class has its address after a slash, a dot or a plus, and in JFR a hash after that. The address differs
 * between processes, so it is dropped where a number tells the class from the others. */
static void add_class(Slice name, Buffer *text)
{
    Slice address = {MIN(slice_find(name, "/0x"), slice_find(name, ".0x")), name.end};
    address.start = MIN(address.start, slice_find(name, "+0x"));
    name.end = address.start;
    for (const char *at = name.start; at < name.end; at++)
        vec_push(text, *at == '/' ? '.' : *at);
    uint32_t number;
    if (slice_length(address) && !(slice_take_last_number(&name, '$', &number) && slice_ends_with(name, "$$Lambda"))) {
        buffer_add(text, "/");
        buffer_add_slice(text,
                         (Slice){address.start + 1, slice_find_any((Slice){address.start + 1, address.end}, "/.")});
    }
}

/* Reads one type of a descriptor, such as [Ljava/lang/String; or I. */
static bool take_type(Slice *descriptor, Buffer *text)
{
    static const char *const primitives[UINT8_MAX + 1] = {
        ['B'] = "byte", ['C'] = "char",  ['D'] = "double", ['F'] = "float",  ['I'] = "int",
        ['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean"};
    size_t dimensions = 0;
    while (slice_take(descriptor, "["))
        dimensions++;
    if (slice_take(descriptor, "L")) {
        Slice name = {descriptor->start, slice_find_any(*descriptor, ";")};
        add_class(name, text);
        descriptor->start = name.end;
        if (!slice_take(descriptor, ";"))
            return false;
    } else if (slice_length(*descriptor) && primitives[(unsigned char)*descriptor->start]) {
        buffer_add(text, primitives[(unsigned char)*descriptor->start++]);
    } else {
        return false;
    }
    while (dimensions--)
        buffer_add(text, "[]");
    return true;
}

/* (IJ)V, which OpenJ9 follows with the tier, as in _warm. */
static bool add_descriptor(Slice descriptor, Buffer *text)
{
    slice_take(&descriptor, "(");
    buffer_add(text, "(");
    for (bool is_first = true; !slice_take(&descriptor, ")"); is_first = false) {
        buffer_add(text, is_first ? "" : ", ");
        if (!take_type(&descriptor, text))
            return false;
    }
    buffer_add(text, ")");
    size_t end = text->count;
    bool has_result = take_type(&descriptor, text);
    text->count = end;
    return has_result && (!slice_length(descriptor) || *descriptor.start == '_' || *descriptor.start == ' ');
}

void java_class_name(Slice internal, Buffer *text)
{
    const size_t start = text->count;
    Slice array = internal;
    if (slice_starts_with(array, "[") && take_type(&array, text))
        return;
    text->count = start;
    add_class(internal, text);
}

void java_parameters(Slice descriptor, Buffer *text)
{
    const size_t start = text->count;
    if (!add_descriptor(descriptor, text))
        text->count = start;
}

static bool is_identifier(Slice text, const char *other_bytes)
{
    for (const char *at = text.start; at < text.end; at++)
        if (!is_word_byte(*at) && !strchr(other_bytes, *at))
            return false;
    return slice_length(text) > 0;
}

static bool add_method(Slice owner, Slice method, Buffer *text)
{
    add_class(owner, text);
    buffer_add(text, ".");
    buffer_add_slice(text, method);
    return is_identifier(owner, "./-+") && is_identifier(method, "<>-");
}

/* The agents write Lpackage/Class;method(I)V or Lpackage/Class;::method. With inlining unfolded, perf-map-agent writes
 * "inner in outer" or "outer->inner", which are no single method. */
static bool read_agent_form(Slice recorded, Buffer *text)
{
    Slice owner = {recorded.start + 1, slice_find_any(recorded, ";")}, rest = {owner.end + 1, recorded.end};
    if (!slice_take(&rest, "::"))
        slice_take(&rest, ".");
    Slice method = {rest.start, slice_find_any(rest, "(")}, descriptor = {method.end, rest.end};
    return slice_find(rest, " in ") == rest.end && add_method(owner, method, text) &&
           (!slice_length(descriptor) || add_descriptor(descriptor, text));
}

bool java_method_name(Slice recorded, Buffer *text)
{
    Slice head = {recorded.start, slice_find_any(recorded, "(")}, parameters = {head.end, recorded.end};
    if (slice_starts_with(head, "L") && slice_find_any(head, ";") < head.end)
        return read_agent_form(recorded, text);
    Slice owner = {head.start, slice_find(head, "::")}; /* perf-map-agent's, with the option dottedclass */
    if (owner.end < recorded.end && head.end == recorded.end)
        return slice_find_any(owner, ".") < owner.end && add_method(owner, (Slice){owner.end + 2, head.end}, text);
    /* HotSpot starts with the return type, and spells types as the source does. */
    const char *space = slice_find_any(head, " ");
    bool has_result = space < head.end;
    head.start = has_result ? space + 1 : head.start;
    const char *dot = memrchr(head.start, '.', slice_length(head));
    if (!dot || !slice_length(parameters) || !add_method((Slice){head.start, dot}, (Slice){dot + 1, head.end}, text))
        return false;
    if (!has_result)
        return add_descriptor(parameters, text);
    buffer_add_slice(text, parameters);
    return slice_ends_with(parameters, ")");
}

bool is_java_runtime_code(Slice recorded)
{
    static const char *const names[] = {JAVA_INTERPRETER,
                                        "adapters",
                                        "InlineCacheBuffer",
                                        "native signature handlers",
                                        "Signature Handler Temp Buffer",
                                        "C1 temporary CodeBuffer",
                                        "call_stub"};
    static const char *const starts[] = {"StubRoutines",   "I2C/C2I adapters", "MethodHandles adapters",
                                         "C1 Runtime ",    "C2 Runtime ",      "Shared Runtime ",
                                         "vtable ",        "itable ",          "jni_fast_Get",
                                         "g1_pre_barrier", "g1_post_barrier",  "shenandoah_"};
    static const char *const ends[] = {" stub", "_stub",         "Blob",         " throw_exception",
                                       "_Java", "_virtual_call", "_static_call", "_arraycopy"};
    bool is_known = false;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        is_known |= slice_is(recorded, names[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
        is_known |= slice_starts_with(recorded, starts[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(ends); i++)
        is_known |= slice_ends_with(recorded, ends[i]);
    return is_known;
}
