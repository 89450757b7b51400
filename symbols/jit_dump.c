#include "symbols/jit_dump.h"

#include "base/limits.h"
#include "base/sort.h"

enum { MAGIC = 0x4a695444, HEADER_SIZE = 40, RECORD_HEAD = 16, FLAG_CYCLE_TIMES = 1 };
enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO, CODE_CLOSE, UNWINDING_INFO };

typedef struct {
    JitDump *dump;
    Map lines_by_address; /* those that wait for their load */
    VEC(Cursor) lines;
    Cursor eh_frame; /* for the next load */
    Map by_code_index, by_time;
    uint64_t time; /* of the latest load */
    bool has_no_more_loads;
} JitDumpReader;

static bool is_sound_range(uint64_t start, uint64_t size)
{
    return size && size <= LIMIT_JIT_FUNCTION_SIZE && start < JIT_ADDRESS_LIMIT - size;
}

static void place(JitDump *dump, uint64_t time, uint64_t start, uint32_t function, bool leaves)
{
    Symbol symbol = dump->functions.items[function].symbol;
    symbol.end += start - symbol.start;
    symbol.start = start;
    vec_push(&dump->placements, (JitPlacement){time, symbol, leaves ? NONE : function});
}

/* perf's agent names a method by its class's signature, its own name and its descriptor. */
static bool is_java_method(const char *name)
{
    const char *class_end = *name == 'L' ? strchr(name, ';') : NULL;
    return class_end && strchr(class_end, '(');
}

static Cursor take_waiting_lines(JitDumpReader *reader, uint64_t address)
{
    uint32_t index = map_get(&reader->lines_by_address, address, 0);
    Cursor none = cursor_over(NULL, 0, false), lines = index == NONE ? none : reader->lines.items[index];
    if (index != NONE)
        reader->lines.items[index] = none;
    return lines;
}

static bool read_load(JitDumpReader *reader, uint64_t time, Cursor body)
{
    JitDump *dump = reader->dump;
    cursor_take(&body, 16); /* pid, tid, and an address that writers leave 0 or make equal to the next */
    uint64_t start = cursor_u64(&body), size = cursor_u64(&body), code_index = cursor_u64(&body);
    const char *name = cursor_text(&body);
    if (!name)
        return false;
    name = intern_bytes(&dump->names, name, strnlen(name, LIMIT_NAME_READ));
    JitFunction function = {{start, start + size, name, NULL, STB_GLOBAL, true},
                            start,
                            cursor_take(&body, size),
                            take_waiting_lines(reader, start),
                            reader->eh_frame};
    reader->eh_frame = cursor_over(NULL, 0, false);
    if (!is_sound_range(start, size))
        return true;
    /* A forked child may write its copy of the parent's buffer to the same file. */
    uint32_t index = vec_next_index(&dump->functions),
             twin = map_intern(&reader->by_time, time, (uint32_t)start, index);
    if (twin != index && dump->functions.items[twin].symbol.name == name &&
        dump->functions.items[twin].loaded_at == start)
        return true;
    if (dump->writer == JIT_OTHER && is_java_method(name))
        dump->writer = JIT_JVM;
    map_set(&reader->by_code_index, code_index, 0, index);
    vec_push(&dump->functions, function);
    place(dump, time, start, index, false);
    return true;
}

static bool read_move(JitDumpReader *reader, uint64_t time, Cursor body)
{
    cursor_take(&body, 16);
    uint64_t from = cursor_u64(&body), to = cursor_u64(&body);
    cursor_u64(&body); /* the size, which cannot change */
    uint32_t index = map_get(&reader->by_code_index, cursor_u64(&body), 0);
    if (body.overrun || index == NONE)
        return !body.overrun;
    const Symbol *symbol = &reader->dump->functions.items[index].symbol;
    if (is_sound_range(from, symbol->end - symbol->start) && is_sound_range(to, symbol->end - symbol->start)) {
        place(reader->dump, time, from, index, true);
        place(reader->dump, time, to, index, false);
    }
    return true;
}

static bool read_debug_info(JitDumpReader *reader, Cursor body)
{
    map_set(&reader->lines_by_address, cursor_u64(&body), 0, vec_next_index(&reader->lines));
    vec_push(&reader->lines, body);
    return !body.overrun;
}

/* The table comes first and its index last, whatever perf's specification says. */
static bool read_unwinding_info(JitDumpReader *reader, Cursor body)
{
    uint64_t size = cursor_u64(&body), index_size = cursor_u64(&body);
    cursor_u64(&body);
    Cursor data = cursor_slice(&body, size);
    reader->eh_frame = cursor_slice(&data, size - MIN(size, index_size));
    return !body.overrun;
}

/* CODE_CLOSE unloads nothing, so it is skipped like a record of an unknown kind. */
static bool read_record(JitDumpReader *reader, uint32_t kind, uint64_t time, Cursor body)
{
    switch (kind) {
    case CODE_LOAD:
        return read_load(reader, time, body);
    case CODE_MOVE:
        return read_move(reader, time, body);
    case DEBUG_INFO:
        return read_debug_info(reader, body);
    case UNWINDING_INFO:
        return read_unwinding_info(reader, body);
    default:
        return true;
    }
}

/* A writer that maps its file makes it longer than it needs to be. */
static bool is_all_zeros(Cursor bytes)
{
    while (cursor_left(&bytes))
        if (cursor_u8(&bytes))
            return false;
    return true;
}

typedef struct {
    uint32_t kind;
    uint64_t time;
    Cursor body;
} JitRecord;

