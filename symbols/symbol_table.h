/* Names for ranges of addresses, whether from ELF or kallsyms. A zeroed table is empty. */
#pragma once

#include "base/buffer.h"
#include "symbols/elf_file.h"

typedef struct {
    uint64_t start, end;
    const char *name;   /* may end in a version, as in read@@GLIBC_2.2.5 */
    const char *origin; /* the source file of a static function, or the kernel module; or NULL */
    uint8_t binding;    /* STB_GLOBAL, STB_WEAK or STB_LOCAL */
    bool is_sized;      /* otherwise `end` is only a bound, and the next symbol ends it */
} Symbol;

typedef struct {
    VEC(Symbol) symbols;
    Buffer text; /* holds the names of a table that was read from text */
} SymbolTable;

/* Adds the code symbols of .symtab and .dynsym. The names stay in the file. */
void symbol_table_add_elf(SymbolTable *table, const ElfFile *file);

/* Parses table->text. Lines that make no sense are skipped. */
void symbol_table_add_kallsyms(SymbolTable *table);

/* Takes a number and the blanks after it off a line of such a list. */
bool take_hex(char **text, uint64_t *value);

/* Copies the symbols that share their address, of which finishing keeps only one. */
void symbol_table_copy_aliases(SymbolTable *table, SymbolTable *aliases);

/* Sorts, and keeps the most public name of each address. Needed before symbol_table_find. */
void symbol_table_finish(SymbolTable *table);
const Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);

/* Aliases are found only before the table is finished. */
const Symbol *symbol_table_find_name(const SymbolTable *table, const char *name);
void symbol_table_free(SymbolTable *table);
