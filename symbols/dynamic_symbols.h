/* What a binary offers to the dynamic loader, and what it asks of it. A zeroed table is empty. */
#pragma once

#include "base/map.h"
#include "symbols/elf_file.h"

typedef struct {
    uint64_t address;
    bool is_settled; /* otherwise it is an indirect function, or its versions differ */
} Export;

/* What the loader writes to a slot of the GOT: a function that it finds by name, or else one of the binary's own. */
typedef struct {
    const char *name;
    uint64_t address;
} Import;

typedef struct {
    const ElfFile *file;
    Cursor table, names;
    const ElfSection *hashes; /* in which the loader looks names up, or NULL */
    VEC(Import) imports;
    Map import_by_slot;
} DynamicSymbols;

/* The file may be NULL, and must outlive the result. */
DynamicSymbols dynamic_symbols_read(const ElfFile *file);
void dynamic_symbols_free(DynamicSymbols *symbols);

/* False if the binary offers no function of that name. */
bool dynamic_export(const DynamicSymbols *symbols, const char *name, size_t length, Export *export);

/* NULL if there is none. Only x86-64 has imports, as only there a call names a slot. */
const Import *dynamic_import(const DynamicSymbols *symbols, uint64_t slot);
