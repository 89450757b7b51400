#include "readers/jfr/stacks.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/names/java_name.h"

typedef enum { FRAME_PLAIN, FRAME_INLINED, FRAME_KERNEL } FrameType;

static char *string_of(const JfrChunk *chunk, JfrValue value, Buffer *text)
{
    text->count = 0;
    jfr_add_string(chunk, value, text);
    return buffer_string(text);
}

static FrameType frame_type(JfrStacks *stacks, const JfrChunk *chunk, JfrValue type)
{
    if (type.constant && type.constant->id <= FRAME_KERNEL)
        return type.constant->id;
    const char *name = string_of(chunk, type, &stacks->text);
    const FrameType found = text_equal(name, "Inlined")  ? FRAME_INLINED
                            : text_equal(name, "Kernel") ? FRAME_KERNEL
                                                         : FRAME_PLAIN;
    if (type.constant)
        type.constant->id = found;
    return found;
}

/* JFR names no files, so this is where Java's rules put the outermost class. Whatever the class is called, the path is
 * relative and has no dots but its suffix's. NULL for a class that was generated. */
static const char *source_path(JfrStacks *stacks, const char *class)
{
    const size_t length = strcspn(class, "$");
    Buffer *path = &stacks->text;
    path->count = 0;
    for (size_t i = 0; i < length; i++)
        vec_push(path, class[i] == '.' ? '/' : class[i]);
    if (!length || *path->items == '/' || vec_last(path) == '/' || strstr(class, "$$Lambda"))
        return NULL;
    buffer_add(path, ".java");
    return intern_name(builder_strings(stacks->tables->builder), buffer_string(path));
}

/* async-profiler writes a native function as a method whose class is its library, with a descriptor that cannot be. */
static JfrMethod describe_method(JfrStacks *stacks, const JfrChunk *chunk, JfrValue value, FrameType type)
{
    NamedTables *tables = stacks->tables;
    const char *class = string_of(chunk, jfr_member(chunk, jfr_member(chunk, value, "type"), "name"), &stacks->class);
    const char *descriptor = string_of(chunk, jfr_member(chunk, value, "descriptor"), &stacks->text);
    const bool is_kernel = type == FRAME_KERNEL || text_equal(descriptor, "(Lk;)L;");
    const bool is_java = *class && !is_kernel && !text_equal(descriptor, "()L;");
    AUTO_BUFFER name = {0};
    if (is_java) {
        java_class_name(slice_of(class), &name);
        buffer_add(&name, ".");
    }
    jfr_add_string(chunk, jfr_member(chunk, value, "name"), &name);
    if (is_java)
        java_parameters(slice_of(descriptor), &name);
    const uint32_t dso = is_kernel            ? named_dso(tables, NULL, DSO_KERNEL)
                         : is_java || !*class ? named_dso(tables, "[java]", DSO_JIT)
                                              : named_dso(tables, class, DSO_FILE);
    return (JfrMethod){intern_name(builder_strings(tables->builder), name.count ? buffer_string(&name) : "[unknown]"),
                       is_java ? source_path(stacks, class) : NULL, dso};
}

static uint32_t method_id(JfrStacks *stacks, const JfrChunk *chunk, JfrValue value, FrameType type)
{
    if (value.constant && value.constant->id < stacks->methods.entries.count)
        return value.constant->id;
    const JfrMethod method = describe_method(stacks, chunk, value, type);
    const uint32_t id = intern(&stacks->methods, &method, sizeof method);
    if (value.constant)
        value.constant->id = id;
    return id;
}

static const JfrMethod *method_at(const JfrStacks *stacks, uint32_t id)
{
    return interned(&stacks->methods, id);
}

static uint32_t location_of(JfrStacks *stacks, uint32_t id)
{
    InlineChain *chain = &stacks->chains.items[id];
    if (chain->location != NONE)
        return chain->location;
    NamedFrame frames[LIMIT_INLINE_DEPTH], *end = frames + LIMIT_INLINE_DEPTH, *first = end;
    for (; id != NONE; id = stacks->chains.items[id].inner) {
        const InlineChain *link = &stacks->chains.items[id];
        const JfrMethod *method = method_at(stacks, link->method);
        *--first = (NamedFrame){method->name, .file = link->line ? method->file : NULL, .line = link->line};
    }
    const uint32_t dso = (uint32_t)method_at(stacks, chain->method)->dso;
    return chain->location = named_location(stacks->tables, dso, 0, first, (size_t)(end - first));
}

