/* Names for the kernel and its modules, from vmlinux or kallsyms. */
#pragma once

#include "symbols/dso_description.h"
#include "symbols/search.h"
#include "symbols/symbol_table.h"

/* A matching vmlinux, or NULL. Adds its symbols, and sets the runtime address minus the ELF address. */
ElfFile *kernel_open_vmlinux(DsoDescription *kernel, SearchReport *report, SymbolTable *symbols, uint64_t *slide);

/* Adds symbols at their runtime addresses. With a vmlinux, it is no problem if there are none. */
void kernel_load_kallsyms(const DsoDescription *kernel, bool has_vmlinux, SearchReport *report, SymbolTable *best);

/* Reads the list that the kernel will need on a thread of its own, for kernel_load_kallsyms to find in the Target. NULL
 * if there is none, or there is a vmlinux. The slow one is the running kernel's, which takes some 50 ms. */
typedef struct EarlyKallsyms EarlyKallsyms;
EarlyKallsyms *early_kallsyms_start(const DsoDescription *kernel, bool only_if_slow);
void early_kallsyms_free(EarlyKallsyms *early);

/* The symbols of a finished kallsyms table, by their modules. */
typedef struct {
    const SymbolTable *kallsyms;
    VEC(struct {
        uint64_t hash;
        uint64_t symbol;
    })
    by_hash; /* of the module's name */
} ModuleIndex;

ModuleIndex module_index_new(const SymbolTable *kallsyms);
void module_index_add_symbols(const ModuleIndex *index, const char *module_path, SymbolTable *symbols);

/* "[nf_tables]" for .../nf-tables.ko.xz, as kallsyms and perf call it. */
char *kernel_module_name(const char *path);