static bool take_record(Cursor *bytes, JitRecord *record)
{
    record->kind = cursor_u32(bytes);
    uint32_t size = cursor_u32(bytes);
    record->time = cursor_u64(bytes);
    size = record->kind == MAGIC ? HEADER_SIZE : size; /* again from a forked child */
    if (size >= RECORD_HEAD)
        record->body = cursor_slice(bytes, size - RECORD_HEAD);
    return size >= RECORD_HEAD && !bytes->overrun;
}

/* Whether its name and code fill it, but for padding. */
static bool is_whole_load(Cursor body)
{
    enum { PADDING = 8 };
    cursor_take(&body, 24);
    uint64_t size = cursor_u64(&body);
    cursor_u64(&body);
    cursor_text(&body);
    return size && cursor_take(&body, size) && !body.overrun && cursor_left(&body) < PADDING;
}

/* Whether a load of this process starts here, or the records that go before one. */
static bool leads_to_load(const JitDump *dump, Cursor bytes)
{
    JitRecord record;
    for (int left = 3; left && take_record(&bytes, &record); left--) {
        if (record.kind == CODE_LOAD)
            return cursor_u32(&(Cursor){record.body.at, record.body.end, bytes.big_endian, false}) == dump->pid &&
                   is_whole_load(record.body);
        if (record.kind != DEBUG_INFO && record.kind != UNWINDING_INFO)
            break;
    }
    return false;
}

static bool is_credible(const JitDumpReader *reader, Cursor bytes)
{
    const uint64_t hours = 1ULL << 44;
    JitRecord record;
    if (!take_record(&bytes, &record) || record.kind == MAGIC)
        return record.kind == MAGIC;
    bool is_in_time = !reader->time || record.time - reader->time + hours < 2 * hours;
    return record.kind <= UINT8_MAX && is_in_time && (record.kind != CODE_LOAD || is_whole_load(record.body));
}

static void note_damage(JitDump *dump, const uint8_t *at, const char *damage)
{
    if (dump->damage)
        return;
    dump->damage = damage;
    dump->damage_offset = (uint64_t)(at - (const uint8_t *)dump->bytes.items);
}

/* When CPython forks, both processes write what stdio held, and that starts in the middle of a record. */
static void skip_to_next_load(JitDumpReader *reader, Cursor *bytes)
{
    enum { STDIO_BUFFER = 8192 };
    JitDump *dump = reader->dump;
    Cursor next = *bytes;
    while (cursor_left(&next) && !leads_to_load(dump, next))
        next.at++;
    reader->has_no_more_loads = !cursor_left(&next);
    if (reader->has_no_more_loads || next.at == bytes->at)
        return;
    size_t behind = MIN((size_t)(bytes->at - (const uint8_t *)dump->bytes.items), STDIO_BUFFER);
    if (dump->damage || !memmem(bytes->at - behind, behind, bytes->at, (size_t)(next.at - bytes->at))) {
        note_damage(dump, bytes->at, "is damaged");
        reader->eh_frame = cursor_over(NULL, 0, false);
    }
    *bytes = next;
}

static void read_records(JitDumpReader *reader, Cursor bytes)
{
    JitDump *dump = reader->dump;
    while (!is_all_zeros(bytes)) {
        if (!reader->has_no_more_loads && !is_credible(reader, bytes))
            skip_to_next_load(reader, &bytes);
        const uint8_t *start = bytes.at;
        JitRecord record;
        bool is_full = dump->placements.count + 2 > LIMIT_MAPPINGS;
        if (is_full || !take_record(&bytes, &record)) {
            note_damage(dump, start,
                        is_full         ? "has more loads than the limit"
                        : bytes.overrun ? "is cut off"
                                        : "is damaged");
            return;
        }
        if (!read_record(reader, record.kind, record.time, record.body))
            note_damage(dump, start, "is damaged");
        reader->time = record.kind == CODE_LOAD ? record.time : reader->time;
    }
}

const char *jit_dump_parse(JitDump *dump)
{
    const uint32_t padding_of_v8 = 0xdeadbeef;
    if (dump->bytes.count < HEADER_SIZE)
        return "is empty or cut off in its header; a runtime may write it only when it exits";
    dump->big_endian = load_u32((const uint8_t *)dump->bytes.items, true) == MAGIC;
    Cursor bytes = cursor_over(dump->bytes.items, dump->bytes.count, dump->big_endian);
    if (cursor_u32(&bytes) != MAGIC)
        return "is no jitdump";
    uint32_t version = cursor_u32(&bytes), size = cursor_u32(&bytes);
    dump->elf_machine = cursor_u32(&bytes);
    dump->writer = cursor_u32(&bytes) == padding_of_v8 ? JIT_V8 : JIT_OTHER;
    dump->pid = cursor_u32(&bytes);
    dump->created = cursor_u64(&bytes);
    dump->has_cycle_times = cursor_u64(&bytes) & FLAG_CYCLE_TIMES;
    if (version > 2)
        return "has a format newer than this version knows";
    if (size < HEADER_SIZE || !cursor_take(&bytes, size - HEADER_SIZE))
        return "has a damaged header";
    JitDumpReader reader = {.dump = dump, .eh_frame = cursor_over(NULL, 0, false)};
    read_records(&reader, bytes);
    sort_by_leading_key(dump->placements.items, dump->placements.count, sizeof(JitPlacement));
    map_free(&reader.lines_by_address);
    map_free(&reader.by_code_index);
    map_free(&reader.by_time);
    vec_free(&reader.lines);
    return NULL;
}

void jit_dump_free(JitDump *dump)
{
    vec_free(&dump->bytes);
    interner_free(&dump->names);
    vec_free(&dump->functions);
    vec_free(&dump->placements);
}