/* The frames that wait for the one that they were inlined into. */
typedef struct {
    uint32_t chain, count;
} Inlined;

static void end_location(JfrStacks *stacks, Inlined *inlined)
{
    if (inlined->count)
        vec_push(&stacks->locations, location_of(stacks, inlined->chain));
    *inlined = (Inlined){NONE, 0};
}

/* In one location, a function inside itself would be taken for a part of it, but here that is a recursive call. */
static bool can_hold(const JfrStacks *stacks, uint32_t method, Inlined inlined)
{
    const JfrMethod *outer = method_at(stacks, method);
    const JfrMethod *inner = method_at(stacks, stacks->chains.items[inlined.chain].method);
    return outer->name != inner->name && outer->dso == inner->dso && inlined.count < LIMIT_INLINE_DEPTH;
}

static void add_frame(JfrStacks *stacks, uint32_t method, uint32_t line, Inlined *inlined)
{
    if (inlined->count && !can_hold(stacks, method, *inlined))
        end_location(stacks, inlined);
    const uint32_t fresh = vec_next_index(&stacks->chains);
    const uint32_t chain = map_intern(&stacks->chain_ids, (uint64_t)method << 32 | line, inlined->chain, fresh);
    if (chain == fresh)
        vec_push(&stacks->chains, (InlineChain){method, line, inlined->chain, NONE});
    *inlined = (Inlined){chain, inlined->count + 1};
}

static void read_frames(JfrStacks *stacks, const JfrChunk *chunk, const JfrField *array, Cursor bytes)
{
    enum { METHOD, LINE, TYPE, PARTS };
    const JfrType *type = array->type;
    const uint32_t fields[PARTS] = {jfr_field_named(type, "method"), jfr_field_named(type, "lineNumber"),
                                    jfr_field_named(type, "type")};
    Inlined inlined = {NONE, 0};
    for (size_t count = jfr_take_count(&bytes); count && stacks->locations.count <= LIMIT_STACK_DEPTH; count--) {
        const uint8_t *starts[LIMIT_JFR_FIELDS];
        Cursor constant, *frame = &bytes;
        if (array->is_constant) {
            const JfrConstant *found = jfr_constant(chunk, type, jfr_take_integer(&bytes));
            constant = (Cursor){found ? found->at : chunk->events.end, chunk->events.end, .big_endian = true};
            frame = &constant;
        }
        jfr_find_fields(frame, type, starts);
        JfrValue parts[PARTS] = {{0}};
        for (size_t i = 0; i < PARTS; i++)
            if (fields[i] != NONE)
                parts[i] = jfr_value(chunk, &type->items[fields[i]], starts[fields[i]]);
        const FrameType kind = frame_type(stacks, chunk, parts[TYPE]);
        const int64_t line = jfr_number(chunk, parts[LINE], false);
        add_frame(stacks, method_id(stacks, chunk, parts[METHOD], kind), (uint32_t)CLAMP(line, 0, INT32_MAX), &inlined);
        if (kind != FRAME_INLINED)
            end_location(stacks, &inlined);
    }
    end_location(stacks, &inlined);
}

uint32_t jfr_stack(JfrStacks *stacks, const JfrChunk *chunk, JfrValue trace)
{
    if (trace.constant && trace.constant->id < builder_draft(stacks->tables->builder)->stacks.count)
        return trace.constant->id;
    const uint32_t frames = trace.type ? jfr_field_named(trace.type, "frames") : NONE;
    if (frames == NONE || !trace.type->items[frames].is_array)
        return NONE;
    stacks->locations.count = 0;
    read_frames(stacks, chunk, &trace.type->items[frames], jfr_field_bytes(chunk, trace, frames));
    if (!stacks->locations.count)
        return NONE;
    const bool is_truncated = jfr_number(chunk, jfr_member(chunk, trace, "truncated"), false);
    const uint32_t stack = named_stack(stacks->tables, stacks->locations.items, stacks->locations.count,
                                       is_truncated ? END_MAX_STACK : END_RECORDED);
    if (trace.constant)
        trace.constant->id = stack;
    return stack;
}

void jfr_stacks_free(JfrStacks *stacks)
{
    interner_free(&stacks->methods);
    vec_free(&stacks->chains);
    map_free(&stacks->chain_ids);
    vec_free(&stacks->locations);
    vec_free(&stacks->class);
    vec_free(&stacks->text);
}
