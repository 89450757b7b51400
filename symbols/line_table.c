#include "symbols/line_table.h"

#include "base/file.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/elf_entries.h"

#include <dwarf.h>

typedef struct {
    Cursor bytes;
    const DwarfImage *image;
    bool is_64_bit;
} Header;

typedef struct {
    const char *text;
    uint64_t number;
    const uint8_t *sixteen_bytes;
} Value;

static Value take_value(Header *header, uint64_t form)
{
    Cursor *bytes = &header->bytes;
    switch (form) {
    case DW_FORM_string:
        return (Value){.text = cursor_text(bytes)};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        return (Value){.text = string_at(header->image->sections[form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR],
                                         cursor_word(bytes, header->is_64_bit))};
    case DW_FORM_udata:
        return (Value){.number = cursor_varint(bytes)};
    case DW_FORM_data1:
        return (Value){.number = cursor_u8(bytes)};
    case DW_FORM_data2:
        return (Value){.number = cursor_u16(bytes)};
    case DW_FORM_data4:
    case DW_FORM_data8:
        return (Value){.number = cursor_word(bytes, form == DW_FORM_data8)};
    case DW_FORM_data16:
        return (Value){.sixteen_bytes = cursor_take(bytes, 16)};
    default:
        cursor_take(bytes, form == DW_FORM_block ? cursor_varint(bytes) : UINT64_MAX);
        return (Value){0};
    }
}

/* A list of DWARF 5: a description of its columns, then its entries. */
static void read_list(Header *header, LineTable *table, bool of_files)
{
    Cursor *bytes = &header->bytes;
    uint8_t column_count = cursor_u8(bytes);
    const Cursor columns = *bytes;
    for (int i = 0; i < 2 * column_count; i++)
        cursor_varint(bytes);
    for (uint64_t count = cursor_varint(bytes); count && !bytes->overrun; count--) {
        Cursor column = columns;
        ListedFile entry = {0};
        for (int i = 0; i < column_count; i++) {
            uint64_t content = cursor_varint(&column);
            Value value = take_value(header, cursor_varint(&column));
            entry.name = content == DW_LNCT_path ? value.text : entry.name;
            entry.directory = content == DW_LNCT_directory_index ? value.number : entry.directory;
            entry.checksum = content == DW_LNCT_MD5 ? value.sixteen_bytes : entry.checksum;
        }
        bytes->overrun |= !entry.name;
        if (of_files)
            vec_push(&table->files, entry);
        else
            vec_push(&table->directories, entry.name);
    }
}

/* Before DWARF 5 both lists count from 1, and end with an empty name. */
static void read_old_lists(Cursor *bytes, LineTable *table)
{
    vec_push(&table->directories, table->build_directory);
    for (const char *name; (name = cursor_text(bytes)) && *name;)
        vec_push(&table->directories, name);
    vec_push(&table->files, (ListedFile){0});
    for (const char *name; (name = cursor_text(bytes)) && *name;) {
        vec_push(&table->files, (ListedFile){.name = name, .directory = cursor_varint(bytes)});
        cursor_varint(bytes); /* its time and size */
        cursor_varint(bytes);
    }
}

bool line_table_open(LineTable *table, const DwarfImage *image, uint64_t offset, const char *build_directory)
{
    Cursor all = cursor_from(image->sections[DEBUG_LINE], offset);
    uint32_t length = cursor_u32(&all);
    Header header = {.image = image, .is_64_bit = length == UINT32_MAX};
    *table = (LineTable){.build_directory = build_directory,
                         .program = cursor_slice(&all, header.is_64_bit ? cursor_u64(&all) : length)};
    uint16_t version = cursor_u16(&table->program);
    cursor_take(&table->program, version >= 5 ? 2 : 0); /* the sizes of addresses */
    header.bytes = cursor_slice(&table->program, cursor_word(&table->program, header.is_64_bit));
    table->address_unit = cursor_u8(&header.bytes);
    cursor_take(&header.bytes, version >= 4 ? 2 : 1); /* operations in an instruction; whether rows are statements */
    table->line_base = (int8_t)cursor_u8(&header.bytes);
    table->line_range = cursor_u8(&header.bytes);
    table->first_special = cursor_u8(&header.bytes);
    table->operand_counts = cursor_slice(&header.bytes, table->first_special - 1U);
    if (version >= 5) {
        read_list(&header, table, false);
        read_list(&header, table, true);
    } else {
        read_old_lists(&header.bytes, table);
    }
    bool good = version >= 2 && version <= 5 && !header.bytes.overrun && table->line_range && table->address_unit;
    vec_foreach (file, &table->files)
        good &= file->directory < table->directories.count;
    if (!good)
        line_table_close(table);
    return good;
}

