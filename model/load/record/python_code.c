#include "model/load/record/python_code.h"

#include "base/text.h"
#include "model/load/record/process_memory.h"

enum { UNIT = 2, LONGEST_STRING = 4096, LONGEST_TABLE = 16 << 20 };

/* The memory of a freed code object soon holds another. */
typedef struct {
    uint64_t address, units, file, name, lines, first_line;
} CodeKey;

/* Our compiler lays the bits out as CPython's did, in either byte order. */
typedef struct {
    unsigned interned : 2, width : 3, is_compact : 1, is_ascii : 1;
} StringState;

static bool add_string(const PythonCodes *codes, uint64_t address, Buffer *text)
{
    union {
        uint8_t narrow[LONGEST_STRING];
        uint16_t medium[LONGEST_STRING];
        uint32_t wide[LONGEST_STRING];
    } content;
    StringState state;
    const uint64_t length = process_memory_word(codes->memory, address + PYTHON_OBJECT_LENGTH);
    if (!process_memory_read(codes->memory, address + PYTHON_STRING_STATE, &state, sizeof state) || !state.is_compact ||
        (state.width != 1 && state.width != 2 && state.width != 4) || length > LONGEST_STRING ||
        !process_memory_read(codes->memory,
                             address + (state.is_ascii ? codes->layout.ascii_text : codes->layout.other_text), &content,
                             length * state.width))
        return false;
    for (size_t i = 0; i < length; i++) {
        const uint32_t character = state.width == 1   ? content.narrow[i]
                                   : state.width == 2 ? content.medium[i]
                                                      : content.wide[i];
        /* A byte of a path that is no UTF-8 has become a lone surrogate. */
        if (character >= 0xdc80 && character <= 0xdcff)
            vec_push(text, (char)character);
        else
            buffer_add_utf8(text, character < ' ' ? '?' : character);
    }
    return true;
}

/* Six bits to a byte, lowest first, with the sign in the lowest of all. */
static int64_t signed_number(const uint8_t *at, const uint8_t *end)
{
    enum { BITS = 6, GOES_ON = 1 << BITS, MOST_BITS = 36 };
    int64_t value = 0;
    for (int shift = 0; at < end && shift < MOST_BITS; shift += BITS) {
        value |= (int64_t)(*at & (GOES_ON - 1)) << shift;
        if (!(*at++ & GOES_ON))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has the top bit set. It has the entry's form, and how many units that covers. */
static void decode_lines(const uint8_t *at, const uint8_t *end, const CodeKey *key, IndexVec *lines)
{
    enum { STEP_0 = 10, NO_COLUMNS = 13, NO_LINE = 15 };
    for (int64_t line = (int64_t)key->first_line; at < end && lines->count < key->units; at++) {
        if (!(*at & 0x80))
            continue;
        const int form = *at >> 3 & 15;
        if (form != NO_LINE)
            line += form >= NO_COLUMNS ? signed_number(at + 1, end) : MAX(form - STEP_0, 0);
        for (int units = (*at & 7) + 1; units; units--)
            vec_push(lines, form == NO_LINE || line < 0 ? 0 : (uint32_t)line);
    }
}

static bool read_code(PythonCodes *codes, const CodeKey *key, PythonCode *code)
{
    AUTO_BUFFER name = {0};
    buffer_add(&name, "py::");
    const uint64_t size = process_memory_word(codes->memory, key->lines + PYTHON_OBJECT_LENGTH);
    if (size > LONGEST_TABLE || !add_string(codes, key->name, &name))
        return false;
    buffer_add(&name, ":");
    AUTO_FREE uint8_t *table = xmalloc(size + 1);
    if (!add_string(codes, key->file, &name) ||
        !process_memory_read(codes->memory, key->lines + PYTHON_BYTES_CONTENT, table, size))
        return false;
    const bool is_made_up = text_equal(buffer_string(&name), "py::__init__:__init__");
    buffer_printf(&name, ":%u", (uint32_t)key->first_line);
    const uint64_t start = key->address + codes->layout.bytecode;
    *code = (PythonCode){is_made_up ? NULL : intern_string(&codes->names, buffer_string(&name)),
                         .bytecode = {start, start + key->units * UNIT}};
    decode_lines(table, table + size, key, &code->lines);
    return true;
}

const PythonCode *python_code_at(PythonCodes *codes, uint64_t address)
{
    uint64_t words[PYTHON_CODE_SIZE / 8];
    uint32_t first_line;
    if (!process_memory_read(codes->memory, address, words, sizeof words) ||
        words[PYTHON_OBJECT_TYPE / 8] != codes->code_type)
        return NULL;
    memcpy(&first_line, (char *)words + codes->layout.first_line, sizeof first_line);
    const CodeKey key = {address,
                         words[PYTHON_OBJECT_LENGTH / 8],
                         words[PYTHON_CODE_FILE / 8],
                         words[PYTHON_CODE_NAME / 8],
                         words[PYTHON_CODE_LINES / 8],
                         first_line};
    const uint32_t known = intern_find(&codes->keys, &key, sizeof key);
    if (known != NONE)
        return &codes->all.items[known];
    PythonCode code;
    if (!read_code(codes, &key, &code))
        return NULL;
    intern(&codes->keys, &key, sizeof key);
    vec_push(&codes->all, code);
    return &vec_last(&codes->all);
}

uint32_t python_code_line(const PythonCode *code, uint64_t instruction)
{
    const uint64_t unit = (instruction - code->bytecode.start) / UNIT;
    return unit < code->lines.count ? code->lines.items[unit] : 0;
}

void python_codes_free(PythonCodes *codes)
{
    vec_foreach (code, &codes->all)
        vec_free(&code->lines);
    vec_free(&codes->all);
    interner_free(&codes->keys);
    interner_free(&codes->names);
}
