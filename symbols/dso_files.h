/* One thing that code was mapped from, with the files found for it. Each part is loaded when it is first needed, and
 * a failure is remembered too. Any thread may call these functions. */
#pragma once

#include "symbols/cfi.h"
#include "symbols/debug_info.h"
#include "symbols/dynamic_symbols.h"
#include "symbols/jit_code.h"
#include "symbols/resolved_location.h"
#include "symbols/search.h"
#include <stdatomic.h>

typedef struct DsoFiles {
    DsoDescription recorded;
    struct DsoFiles *kernel; /* of a module */
    atomic_uint holders;     /* the machine that maps it, and whoever else needs it while a stream is browsed */

    /* Settled by dso_open, and for the kinds that need no ELF file by dso_load_symbols. */
    SearchReport report;
    ElfFile *file;     /* NULL unless it is the right one */
    uint64_t slide;    /* of the kernel: runtime address minus ELF address */
    JitCode *jit_code; /* if it has a jitdump */

    struct DsoParts *parts;
} DsoFiles;

/* For dso_files_new, which knows the kinds. */
struct DsoOps;
DsoFiles *dso_files_with_ops(const DsoDescription *description, const struct DsoOps *ops);
void dso_files_free(DsoFiles *dso);

/* Looks for the ELF file, and returns it or NULL. */
const ElfFile *dso_open(DsoFiles *dso);
bool dso_is_open(const DsoFiles *dso);

/* In place of dso_open. The DSO takes the file, or the dump, over. */
void dso_attach_file(DsoFiles *dso, ElfFile *file);
void dso_attach_jit_dump(DsoFiles *dso, const char *path, JitDump dump, const char *why_untimed);

/* Its separate debug file, or NULL. */
const ElfFile *dso_debug_file(DsoFiles *dso);

/* The file with the binary's inline frames and lines, which may be the binary itself, or NULL. */
const ElfFile *dso_dwarf_file(DsoFiles *dso);
/* Whether that file has DWARF, and not only Go's table. */
bool dso_has_dwarf(DsoFiles *dso);

/* What kept the search from finding that. */
DebugFlaws dso_debug_file_flaws(const DsoFiles *dso);

/* Loads them ahead of the first dso_symbol. */
void dso_load_symbols(DsoFiles *dso);

/* The function or PLT stub around an ELF address. For the kinds without an ELF file, a runtime address. */
const Symbol *dso_symbol(DsoFiles *dso, uint64_t address);

/* All symbols that start at an address, if there are several. */
const Symbol *dso_aliases(DsoFiles *dso, uint64_t start, size_t *count);

/* Of a program or a library. */
const DynamicSymbols *dso_dynamic_symbols(DsoFiles *dso);

/* The rules at an ELF address: those of .eh_frame, else of the .debug_frame of the binary or of its debug file. */
HeldRules dso_hold_cfi(DsoFiles *dso, uint64_t address);

/* The range of the .eh_frame entry around an address: the bounds of a function that has no symbol. */
bool dso_cfi_range(DsoFiles *dso, uint64_t address, Range *range);

/* NULL unless it has Go's tables. */
const struct GoModule *dso_go_module(DsoFiles *dso);

/* Gives sorted locations the scopes that Go's tables or a jitdump tell of. */
DebugFlaws dso_add_own_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings);

/* A DSO can keep its inflated DWARF between uses. Whoever takes it, which may give an empty one, has it alone. */
DebugInfo dso_take_debug_info(DsoFiles *dso);
void dso_keep_debug_info(DsoFiles *dso, DebugInfo info);
void dso_drop_kept_dwarf(DsoFiles *dso);
size_t dso_kept_dwarf_size(const DsoFiles *dso);

/* Returns whether addresses of it were resolved before. */
bool dso_note_resolve(DsoFiles *dso);