void line_table_close(LineTable *table)
{
    vec_free(&table->directories);
    vec_free(&table->files);
    *table = (LineTable){0};
}

static char *full_path(const LineTable *table, const ListedFile *file)
{
    const char *base = table->build_directory;
    char *path = path_join(*file->name == '/' ? NULL : table->directories.items[file->directory], file->name);
    /* A build directory that is itself relative may be in front already. */
    if (*path == '/' || !base || (starts_with(path, base) && path[strlen(base)] == '/'))
        return path;
    AUTO_FREE char *relative = path;
    return path_join(base, relative);
}

const SourceFile *line_table_file(LineTable *table, uint64_t index, Interner *strings)
{
    ListedFile *listed = index < table->files.count ? &table->files.items[index] : NULL;
    if (listed && listed->name && !listed->known) {
        AUTO_FREE char *path = path_normalize(full_path(table, listed));
        SourceFile file = {intern_string(strings, path),
                           listed->checksum ? arena_copy(&strings->arena, listed->checksum, sizeof(Md5)) : NULL};
        listed->known = arena_copy(&strings->arena, &file, sizeof file);
    }
    return listed ? listed->known : NULL;
}

static uint32_t take_signed(Cursor *bytes)
{
    const uint8_t *start = bytes->at;
    uint64_t value = cursor_varint(bytes);
    size_t bits = 7 * (size_t)(bytes->at - start);
    return (uint32_t)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

/* Returns whether it ends the sequence. */
static bool run_extended(Cursor *program, LineRow *row)
{
    Cursor operation = cursor_slice(program, cursor_varint(program));
    uint8_t code = cursor_u8(&operation);
    if (code == DW_LNE_set_address)
        row->address = cursor_word(&operation, cursor_left(&operation) != 4);
    bool is_known = code == DW_LNE_end_sequence || code == DW_LNE_set_address;
    if (operation.overrun || !code || (is_known && cursor_left(&operation)) ||
        (code > DW_LNE_set_discriminator && code < DW_LNE_lo_user))
        cursor_take(program, UINT64_MAX);
    return code == DW_LNE_end_sequence;
}

static void run_standard(const LineTable *table, Cursor *program, uint8_t code, LineRow *row)
{
    if (code == DW_LNS_advance_pc) {
        row->address += cursor_varint(program) * table->address_unit;
    } else if (code == DW_LNS_advance_line) {
        row->line += take_signed(program);
    } else if (code == DW_LNS_set_file) {
        row->file = (uint32_t)cursor_varint(program);
    } else if (code == DW_LNS_const_add_pc) {
        row->address += (uint64_t)((UINT8_MAX - table->first_special) / table->line_range) * table->address_unit;
    } else if (code == DW_LNS_fixed_advance_pc) {
        row->address += cursor_u16(program);
    } else {
        for (uint8_t count = table->operand_counts.at[code - 1]; count; count--)
            cursor_varint(program);
    }
}

bool line_table_next_sequence(LineTable *table, LineRows *rows, uint64_t *end)
{
    Cursor program = table->program;
    LineRow row = {.file = 1, .line = 1};
    bool is_ended = false, is_sorted = true;
    rows->count = 0;
    while (cursor_left(&program) && !is_ended) {
        uint8_t code = cursor_u8(&program);
        if (code >= table->first_special) {
            unsigned special = (unsigned)code - table->first_special;
            row.address += (uint64_t)(special / table->line_range) * table->address_unit;
            row.line += (uint32_t)table->line_base + special % table->line_range;
        } else if (!code) {
            is_ended = run_extended(&program, &row);
            continue;
        } else if (code != DW_LNS_copy) {
            run_standard(table, &program, code, &row);
            continue;
        }
        is_sorted &= !rows->count || vec_last(rows).address <= row.address;
        vec_push(rows, row);
    }
    program.overrun |= !is_ended && rows->count;
    table->program = program;
    *end = row.address;
    /* Only JIT compilers' rows are out of order. Those of discarded code may wrap around, and must not start low. */
    if (!is_sorted && rows->items[0].address < UINT64_MAX - 1)
        sort_by_leading_key(rows->items, rows->count, sizeof(LineRow));
    return is_ended && !program.overrun;
}
