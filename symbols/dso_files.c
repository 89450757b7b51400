#include "symbols/dso_files.h"

#include "base/workers.h"
#include "symbols/debug_files.h"
#include "symbols/go_table.h"
#include "symbols/jit_cfi.h"
#include "symbols/jit_lines.h"
#include "symbols/jit_map.h"
#include "symbols/kernel_module.h"
#include "symbols/locate.h"
#include "symbols/plt.h"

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
    pthread_mutex_t lock;
    atomic_uint loaded; /* a bit for each DsoPart */
    atomic_bool was_resolved;
    bool has_dwarf;
    ElfFile *debug_file;
    DebugFlaws debug_file_flaws;
    DebugInfo kept_info;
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
typedef struct {
    ElfFile *(*open)(DsoFiles *dso);
    ElfFile *(*find_debug_file)(DsoFiles *dso, DebugFlaws *flaws);
    void (*add_symbols)(DsoFiles *dso);
    const Symbol *(*find_symbol)(DsoFiles *dso, uint64_t address);
    HeldRules (*hold_cfi)(DsoFiles *dso, uint64_t address);
    DebugFlaws (*add_scopes)(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings);
    void (*free)(DsoParts *parts);
} DsoOps;

static bool is_loaded(const DsoFiles *dso, DsoPart part)
{
    return dso->parts->loaded >> part & 1;
}

/* If true, the caller has the lock, and must load the part and call end_loading. */
static bool begin_loading(DsoFiles *dso, DsoPart part)
{
    if (is_loaded(dso, part))
        return false;
    pthread_mutex_lock(&dso->parts->lock);
    if (!is_loaded(dso, part))
        return true;
    pthread_mutex_unlock(&dso->parts->lock);
    return false;
}

static void end_loading(DsoFiles *dso, DsoPart part)
{
    dso->parts->loaded |= 1U << part;
    pthread_mutex_unlock(&dso->parts->lock);
}

/* Keeps the first problem. */
static void warn_of_wrong_names(DsoFiles *dso, char *problem, const char *fix)
{
    pthread_mutex_lock(&dso->parts->lock);
    if (dso->report.problem) {
        free(problem);
    } else {
        search_report_set(&dso->report, DSO_UNVERIFIED, problem);
        dso->report.fix = fix;
    }
    pthread_mutex_unlock(&dso->parts->lock);
}

static const ElfFile *debug_file_of(DsoFiles *dso);

static ElfFile *elf_open(DsoFiles *dso)
{
    return locate_binary(&dso->recorded, &dso->report);
}

static ElfFile *elf_find_debug_file(DsoFiles *dso, DebugFlaws *flaws)
{
    bool is_needed = dso->file && !elf_file_has_dwarf(dso->file, DWARF_FOR_SOURCES);
    return is_needed ? locate_debug_file(&dso->recorded, dso->file, flaws) : NULL;
}

static void elf_add_symbols(DsoFiles *dso)
{
    DsoParts *parts = dso->parts;
    if (!dso->file)
        return;
    if (!parts->debug_file)
        parts->elf.mini_debug_file = unpack_mini_debug_file(dso->file);
    symbol_table_add_elf(&parts->symbols, parts->debug_file ? parts->debug_file : parts->elf.mini_debug_file);
    symbol_table_add_elf(&parts->symbols, dso->file);
    if (parts->go_module && !symbol_table_find_name(&parts->symbols, "runtime.main"))
        go_add_symbols(parts->go_module, &parts->symbols);
}

static const Symbol *find_in_table(DsoFiles *dso, uint64_t address)
{
    dso_load_symbols(dso);
    return symbol_table_find(&dso->parts->symbols, address);
}

static const Symbol *elf_find_symbol(DsoFiles *dso, uint64_t address)
{
    const Symbol *symbol = find_in_table(dso, address);
    if (symbol || !dso->file || !plt_may_hold(dso->file, address))
        return symbol;
    if (begin_loading(dso, STUBS)) {
        plt_name_stubs(dso->file, &dso->parts->symbols, &dso->parts->stubs);
        end_loading(dso, STUBS);
    }
    return symbol_table_find(&dso->parts->stubs, address);
}

static HeldRules elf_hold_cfi(DsoFiles *dso, uint64_t address)
{
    DsoParts *parts = dso->parts;
    const ElfFile *file = dso_open(dso);
    if (begin_loading(dso, EH_FRAME)) {
        parts->eh_frame = cfi_open_eh_frame(file);
        end_loading(dso, EH_FRAME);
    }
    HeldRules held = cfi_hold(parts->eh_frame, address);
    if (held.rules)
        return held;
    const ElfFile *debug_file = debug_file_of(dso);
    if (begin_loading(dso, DEBUG_FRAMES)) {
        parts->debug_frames[0] = cfi_open_debug_frame(file);
        parts->debug_frames[1] = cfi_open_debug_frame(debug_file);
        end_loading(dso, DEBUG_FRAMES);
    }
    held = cfi_hold(parts->debug_frames[0], address);
    return held.rules ? held : cfi_hold(parts->debug_frames[1], address);
}

