#include "readers/jfr/stacks.h"

#include "base/limits.h"
#include "base/text.h"

typedef enum { FRAME_PLAIN, FRAME_INLINED, FRAME_KERNEL } FrameType;

/* What a frame does to the stack that is being read. */
typedef struct {
    uint32_t location; /* that it completes, or NONE */
    uint32_t chain;    /* that waits for the next frame, or NONE */
} StackEdit;

/* Those bytes of a frame that matter. */
typedef struct {
    uint64_t low, high;
} FrameKey;

/* A chunk has millions of frames, but few distinct ones. So their bytes are looked up before they are decoded. */
typedef struct SeenFrame {
    FrameKey key;
    uint32_t chunk_number, chain_before;
    StackEdit effect;
} SeenFrame;

enum { SEEN_BITS = 14, PEEKED_BYTES = 16, FRAME_INTEGERS = 4 };

static FrameType frame_type(const JfrChunk *chunk, JfrValue type)
{
    if (type.constant && type.constant->id <= FRAME_KERNEL)
        return type.constant->id;
    AUTO_BUFFER text = {0};
    jfr_add_string(chunk, type, &text);
    const char *name = buffer_string(&text);
    const FrameType found = text_equal(name, "Inlined")  ? FRAME_INLINED
                            : text_equal(name, "Kernel") ? FRAME_KERNEL
                                                         : FRAME_PLAIN;
    if (type.constant)
        type.constant->id = found;
    return found;
}

static uint32_t add_location(JfrStacks *stacks, uint32_t id)
{
    NamedFrame frames[LIMIT_INLINE_DEPTH];
    const InlineChain *chains = stacks->chains.items, *whole = &chains[id];
    for (; id != NONE; id = chains[id].inner) {
        const JfrMethod *method = &stacks->methods.items[chains[id].method];
        frames[chains[id].length - 1] =
            (NamedFrame){method->name, .file = chains[id].line ? method->file : NULL, .line = chains[id].line};
    }
    return named_location(stacks->methods.tables, stacks->methods.items[whole->method].dso, 0, frames, whole->length);
}

static uint32_t location_of(JfrStacks *stacks, uint32_t id)
{
    InlineChain *chain = &stacks->chains.items[id];
    if (chain->location == NONE)
        chain->location = add_location(stacks, id);
    return chain->location;
}

/* In one location, a function inside itself would be taken for a part of it, but here that is a recursive call. */
static bool can_hold(const JfrStacks *stacks, uint32_t method, const InlineChain *chain)
{
    const JfrMethod *outer = &stacks->methods.items[method], *inner = &stacks->methods.items[chain->method];
    return outer->name != inner->name && outer->dso == inner->dso && chain->length < LIMIT_INLINE_DEPTH;
}

typedef struct {
    uint32_t method, line;
    bool is_inlined;
} JfrFrame;

static JfrFrame decode_frame(JfrStacks *stacks, const JfrChunk *chunk, Cursor *bytes)
{
    const JfrType *type = stacks->frame_type;
    const uint8_t *starts[LIMIT_JFR_FIELDS];
    jfr_find_fields(bytes, type, starts);
    const FrameType kind = frame_type(chunk, jfr_found_value(chunk, type, starts, stacks->type_field));
    const int64_t line = jfr_number(chunk, jfr_found_value(chunk, type, starts, stacks->line_field), false);
    const JfrValue method = jfr_found_value(chunk, type, starts, stacks->method_field);
    return (JfrFrame){jfr_method(&stacks->methods, chunk, method, kind == FRAME_KERNEL),
                      (uint32_t)CLAMP(line, 0, INT32_MAX), kind == FRAME_INLINED};
}

static StackEdit effect_of(JfrStacks *stacks, JfrFrame frame, uint32_t inner)
{
    const uint32_t fresh = vec_next_index(&stacks->chains);
    const uint32_t chain = map_intern(&stacks->chain_ids, (uint64_t)frame.method << 32 | frame.line, inner, fresh);
    if (chain == fresh) {
        const uint32_t length = inner == NONE ? 1 : stacks->chains.items[inner].length + 1;
        vec_push(&stacks->chains, (InlineChain){frame.method, frame.line, inner, length, NONE});
    }
    return frame.is_inlined ? (StackEdit){NONE, chain} : (StackEdit){location_of(stacks, chain), NONE};
}

