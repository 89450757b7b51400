#include "symbols/elf_entries.h"

bool elf_take_relocation(const ElfFile *file, bool has_addend, Cursor *entries, Relocation *relocation)
{
    relocation->place = cursor_word(entries, file->is_64_bit);
    uint64_t info = cursor_word(entries, file->is_64_bit);
    relocation->addend = has_addend ? cursor_word(entries, file->is_64_bit) : 0;
    relocation->type = (uint32_t)(file->is_64_bit ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info));
    relocation->symbol = (uint32_t)(file->is_64_bit ? ELF64_R_SYM(info) : ELF32_R_SYM(info));
    return !entries->overrun;
}

Cursor elf_linked_bytes(const ElfFile *file, const ElfSection *section)
{
    size_t link = section->header.sh_link;
    return elf_file_bytes(file, link < file->sections.count ? &file->sections.items[link] : NULL);
}

bool elf_symbol_at(const ElfFile *file, Cursor symbols, uint64_t index, GElf_Sym *symbol)
{
    cursor_take_array(&symbols, index, file->is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    symbol->st_name = cursor_u32(&symbols);
    Cursor narrow = cursor_slice(&symbols, file->is_64_bit ? 0 : 8), *extent = file->is_64_bit ? &symbols : &narrow;
    symbol->st_info = cursor_u8(&symbols);
    symbol->st_other = cursor_u8(&symbols);
    symbol->st_shndx = cursor_u16(&symbols);
    symbol->st_value = cursor_word(extent, file->is_64_bit);
    symbol->st_size = cursor_word(extent, file->is_64_bit);
    return !symbols.overrun;
}

const char *string_at(Cursor strings, uint64_t offset)
{
    cursor_take(&strings, offset);
    bool ends = cursor_left(&strings) && (!strings.end[-1] || memchr(strings.at, 0, cursor_left(&strings)));
    return ends ? (const char *)strings.at : NULL;
}

bool elf_next_symbol(SymbolReader *reader)
{
    const ElfFile *file = reader->file;
    const GElf_Sym *entry = &reader->entry;
    while (!cursor_left(&reader->table) || !elf_symbol_at(file, reader->table, reader->next_entry++, &reader->entry)) {
        if (!file || reader->next_section == file->sections.count)
            return false;
        const ElfSection *section = &file->sections.items[reader->next_section++];
        *reader = (SymbolReader){file, .next_section = reader->next_section, .names = elf_linked_bytes(file, section)};
        if (section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM)
            reader->table = elf_file_bytes(file, section);
    }
    const char *name = string_at(reader->names, entry->st_name);
    reader->name = name ? name : "";
    if (GELF_ST_TYPE(entry->st_info) == STT_FILE)
        reader->latest_origin = *reader->name ? name : NULL;
    reader->origin = GELF_ST_BIND(entry->st_info) == STB_LOCAL ? reader->latest_origin : NULL;
    const ElfSection *home = entry->st_shndx < file->sections.count ? &file->sections.items[entry->st_shndx] : NULL;
    reader->code = home && (home->header.sh_flags & SHF_EXECINSTR) ? home : NULL;
    return true;
}

const char *elf_symbol_name(const ElfFile *file, const ElfSection *table, uint64_t index)
{
    GElf_Sym symbol;
    return index && elf_symbol_at(file, elf_file_bytes(file, table), index, &symbol)
               ? string_at(elf_linked_bytes(file, table), symbol.st_name)
               : NULL;
}