static DebugFlaws elf_add_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings)
{
    const GoModule *module = dso_go_module(dso);
    if (module && !elf_file_is_unchanged(dso->file))
        return FLAW_CHANGED;
    return go_find_scopes(module, dso->recorded.target->search->skips_lines, locations, count, strings)
               ? 0
               : FLAW_DAMAGED_GO_TABLE;
}

static void elf_free(DsoParts *parts)
{
    elf_file_close(parts->elf.mini_debug_file);
}

static ElfFile *kernel_open(DsoFiles *dso)
{
    return kernel_open_vmlinux(&dso->recorded, &dso->report, &dso->parts->symbols, &dso->slide);
}

/* Those of a vmlinux were needed to place it. */
static void kernel_add_symbols(DsoFiles *dso)
{
    if (!dso->file)
        kernel_load_kallsyms(&dso->recorded, false, &dso->report, &dso->parts->symbols);
}

static const ModuleIndex *kernel_modules(DsoFiles *kernel)
{
    DsoParts *parts = kernel->parts;
    dso_load_symbols(kernel);
    if (begin_loading(kernel, MODULE_INDEX)) {
        if (kernel->file) { /* vmlinux knows nothing of modules */
            kernel_load_kallsyms(&kernel->recorded, true, &kernel->report, &parts->kernel.kallsyms);
            symbol_table_finish(&parts->kernel.kallsyms);
        }
        parts->kernel.modules = module_index_new(kernel->file ? &parts->kernel.kallsyms : &parts->symbols);
        end_loading(kernel, MODULE_INDEX);
    }
    return &parts->kernel.modules;
}

static void kernel_free(DsoParts *parts)
{
    symbol_table_free(&parts->kernel.kallsyms);
    vec_free(&parts->kernel.modules.by_hash);
}

static ElfFile *module_find_debug_file(DsoFiles *dso, DebugFlaws *flaws)
{
    return locate_module_file(&dso->recorded, flaws);
}

static void module_add_symbols(DsoFiles *dso)
{
    kernel_module_load(&dso->recorded, kernel_modules(dso->kernel), &dso->parts->debug_file, &dso->report,
                       &dso->parts->symbols);
}

static void bpf_add_symbols(DsoFiles *dso)
{
    vec_push(&dso->parts->symbols.symbols, (Symbol){.end = UINT32_MAX, .name = dso->recorded.path});
}

static void jit_add_symbols(DsoFiles *dso)
{
    jit_map_load(&dso->recorded, dso->jit_code, &dso->report, &dso->parts->jit.map);
}

static const Symbol *jit_find_symbol(DsoFiles *dso, uint64_t address)
{
    const Symbol *symbol;
    if (dso->jit_code && jit_code_symbol(dso->jit_code, address, &symbol))
        return symbol;
    dso_load_symbols(dso);
    bool is_contested;
    symbol = jit_map_find(&dso->parts->jit.map, address, &is_contested);
    if (is_contested)
        warn_of_wrong_names(
            dso, xstrdup("entries of its map overlap in sampled code, and a map has no times, so names may be wrong"),
            "record with `-k 1` and let the runtime write a jitdump (e.g. node --perf-prof)");
    return symbol;
}

static HeldRules jit_hold_cfi(DsoFiles *dso, uint64_t address)
{
    lock_briefly(&dso->parts->lock);
    CfiTable *table = jit_cfi_find(&dso->parts->jit.cfi, dso->jit_code, dso->file, &address);
    pthread_mutex_unlock(&dso->parts->lock);
    return cfi_hold(table, address);
}

static DebugFlaws jit_add_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings)
{
    const JitCode *code = dso->jit_code;
    if (!code)
        return 0;
    for (size_t i = 0; i < count; i++)
        if (jit_code_is_ambiguous(code, locations[i].address))
            warn_of_wrong_names(
                dso,
                xprintf("sampled addresses that several functions used have no name, because %s", code->why_untimed),
                "record with `-k 1`, which is the clock of a jitdump");
    jit_find_scopes(code, &dso->parts->jit.positions, locations, count, strings);
    return 0;
}

static void jit_free(DsoParts *parts)
{
    jit_map_free(&parts->jit.map);
    jit_cfi_free(&parts->jit.cfi);
    v8_positions_free(parts->jit.positions);
}

