/* What a DSO has loaded so far, and what each kind of DSO must provide. Private to symbols/. */
#pragma once

#include "symbols/cfi.h"
#include "symbols/debug_info.h"
#include "symbols/dynamic_symbols.h"
#include "symbols/go_module.h"
#include "symbols/jit_cfi.h"
#include "symbols/jit_lines.h"
#include "symbols/jit_map.h"
#include "symbols/kernel.h"

#include <stdatomic.h>

struct DsoFiles;

/* What is loaded once. Each part is loaded under the lock, so it asks for those that it needs before taking that. */
typedef enum {
    BINARY,
    DEBUG_FILE,
    SYMBOLS,
    STUBS,
    DYNAMIC,
    MODULE_INDEX,
    GO_MODULE,
    EH_FRAME,
    DEBUG_FRAMES,
    HAS_DWARF,
    CFI_RANGES
} DsoPart;

typedef struct DsoParts {
    const struct DsoOps *ops;
    pthread_mutex_t lock;
    atomic_uint loaded; /* a bit for each DsoPart */
    atomic_bool was_resolved;
    bool has_dwarf;
    ElfFile *debug_file;
    DebugFlaws debug_file_flaws;
    DebugInfo kept_info;
    atomic_size_t kept_size;
    SymbolTable symbols, aliases, stubs;
    DynamicSymbols dynamic;
    ElfFile *unopened_file; /* that those are read from, if they were needed before the binary itself */
    GoModule *go_module;
    CfiTable *eh_frame, *debug_frames[2];
    Ranges cfi_ranges;
    union {
        struct {
            ElfFile *mini_debug_file;
        } elf;
        struct {
            SymbolTable kallsyms;
            ModuleIndex modules;
        } kernel;
        struct {
            JitMap map;
            JitCfi cfi;
            V8Positions *positions;
        } jit;
    };
} DsoParts;

/* What differs between kinds of DSO. Any may be NULL. The first three run under the lock. */
typedef struct DsoOps {
    ElfFile *(*open)(struct DsoFiles *dso);
    ElfFile *(*find_debug_file)(struct DsoFiles *dso, DebugFlaws *flaws);
    void (*add_symbols)(struct DsoFiles *dso);
    const Symbol *(*find_symbol)(struct DsoFiles *dso, uint64_t address);
    HeldRules (*hold_cfi)(struct DsoFiles *dso, uint64_t address);
    DebugFlaws (*add_scopes)(struct DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings);
    void (*free)(DsoParts *parts);
} DsoOps;

static inline bool is_loaded(const DsoParts *parts, DsoPart part)
{
    return parts->loaded >> part & 1;
}

/* If true, the caller has the lock, and must load the part and call end_loading. */
static inline bool begin_loading(DsoParts *parts, DsoPart part)
{
    if (is_loaded(parts, part))
        return false;
    pthread_mutex_lock(&parts->lock);
    if (!is_loaded(parts, part))
        return true;
    pthread_mutex_unlock(&parts->lock);
    return false;
}

static inline void end_loading(DsoParts *parts, DsoPart part)
{
    parts->loaded |= 1U << part;
    pthread_mutex_unlock(&parts->lock);
}
