/* libdw reads only ELF files, so each distinct table that is asked about becomes a tiny one. */
#include "symbols/jit_cfi.h"

#include "base/text.h"

/* Code lies before its table, so the table must not be at 0. */
#define TABLE_ADDRESS 0x40000000U

typedef struct {
    Buffer bytes;
    const ElfFile *like;
} Writer;

static void put(Writer *writer, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        vec_push(&writer->bytes, (char)(value >> 8 * (writer->like->big_endian ? size - 1 - i : i)));
}

static void put_word(Writer *writer, uint64_t value)
{
    put(writer, value, writer->like->is_64_bit ? 8 : 4);
}

static void put_section(Writer *writer, GElf_Shdr section)
{
    put(writer, section.sh_name, 4);
    put(writer, section.sh_type, 4);
    put_word(writer, section.sh_flags);
    put_word(writer, section.sh_addr);
    put_word(writer, section.sh_offset);
    put_word(writer, section.sh_size);
    put(writer, 0, 8); /* link and info */
    put_word(writer, 1);
    put_word(writer, 0);
}

static ElfFile *wrap_in_elf(const ElfFile *like, Cursor table)
{
    enum { SECTIONS = 3 };
    static const char names[16] = "\0.eh_frame";
    size_t header = like->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr),
           section = like->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), names_at = header + SECTIONS * section;
    Writer writer = {.like = like};
    const char ident[EI_NIDENT] = {ELFMAG0,
                                   ELFMAG1,
                                   ELFMAG2,
                                   ELFMAG3,
                                   like->is_64_bit ? ELFCLASS64 : ELFCLASS32,
                                   like->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                   EV_CURRENT};
    vec_append(&writer.bytes, ident, sizeof ident);
    put(&writer, ET_DYN, 2);
    put(&writer, like->header.e_machine, 2);
    put(&writer, EV_CURRENT, 4);
    put_word(&writer, 0); /* no entry */
    put_word(&writer, 0); /* no segments */
    put_word(&writer, header);
    put(&writer, 0, 4);
    const size_t sizes_and_counts[] = {header, 0, 0, section, SECTIONS, SECTIONS - 1};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes_and_counts); i++)
        put(&writer, sizes_and_counts[i], 2);
    put_section(&writer, (GElf_Shdr){0});
    put_section(&writer, (GElf_Shdr){.sh_name = 1,
                                     .sh_type = SHT_PROGBITS,
                                     .sh_flags = SHF_ALLOC,
                                     .sh_addr = TABLE_ADDRESS,
                                     .sh_offset = names_at + sizeof names,
                                     .sh_size = cursor_left(&table)});
    put_section(&writer, (GElf_Shdr){.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = sizeof names});
    vec_append(&writer.bytes, names, sizeof names);
    vec_append(&writer.bytes, table.at, cursor_left(&table));
    ElfFile *file = elf_file_copy(writer.bytes.items, writer.bytes.count);
    vec_free(&writer.bytes);
    return file;
}

static JitCfiTable table_for(JitCfi *cfi, const ElfFile *image, Cursor contents)
{
    uint32_t index = intern(&cfi->contents, contents.at, cursor_left(&contents));
    if (index == cfi->tables.count) {
        ElfFile *file = wrap_in_elf(image, contents);
        Ranges entries = cfi_list_ranges(file);
        vec_push(&cfi->tables,
                 (JitCfiTable){file, cfi_open_eh_frame(file), entries.count == 1 ? entries.items->start : 0});
        vec_free(&entries);
    }
    return cfi->tables.items[index];
}

void jit_cfi_free(JitCfi *cfi)
{
    vec_foreach (table, &cfi->tables) {
        cfi_close(table->table);
        elf_file_close(table->file);
    }
    vec_free(&cfi->tables);
    interner_free(&cfi->contents);
}

bool jit_cfi_yields_to_code(const JitCode *code, uint64_t address)
{
    enum { CODE_ALIGNMENT_AT = 12 };
    const JitFunction *function = jit_code_function(code, address);
    if (!function || code->dump.elf_machine != EM_AARCH64 || !starts_with(function->symbol.name, "py::"))
        return false;
    Cursor table = function->eh_frame;
    cursor_take(&table, CODE_ALIGNMENT_AT);
    return cursor_u8(&table) != sizeof(uint32_t);
}

/* By the format the table follows the code, aligned to 8 bytes. Writers get that distance wrong, as it cannot matter to
 * them, so an only entry is taken to start with its function. */
CfiTable *jit_cfi_find(JitCfi *cfi, const JitCode *code, const ElfFile *image, uint64_t *address)
{
    const JitFunction *function = jit_code_function(code, *address);
    if (!function || !cursor_left(&function->eh_frame) || jit_cfi_yields_to_code(code, *address))
        return NULL;
    JitCfiTable found = table_for(cfi, image, function->eh_frame);
    uint64_t size = function->symbol.end - function->symbol.start;
    *address += (found.only_start ? found.only_start : TABLE_ADDRESS - (size + 7) / 8 * 8) - function->symbol.start;
    return found.table;
}
