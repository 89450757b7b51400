#include "symbols/go_module.h"

#include "base/sort.h"
#include "base/text.h"
#include "symbols/elf_entries.h"

/* Fields of moduledata, in words. A slice takes three: address, length and capacity. What follows the code's bounds
 * changes from release to release. */
enum {
    HEADER = 0,
    NAMES = 1,
    UNIT_FILES = 4,
    PATHS = 7,
    VALUES = 10,
    FUNCTIONS = 13,
    FUNCTION_INDEX = 16,
    TEXT = 22,
    EARLIEST_TEXT_MAP = 39,
    LATEST_TEXT_MAP = 56,
};

static size_t word_size(const GoModule *module)
{
    return module->file->is_64_bit ? 8 : 4;
}

static bool is_go_section(const ElfFile *file, const ElfSection *section)
{
    enum { GO_BUILD_ID = 4 };
    if (section->header.sh_type != SHT_NOTE)
        return text_equal(section->name, ".go.buildinfo") || text_equal(section->name, ".gopclntab");
    /* llvm-strip can garble the names of sections. The note's owner is "Go" and two zeros. */
    Cursor note = elf_file_bytes(file, section);
    cursor_take(&note, 8);
    const uint8_t *owner = cursor_u32(&note) == GO_BUILD_ID ? cursor_take(&note, 3) : NULL;
    return owner && memcmp(owner, "Go", 3) == 0;
}

bool elf_file_is_go(const ElfFile *file)
{
    for (size_t i = 0; file && i < file->sections.count; i++)
        if (is_go_section(file, &file->sections.items[i]))
            return true;
    return false;
}

static Cursor bytes_at(const GoModule *module, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = elf_file_read(module->file, address, size);
    return cursor_over(bytes, bytes ? (size_t)size : 0, module->file->big_endian);
}

uint64_t go_module_pointer(const GoModule *module, uint64_t address)
{
    size_t after = vec_count_up_to(&module->pointers, place, address);
    if (after && module->pointers.items[after - 1].place == address)
        return module->pointers.items[after - 1].value;
    Cursor bytes = bytes_at(module, address, word_size(module));
    return cursor_word(&bytes, module->file->is_64_bit);
}

/* In a position-independent file some linkers leave a pointer's value only in its relocation. */
static void list_pointers(GoModule *module)
{
    const ElfFile *file = module->file;
    vec_foreach (section, &file->sections) {
        if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
            continue;
        Cursor entries = elf_file_bytes(file, section), symbols = elf_linked_bytes(file, section);
        for (Relocation relocation; elf_take_relocation(file, true, &entries, &relocation);) {
            GElf_Sym symbol = {0};
            if (!relocation.symbol || elf_symbol_at(file, symbols, relocation.symbol, &symbol))
                vec_push(&module->pointers, (GoPointer){relocation.place, symbol.st_value + relocation.addend});
        }
    }
    sort_by_leading_key(module->pointers.items, module->pointers.count, sizeof(GoPointer));
}

static uint64_t field(const GoModule *module, uint64_t record, size_t index)
{
    return go_module_pointer(module, record + index * word_size(module));
}

static Cursor slice(const GoModule *module, uint64_t record, size_t index, size_t item_size)
{
    return bytes_at(module, field(module, record, index), field(module, record, index + 1) * item_size);
}

/* The list of the runs of code is known by its first entry. Before it stands the base of the functions' data, and since
 * Go 1.26, when that moved behind the other tables, the end of them all. */
static void read_text_map(GoModule *module, uint64_t record)
{
    uint64_t text = field(module, record, TEXT);
    for (size_t at = EARLIEST_TEXT_MAP; at <= LATEST_TEXT_MAP; at++) {
        uint64_t list = field(module, record, at), count = field(module, record, at + 1);
        if (!count || count > module->file->sections.count || count != field(module, record, at + 2) ||
            field(module, list, 0) || field(module, list, 2) != text)
            continue;
        for (size_t i = 0; i < count; i++)
            vec_push(&module->texts, (GoText){field(module, list, 3 * i), field(module, list, 3 * i + 2)});
        uint64_t last = field(module, record, at - 1), before = field(module, record, at - 2);
        module->function_data = before > module->functions_address && before < last ? before : last;
        return;
    }
}

static bool read_record(GoModule *module, uint64_t record)
{
    static const uint32_t magics[] = {[GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1};
    uint64_t address = field(module, record, HEADER);
    Cursor header = bytes_at(module, address, 8 + 4 * word_size(module));
    uint32_t magic = cursor_u32(&header);
    size_t format = 0;
    while (format < ARRAY_LENGTH(magics) && magics[format] != magic)
        format++;
    if (format == ARRAY_LENGTH(magics) || cursor_u16(&header))
        return false;
    module->format = (GoFormat)format;
    module->instruction_unit = cursor_u8(&header);
    if (cursor_u8(&header) != word_size(module))
        return false;
    module->function_count = cursor_word(&header, module->file->is_64_bit);
    cursor_take_array(&header, format == GO_1_16 ? 1 : 2, word_size(module));
    if (address + cursor_word(&header, module->file->is_64_bit) != field(module, record, NAMES) ||
        module->function_count + 1 != field(module, record, FUNCTION_INDEX + 1))
        return false;
    module->names = slice(module, record, NAMES, 1);
    /* Some releases give the length of this one in bytes, and others in entries. */
    uint64_t unit_files = field(module, record, UNIT_FILES);
    module->unit_files = bytes_at(module, unit_files, field(module, record, PATHS) - unit_files);
    module->paths = slice(module, record, PATHS, 1);
    module->values = slice(module, record, VALUES, 1);
    module->functions = slice(module, record, FUNCTIONS, 1);
    module->functions_address = field(module, record, FUNCTIONS);
    if (format != GO_1_16)
        read_text_map(module, record);
    return module->function_count < cursor_left(&module->functions) / 8 && (format == GO_1_16 || module->texts.count);
}

/* The record starts with slices that are full, and their lengths need no relocation. */
static bool may_be_record(Cursor bytes, bool is_64_bit)
{
    cursor_word(&bytes, is_64_bit);
    for (size_t at = NAMES; at <= FUNCTION_INDEX; at += 3) {
        cursor_word(&bytes, is_64_bit);
        uint64_t length = cursor_word(&bytes, is_64_bit);
        if (!length || length != cursor_word(&bytes, is_64_bit))
            return false;
    }
    return true;
}

GoModule *go_module_find(const ElfFile *file)
{
    if (!elf_file_is_go(file))
        return NULL;
    GoModule *module = xmemdup(&(GoModule){.file = file}, sizeof *module);
    list_pointers(module);
    vec_foreach (section, &file->sections) {
        Cursor bytes = elf_file_bytes(file, section->header.sh_flags & SHF_WRITE ? section : NULL);
        for (size_t at = 0; at < cursor_left(&bytes); at += word_size(module))
            if (may_be_record(cursor_from(bytes, at), file->is_64_bit) &&
                read_record(module, section->header.sh_addr + at))
                return module;
    }
    go_module_free(module);
    return NULL;
}

void go_module_free(GoModule *module)
{
    if (!module)
        return;
    vec_free(&module->texts);
    vec_free(&module->pointers);
    free(module);
}
