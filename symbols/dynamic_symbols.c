#include "symbols/dynamic_symbols.h"

#include "symbols/elf_entries.h"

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
        vec_push(&symbols->imports, (Import){name, entry.addend});
    }
}

DynamicSymbols dynamic_symbols_read(const ElfFile *file)
{
    DynamicSymbols symbols = {0};
    const ElfSection *section = file ? elf_file_section(file, ".dynsym") : NULL;
    if (!section)
        return symbols;
    const ElfSection *hashes = elf_file_section(file, ".gnu.hash");
    symbols = (DynamicSymbols){file, elf_file_bytes(file, section), elf_linked_bytes(file, section),
                               .hashes = hashes ? hashes : elf_file_section(file, ".hash")};
    if (file->header.e_machine == EM_X86_64) {
        add_imports(&symbols, file, section, ".rela.dyn");
        add_imports(&symbols, file, section, ".rela.plt");
    }
    return symbols;
}

void dynamic_symbols_free(DynamicSymbols *symbols)
{
    vec_free(&symbols->imports);
    map_free(&symbols->import_by_slot);
}

typedef struct {
    const DynamicSymbols *symbols;
    const char *name;
    size_t length;
    bool is_found;
    Export export;
} ExportSearch;

/* A name has a symbol for each of its versions. */
static void try_symbol(ExportSearch *search, uint64_t index)
{
    const DynamicSymbols *symbols = search->symbols;
    GElf_Sym symbol;
    if (!elf_symbol_at(symbols->file, symbols->table, index, &symbol))
        return;
    Cursor name = cursor_from(symbols->names, symbol.st_name);
    int type = GELF_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC) ||
        cursor_left(&name) <= search->length || name.at[search->length] ||
        memcmp(name.at, search->name, search->length) != 0)
        return;
    if (!search->is_found)
        search->export = (Export){symbol.st_value, true};
    search->is_found = true;
    search->export.is_settled &= type == STT_FUNC && search->export.address == symbol.st_value;
}

static uint64_t word_at(Cursor words, uint64_t index, bool is_wide)
{
    cursor_take_array(&words, index, is_wide ? 8 : 4);
    return cursor_word(&words, is_wide);
}

/* A bucket names the first of a run of symbols. Each has its hash in a list, whose lowest bit ends the run. */
static void search_gnu_hashes(ExportSearch *search, Cursor table)
{
    uint32_t hash = 5381;
    for (size_t i = 0; i < search->length; i++)
        hash = hash * 33 + (uint8_t)search->name[i];
    uint32_t bucket_count = cursor_u32(&table), first = cursor_u32(&table), filter_words = cursor_u32(&table);
    cursor_u32(&table);
    cursor_take_array(&table, filter_words, search->symbols->file->is_64_bit ? 8 : 4);
    uint64_t index = bucket_count ? word_at(table, hash % bucket_count, false) : 0;
    if (!index || index < first)
        return;
    cursor_take_array(&table, bucket_count + index - first, 4);
    for (uint32_t listed = 0; !(listed & 1) && cursor_left(&table); index++)
        if (((listed = cursor_u32(&table)) | 1) == (hash | 1))
            try_symbol(search, index);
}

/* A bucket names a symbol, and each symbol the next. On s390x the words have 64 bits. */
static void search_old_hashes(ExportSearch *search, Cursor table, bool is_wide)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < search->length; i++) {
        hash = (hash << 4) + (uint8_t)search->name[i];
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint64_t bucket_count = cursor_word(&table, is_wide);
    cursor_word(&table, is_wide);
    uint64_t index = bucket_count ? word_at(table, hash % bucket_count, is_wide) : 0;
    cursor_take_array(&table, bucket_count, is_wide ? 8 : 4);
    for (size_t left = cursor_left(&table) / 4; index && left; left--, index = word_at(table, index, is_wide))
        try_symbol(search, index);
}

bool dynamic_export(const DynamicSymbols *symbols, const char *name, size_t length, Export *export)
{
    ExportSearch search = {symbols, name, .length = length};
    const ElfSection *hashes = symbols->hashes;
    if (hashes && hashes->header.sh_type == SHT_GNU_HASH)
        search_gnu_hashes(&search, elf_file_bytes(symbols->file, hashes));
    else if (hashes)
        search_old_hashes(&search, elf_file_bytes(symbols->file, hashes), hashes->header.sh_entsize == 8);
    *export = search.export;
    return search.is_found;
}

const Import *dynamic_import(const DynamicSymbols *symbols, uint64_t slot)
{
    uint32_t index = map_get(&symbols->import_by_slot, slot, 0);
    return index == NONE ? NULL : &symbols->imports.items[index];
}