static const DsoOps *ops_of(const DsoFiles *dso)
{
    static const DsoOps table[DSO_KINDS] = {
        [DSO_FILE] = {elf_open, elf_find_debug_file, elf_add_symbols, elf_find_symbol, elf_hold_cfi, elf_add_scopes,
                      elf_free},
        [DSO_KERNEL] = {kernel_open, elf_find_debug_file, kernel_add_symbols, elf_find_symbol, elf_hold_cfi, NULL,
                        kernel_free},
        [DSO_MODULE] = {.find_debug_file = module_find_debug_file, module_add_symbols, find_in_table},
        [DSO_BPF] = {.add_symbols = bpf_add_symbols, find_in_table},
        [DSO_JIT] = {NULL, NULL, jit_add_symbols, jit_find_symbol, jit_hold_cfi, jit_add_scopes, jit_free},
    };
    return &table[dso->recorded.kind == DSO_VDSO ? DSO_FILE : dso->recorded.kind];
}

DsoFiles *dso_files_new(const DsoDescription *description)
{
    DsoFiles dso = {.recorded = *description, .parts = xcalloc(1, sizeof(DsoParts))};
    pthread_mutex_init(&dso.parts->lock, NULL);
    return xmemdup(&dso, sizeof dso);
}

void dso_files_free(DsoFiles *dso)
{
    if (!dso)
        return;
    DsoParts *parts = dso->parts;
    debug_info_free(&parts->kept_info);
    cfi_close(parts->eh_frame);
    cfi_close(parts->debug_frames[0]);
    cfi_close(parts->debug_frames[1]);
    vec_free(&parts->cfi_ranges);
    symbol_table_free(&parts->symbols);
    symbol_table_free(&parts->aliases);
    symbol_table_free(&parts->stubs);
    dynamic_symbols_free(&parts->dynamic);
    elf_file_close(parts->unopened_file);
    go_module_free(parts->go_module);
    if (ops_of(dso)->free)
        ops_of(dso)->free(parts);
    elf_file_close(parts->debug_file);
    pthread_mutex_destroy(&parts->lock);
    free(parts);
    jit_code_free(dso->jit_code);
    elf_file_close(dso->file);
    search_report_free(&dso->report);
    free(dso);
}

const ElfFile *dso_open(DsoFiles *dso)
{
    if (begin_loading(dso, BINARY)) {
        dso->file = ops_of(dso)->open ? ops_of(dso)->open(dso) : NULL;
        end_loading(dso, BINARY);
    }
    return dso->file;
}

bool dso_is_open(const DsoFiles *dso)
{
    return is_loaded(dso, BINARY);
}

void dso_attach_file(DsoFiles *dso, ElfFile *file)
{
    dso->file = file;
    dso->parts->loaded |= 1U << BINARY;
}

void dso_attach_jit_dump(DsoFiles *dso, const char *path, JitDump dump, const char *why_untimed)
{
    if (!dump.elf_machine) /* CPython 3.13.0 names none */
        dump.elf_machine = dso->recorded.target->elf_machines[0];
    dso->jit_code = jit_code_new(dump, why_untimed, dso->recorded.target->is_live);
    dso_attach_file(dso, jit_code_make_image(dso->jit_code, path));
}

static void find_debug_file(DsoFiles *dso)
{
    dso_open(dso);
    if (!begin_loading(dso, DEBUG_FILE))
        return;
    if (ops_of(dso)->find_debug_file)
        dso->parts->debug_file = ops_of(dso)->find_debug_file(dso, &dso->parts->debug_file_flaws);
    end_loading(dso, DEBUG_FILE);
}

/* A module's file is of use only once loading its symbols has placed its code, which may also drop it. */
static const ElfFile *debug_file_of(DsoFiles *dso)
{
    find_debug_file(dso);
    if (dso->recorded.kind != DSO_MODULE)
        return dso->parts->debug_file;
    pthread_mutex_lock(&dso->parts->lock);
    bool has_dwarf = elf_file_has_dwarf(dso->parts->debug_file, DWARF_FOR_SOURCES);
    pthread_mutex_unlock(&dso->parts->lock);
    if (has_dwarf)
        dso_load_symbols(dso);
    return has_dwarf ? dso->parts->debug_file : NULL;
}

const ElfFile *dso_dwarf_file(DsoFiles *dso)
{
    const ElfFile *debug_file = debug_file_of(dso), *file = debug_file ? debug_file : dso->file;
    return elf_file_has_dwarf(file, DWARF_FOR_SOURCES) ? file : dso_go_module(dso) ? dso->file : NULL;
}

bool dso_has_dwarf(DsoFiles *dso)
{
    bool has_dwarf = !is_loaded(dso, HAS_DWARF) && elf_file_has_dwarf(dso_dwarf_file(dso), DWARF_FOR_SOURCES);
    if (begin_loading(dso, HAS_DWARF)) {
        dso->parts->has_dwarf = has_dwarf;
        end_loading(dso, HAS_DWARF);
    }
    return dso->parts->has_dwarf;
}

