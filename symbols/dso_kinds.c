#include "symbols/dso_kinds.h"

#include "base/workers.h"
#include "symbols/debug_files.h"
#include "symbols/dso_parts.h"
#include "symbols/go_table.h"
#include "symbols/kernel_module.h"
#include "symbols/locate.h"
#include "symbols/plt.h"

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
    if (begin_loading(dso->parts, STUBS)) {
        plt_name_stubs(dso->file, &dso->parts->symbols, &dso->parts->stubs);
        end_loading(dso->parts, STUBS);
    }
    return symbol_table_find(&dso->parts->stubs, address);
}

static HeldRules elf_hold_cfi(DsoFiles *dso, uint64_t address)
{
    DsoParts *parts = dso->parts;
    const ElfFile *file = dso_open(dso);
    if (begin_loading(dso->parts, EH_FRAME)) {
        parts->eh_frame = cfi_open_eh_frame(file);
        end_loading(dso->parts, EH_FRAME);
    }
    HeldRules held = cfi_hold(parts->eh_frame, address);
    if (held.rules)
        return held;
    const ElfFile *debug_file = dso_debug_file(dso);
    if (begin_loading(dso->parts, DEBUG_FRAMES)) {
        parts->debug_frames[0] = cfi_open_debug_frame(file);
        parts->debug_frames[1] = cfi_open_debug_frame(debug_file);
        end_loading(dso->parts, DEBUG_FRAMES);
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
    if (begin_loading(kernel->parts, MODULE_INDEX)) {
        if (kernel->file) { /* vmlinux knows nothing of modules */
            kernel_load_kallsyms(&kernel->recorded, true, &kernel->report, &parts->kernel.kallsyms);
            symbol_table_finish(&parts->kernel.kallsyms);
        }
        parts->kernel.modules = module_index_new(kernel->file ? &parts->kernel.kallsyms : &parts->symbols);
        end_loading(kernel->parts, MODULE_INDEX);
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
    if (dso_is_python(&dso->recorded))
        python_find_scopes(locations, count, strings);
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

DsoFiles *dso_files_new(const DsoDescription *description)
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
    return dso_files_with_ops(description, &table[description->kind == DSO_VDSO ? DSO_FILE : description->kind]);
}