/* A frame is usually four integers: the method, the line, the place in the bytecode, and the type. This finds them
 * without a branch, from the bits that mark each one's last byte. Returns the frame's size, or 0 if it is unusual. */
static inline size_t peek_frame(const uint8_t *at, bool with_line, FrameKey *key)
{
    const uint64_t low = load_u64(at, false), high = load_u64(at + 8, false);
    const uint64_t marks = 0x8080808080808080U, gather = 0x0002040810204081U;
    const uint32_t method = (uint32_t)((~low & marks) * gather >> 56 | (~high & marks) * gather >> 56 << 8) | 0xf0000;
    const uint32_t line = method & (method - 1), place = line & (line - 1), type = place & (place - 1);
    const unsigned ends[] = {(unsigned)__builtin_ctz(method), (unsigned)__builtin_ctz(line),
                             (unsigned)__builtin_ctz(place), (unsigned)__builtin_ctz(type)};
    /* A ninth byte is a last one whatever its mark. */
    if (ends[3] >= PEEKED_BYTES || ends[3] != ends[2] + 1 || ends[0] > 8 || ends[1] - ends[0] > 9 ||
        ends[2] - ends[1] > 9)
        return 0;
    const unsigned bits = 8 * (with_line ? ends[1] : ends[0]) + 8;
    key->low = low & UINT64_MAX >> (64 - MIN(bits, 64));
    key->high = (high & ((1ULL << (MAX(bits, 64) - 64)) - 1)) | (uint64_t)at[ends[3]] << 56;
    return ends[3] + 1;
}

/* The locations so far, with room to tell that they are too many. */
typedef struct {
    uint32_t locations[LIMIT_STACK_DEPTH + 3];
    size_t depth;
} JavaStack;

/* It adds the waiting chain to the trace if the frame cannot hold that. */
static StackEdit take_new_frame(JfrStacks *stacks, const JfrChunk *chunk, Cursor *bytes, uint32_t chain,
                                JavaStack *trace)
{
    const JfrFrame frame = decode_frame(stacks, chunk, bytes);
    if (chain == NONE || can_hold(stacks, frame.method, &stacks->chains.items[chain]))
        return effect_of(stacks, frame, chain);
    trace->locations[trace->depth++] = location_of(stacks, chain);
    return effect_of(stacks, frame, NONE);
}

static void read_frames(JfrStacks *stacks, const JfrChunk *chunk, Cursor bytes, JavaStack *trace)
{
    const bool is_usual = stacks->has_usual_frames, with_line = stacks->line_field != NONE;
    const uint32_t chunk_number = stacks->chunk_number;
    SeenFrame *const table = stacks->seen;
    size_t count = jfr_take_count(&bytes), depth = 0;
    StackEdit effect = {NONE, NONE};
    uint64_t inlined_hash = 0; /* stands for effect.chain, so that no lookup waits for the one before it */
    for (const uint8_t *at = bytes.at, *end = bytes.end; count && depth <= LIMIT_STACK_DEPTH; count--) {
        FrameKey key = {0};
        const uint32_t before = effect.chain;
        const size_t size = is_usual && end - at >= PEEKED_BYTES ? peek_frame(at, with_line, &key) : 0;
        const uint64_t hash = ((key.low ^ key.high) + (inlined_hash >> 20)) * 0x9e3779b97f4a7c15U;
        SeenFrame *seen = &table[hash >> (64 - SEEN_BITS)];
        if (size && seen->key.low == key.low && seen->key.high == key.high && seen->chain_before == before &&
            seen->chunk_number == chunk_number) {
            effect = seen->effect;
            at += size;
        } else {
            bytes.at = at;
            trace->depth = depth;
            effect = take_new_frame(stacks, chunk, &bytes, before, trace);
            if (size && trace->depth == depth)
                *seen = (SeenFrame){key, chunk_number, before, effect};
            if (effect.chain != NONE)
                stacks->inlined_type = (uint8_t)(key.high >> 56);
            at = bytes.at;
            depth = trace->depth;
        }
        inlined_hash = hash & -(uint64_t)(key.high >> 56 == stacks->inlined_type);
        trace->locations[depth] = effect.location;
        depth += effect.location != NONE;
    }
    if (effect.chain != NONE)
        trace->locations[depth++] = location_of(stacks, effect.chain);
    trace->depth = depth;
}