DebugFlaws dso_debug_file_flaws(const DsoFiles *dso)
{
    return dso->parts->debug_file_flaws;
}

void dso_load_symbols(DsoFiles *dso)
{
    DsoParts *parts = dso->parts;
    if (is_loaded(dso, SYMBOLS))
        return;
    find_debug_file(dso);
    dso_go_module(dso);
    if (!begin_loading(dso, SYMBOLS))
        return;
    if (ops_of(dso)->add_symbols)
        ops_of(dso)->add_symbols(dso);
    if (elf_file_has_dwarf(parts->debug_file ? parts->debug_file : dso->file, DWARF_FOR_SOURCES))
        symbol_table_copy_aliases(&parts->symbols, &parts->aliases);
    symbol_table_finish(&parts->symbols);
    end_loading(dso, SYMBOLS);
}

const Symbol *dso_symbol(DsoFiles *dso, uint64_t address)
{
    return ops_of(dso)->find_symbol ? ops_of(dso)->find_symbol(dso, address) : NULL;
}

const Symbol *dso_aliases(DsoFiles *dso, uint64_t start, size_t *count)
{
    dso_load_symbols(dso);
    const SymbolTable *aliases = &dso->parts->aliases;
    size_t first = start ? vec_count_up_to(&aliases->symbols, start, start - 1) : 0;
    *count = vec_count_up_to(&aliases->symbols, start, start) - first;
    return *count ? &aliases->symbols.items[first] : NULL;
}

/* Most libraries that are asked have no samples, and are not worth a download. */
static ElfFile *find_without_opening(DsoDescription description)
{
    Target target = *description.target;
    SearchOptions search = *target.search;
    search.no_debuginfod = true;
    target.search = &search;
    description.target = &target;
    SearchReport report = {0};
    ElfFile *file = locate_binary(&description, &report);
    search_report_free(&report);
    return file;
}

const DynamicSymbols *dso_dynamic_symbols(DsoFiles *dso)
{
    if (begin_loading(dso, DYNAMIC)) {
        if (!dso_is_open(dso))
            dso->parts->unopened_file = find_without_opening(dso->recorded);
        dso->parts->dynamic = dynamic_symbols_read(dso_is_open(dso) ? dso->file : dso->parts->unopened_file);
        end_loading(dso, DYNAMIC);
    }
    return &dso->parts->dynamic;
}

HeldRules dso_hold_cfi(DsoFiles *dso, uint64_t address)
{
    return ops_of(dso)->hold_cfi ? ops_of(dso)->hold_cfi(dso, address) : (HeldRules){0};
}

bool dso_cfi_range(DsoFiles *dso, uint64_t address, Range *range)
{
    Ranges *ranges = &dso->parts->cfi_ranges;
    const ElfFile *file = dso_open(dso);
    if (begin_loading(dso, CFI_RANGES)) {
        *ranges = cfi_list_ranges(file);
        end_loading(dso, CFI_RANGES);
    }
    size_t after = vec_count_up_to(ranges, start, address);
    if (!after || address >= ranges->items[after - 1].end)
        return false;
    *range = ranges->items[after - 1];
    return true;
}

const GoModule *dso_go_module(DsoFiles *dso)
{
    const ElfFile *file = dso_open(dso);
    if (begin_loading(dso, GO_MODULE)) {
        dso->parts->go_module = go_module_find(file);
        end_loading(dso, GO_MODULE);
    }
    return dso->parts->go_module;
}

DebugFlaws dso_add_own_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings)
{
    return ops_of(dso)->add_scopes ? ops_of(dso)->add_scopes(dso, locations, count, strings) : 0;
}

static DebugInfo swap_kept_info(DsoFiles *dso, DebugInfo info)
{
    pthread_mutex_lock(&dso->parts->lock);
    DebugInfo old = dso->parts->kept_info;
    dso->parts->kept_info = info;
    pthread_mutex_unlock(&dso->parts->lock);
    return old;
}

DebugInfo dso_take_debug_info(DsoFiles *dso)
{
    return swap_kept_info(dso, (DebugInfo){0});
}

void dso_keep_debug_info(DsoFiles *dso, DebugInfo info)
{
    DebugInfo old = swap_kept_info(dso, info);
    debug_info_free(&old);
}

void dso_drop_kept_dwarf(DsoFiles *dso)
{
    dso_keep_debug_info(dso, (DebugInfo){0});
}

size_t dso_kept_dwarf_size(const DsoFiles *dso)
{
    pthread_mutex_lock(&dso->parts->lock);
    size_t size = debug_info_size(&dso->parts->kept_info);
    pthread_mutex_unlock(&dso->parts->lock);
    return size;
}

bool dso_note_resolve(DsoFiles *dso)
{
    return atomic_exchange(&dso->parts->was_resolved, true);
}
