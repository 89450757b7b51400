#include "symbols/dynamic_symbols.h"

#include "symbols/elf_entries.h"

static void add_exports(DynamicSymbols *symbols, const ElfFile *file, Cursor table, Cursor names)
{
    GElf_Sym symbol;
    for (size_t i = 1; elf_symbol_at(file, table, i, &symbol); i++) {
        const char *name = string_at(names, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        if (!name || symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        uint32_t index = intern(&symbols->names, name, strlen(name));
        if (index == symbols->exports.count)
            vec_push(&symbols->exports, (Export){symbol.st_value, true});
        Export *known = &symbols->exports.items[index];
        known->is_settled &= type == STT_FUNC && known->address == symbol.st_value;
    }
}

/* A pointer outside the GOT is a variable, and may have changed. */
static void add_imports(DynamicSymbols *symbols, const ElfFile *file, const ElfSection *table, const char *relocations)
{
    const ElfSection *got = elf_file_section(file, ".got");
    Cursor entries = elf_file_bytes(file, elf_file_section(file, relocations));
    for (Relocation entry; elf_take_relocation(file, true, &entries, &entry);) {
        bool is_named = entry.type == R_X86_64_JUMP_SLOT || entry.type == R_X86_64_GLOB_DAT;
        const char *name = is_named ? elf_symbol_name(file, table, entry.symbol) : NULL;
        if (!name &&
            !(entry.type == R_X86_64_RELATIVE && got && entry.place - got->header.sh_addr < got->header.sh_size))
            continue;
        map_set(&symbols->import_by_slot, entry.place, 0, vec_next_index(&symbols->imports));
        vec_push(&symbols->imports, (Import){intern_string(&symbols->names, name), entry.addend});
    }
}

DynamicSymbols dynamic_symbols_read(const ElfFile *file)
{
    DynamicSymbols symbols = {0};
    const ElfSection *section = file ? elf_file_section(file, ".dynsym") : NULL;
    if (!section)
        return symbols;
    add_exports(&symbols, file, elf_file_bytes(file, section), elf_linked_bytes(file, section));
    if (file->header.e_machine == EM_X86_64) {
        add_imports(&symbols, file, section, ".rela.dyn");
        add_imports(&symbols, file, section, ".rela.plt");
    }
    return symbols;
}

void dynamic_symbols_free(DynamicSymbols *symbols)
{
    interner_free(&symbols->names);
    vec_free(&symbols->exports);
    vec_free(&symbols->imports);
    map_free(&symbols->import_by_slot);
}

const Export *dynamic_export(const DynamicSymbols *symbols, const char *name, size_t length)
{
    uint32_t index = intern_find(&symbols->names, name, length);
    return index < symbols->exports.count ? &symbols->exports.items[index] : NULL;
}

const Import *dynamic_import(const DynamicSymbols *symbols, uint64_t slot)
{
    uint32_t index = map_get(&symbols->import_by_slot, slot, 0);
    return index == NONE ? NULL : &symbols->imports.items[index];
}
