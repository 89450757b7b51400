#include "symbols/dso_files.h"

#include "symbols/dso_parts.h"
#include "symbols/locate.h"

DsoFiles *dso_files_with_ops(const DsoDescription *description, const DsoOps *ops)
{
    DsoFiles dso = {.recorded = *description, .parts = xcalloc(1, sizeof(DsoParts))};
    dso.parts->ops = ops;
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
    if (dso->parts->ops->free)
        dso->parts->ops->free(parts);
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
    if (begin_loading(dso->parts, BINARY)) {
        dso->file = dso->parts->ops->open ? dso->parts->ops->open(dso) : NULL;
        end_loading(dso->parts, BINARY);
    }
    return dso->file;
}

bool dso_is_open(const DsoFiles *dso)
{
    return is_loaded(dso->parts, BINARY);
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
    if (!begin_loading(dso->parts, DEBUG_FILE))
        return;
    if (dso->parts->ops->find_debug_file)
        dso->parts->debug_file = dso->parts->ops->find_debug_file(dso, &dso->parts->debug_file_flaws);
    end_loading(dso->parts, DEBUG_FILE);
}

/* A module's file is of use only once loading its symbols has placed its code, which may also drop it. */
const ElfFile *dso_debug_file(DsoFiles *dso)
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
    const ElfFile *debug_file = dso_debug_file(dso), *file = debug_file ? debug_file : dso->file;
    return elf_file_has_dwarf(file, DWARF_FOR_SOURCES) ? file : dso_go_module(dso) ? dso->file : NULL;
}

bool dso_has_dwarf(DsoFiles *dso)
{
    bool has_dwarf = !is_loaded(dso->parts, HAS_DWARF) && elf_file_has_dwarf(dso_dwarf_file(dso), DWARF_FOR_SOURCES);
    if (begin_loading(dso->parts, HAS_DWARF)) {
        dso->parts->has_dwarf = has_dwarf;
        end_loading(dso->parts, HAS_DWARF);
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
    if (is_loaded(dso->parts, SYMBOLS))
        return;
    find_debug_file(dso);
    dso_go_module(dso);
    if (!begin_loading(dso->parts, SYMBOLS))
        return;
    if (dso->parts->ops->add_symbols)
        dso->parts->ops->add_symbols(dso);
    if (elf_file_has_dwarf(parts->debug_file ? parts->debug_file : dso->file, DWARF_FOR_SOURCES))
        symbol_table_copy_aliases(&parts->symbols, &parts->aliases);
    symbol_table_finish(&parts->symbols);
    end_loading(dso->parts, SYMBOLS);
}

const Symbol *dso_symbol(DsoFiles *dso, uint64_t address)
{
    return dso->parts->ops->find_symbol ? dso->parts->ops->find_symbol(dso, address) : NULL;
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
    if (begin_loading(dso->parts, DYNAMIC)) {
        if (!dso_is_open(dso))
            dso->parts->unopened_file = find_without_opening(dso->recorded);
        dso->parts->dynamic = dynamic_symbols_read(dso_is_open(dso) ? dso->file : dso->parts->unopened_file);
        end_loading(dso->parts, DYNAMIC);
    }
    return &dso->parts->dynamic;
}

HeldRules dso_hold_cfi(DsoFiles *dso, uint64_t address)
{
    return dso->parts->ops->hold_cfi ? dso->parts->ops->hold_cfi(dso, address) : (HeldRules){0};
}

bool dso_cfi_range(DsoFiles *dso, uint64_t address, Range *range)
{
    Ranges *ranges = &dso->parts->cfi_ranges;
    const ElfFile *file = dso_open(dso);
    if (begin_loading(dso->parts, CFI_RANGES)) {
        *ranges = cfi_list_ranges(file);
        end_loading(dso->parts, CFI_RANGES);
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
    if (begin_loading(dso->parts, GO_MODULE)) {
        dso->parts->go_module = go_module_find(file);
        end_loading(dso->parts, GO_MODULE);
    }
    return dso->parts->go_module;
}

DebugFlaws dso_add_own_scopes(DsoFiles *dso, ResolvedLocation *locations, size_t count, Interner *strings)
{
    return dso->parts->ops->add_scopes ? dso->parts->ops->add_scopes(dso, locations, count, strings) : 0;
}

static DebugInfo swap_kept_info(DsoFiles *dso, DebugInfo info)
{
    pthread_mutex_lock(&dso->parts->lock);
    DebugInfo old = dso->parts->kept_info;
    dso->parts->kept_info = info;
    dso->parts->kept_size = debug_info_size(&info);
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
    return dso->parts->kept_size;
}

bool dso_note_resolve(DsoFiles *dso)
{
    return atomic_exchange(&dso->parts->was_resolved, true);
}