/* Writers other than the JDK make a constant of each frame. */
static void read_constant_frames(JfrStacks *stacks, const JfrChunk *chunk, Cursor keys, JavaStack *trace)
{
    StackEdit effect = {NONE, NONE};
    for (size_t count = jfr_take_count(&keys); count && trace->depth <= LIMIT_STACK_DEPTH; count--) {
        const JfrConstant *frame = jfr_constant(chunk, stacks->frame_type, jfr_take_integer(&keys));
        Cursor bytes = {frame ? frame->at : keys.end, keys.end, .big_endian = true};
        effect = take_new_frame(stacks, chunk, &bytes, effect.chain, trace);
        if (effect.location != NONE)
            trace->locations[trace->depth++] = effect.location;
    }
    if (effect.chain != NONE)
        trace->locations[trace->depth++] = location_of(stacks, effect.chain);
}

void jfr_stacks_start_chunk(JfrStacks *stacks)
{
    stacks->frame_type = NULL;
}

static void use_frame_type(JfrStacks *stacks, const JfrType *type)
{
    if (!stacks->seen)
        stacks->seen = xcalloc((size_t)1 << SEEN_BITS, sizeof *stacks->seen);
    stacks->chunk_number++;
    stacks->frame_type = type;
    stacks->method_field = jfr_field_named(type, "method");
    stacks->line_field = jfr_field_named(type, "lineNumber");
    stacks->type_field = jfr_field_named(type, "type");
    stacks->has_usual_frames = type->is_all_integers && type->count == FRAME_INTEGERS && stacks->method_field == 0 &&
                               stacks->line_field == 1 && stacks->type_field == FRAME_INTEGERS - 1;
    if (!(stacks->methods.tables->draft->has & NEEDS_LINES))
        stacks->line_field = NONE; /* which leaves far fewer distinct frames and stacks */
}

static uint32_t add_stack(JfrStacks *stacks, const JfrChunk *chunk, JfrValue value)
{
    const uint32_t field = jfr_field_named(value.type, "frames");
    const JfrField *frames = field == NONE ? NULL : &value.type->items[field];
    if (!frames || !frames->is_array)
        return NONE;
    if (frames->type != stacks->frame_type)
        use_frame_type(stacks, frames->type);
    JavaStack trace;
    trace.depth = 0;
    (frames->is_constant ? read_constant_frames : read_frames)(stacks, chunk, jfr_field_bytes(chunk, value, field),
                                                               &trace);
    const bool is_truncated = jfr_number(chunk, jfr_member(chunk, value, "truncated"), false);
    return trace.depth ? named_stack(stacks->methods.tables, trace.locations, trace.depth,
                                     is_truncated ? END_JFR_DEPTH : END_RECORDED)
                       : NONE;
}

uint32_t jfr_stack(JfrStacks *stacks, const JfrChunk *chunk, JfrValue trace)
{
    if (trace.constant && trace.constant->id < stacks->methods.tables->draft->stacks.count)
        return trace.constant->id;
    const uint32_t stack = trace.type ? add_stack(stacks, chunk, trace) : NONE;
    if (trace.constant)
        trace.constant->id = stack;
    return stack;
}

void jfr_stacks_free(JfrStacks *stacks)
{
    jfr_methods_free(&stacks->methods);
    vec_free(&stacks->chains);
    map_free(&stacks->chain_ids);
    free(stacks->seen);
}
