/* Single symbols and relocations of an ELF file. Unlike libelf's, these readers may run on any thread. */
#pragma once

#include "symbols/elf_file.h"

typedef struct {
    uint64_t place, addend;
    uint32_t type, symbol;
} Relocation;

/* Takes one entry off the bytes of an SHT_RELA or SHT_REL section. False at their end. */
bool elf_take_relocation(const ElfFile *file, bool has_addend, Cursor *entries, Relocation *relocation);

/* The bytes of the section that another one links to: the symbols of relocations, or the names of symbols. */
Cursor elf_linked_bytes(const ElfFile *file, const ElfSection *section);

/* False if the table has no such entry. */
bool elf_symbol_at(const ElfFile *file, Cursor symbols, uint64_t index, GElf_Sym *symbol);

/* Goes through all symbols of .symtab and .dynsym. It starts with only its file set, which may be NULL. */
typedef struct {
    const ElfFile *file;
    GElf_Sym entry;
    const char *name;       /* empty if it has none */
    const char *origin;     /* the source file of a local symbol, or NULL */
    const ElfSection *code; /* the section of instructions that it lies in, or NULL */

    size_t next_section, next_entry;
    Cursor table, names;
    const char *latest_origin;
} SymbolReader;

bool elf_next_symbol(SymbolReader *reader);

/* NULL if the table has no such entry, or that no name. */
const char *elf_symbol_name(const ElfFile *file, const ElfSection *table, uint64_t index);

/* The string at an offset of a table, or NULL if it does not end there. */
const char *string_at(Cursor strings, uint64_t offset);

static inline uint64_t cursor_word(Cursor *bytes, bool is_64_bit)
{
    return is_64_bit ? cursor_u64(bytes) : cursor_u32(bytes);
}

/* What is left of the bytes from an offset on. */
static inline Cursor cursor_from(Cursor bytes, uint64_t offset)
{
    cursor_take(&bytes, offset);
    return bytes;
}
