#include "symbols/kernel_module.h"

#include "base/range.h"
#include "base/text.h"
#include "symbols/elf_entries.h"

enum { SMALLEST_PAGE = 4096, MOST_STUBS = 256 << 10 };

/* A function of the module's file. Its start is an offset in its section. */
typedef struct {
    Symbol symbol;
    size_t section;
} ModuleFunction;

typedef VEC(ModuleFunction) Functions;

/* On s390x the kernel puts a module's stubs before its code, and perf records the address of .text instead, if it may
 * read that: only root may. */
static bool may_start_with_stubs(const DsoDescription *module)
{
    return module->target->elf_machines[0] == EM_S390 && module->anchor_address % SMALLEST_PAGE == 0;
}

static bool lists_any(const SymbolTable *kallsyms, Range range)
{
    size_t before_end = vec_count_up_to(&kallsyms->symbols, start, range.end - 1);
    return before_end && kallsyms->symbols.items[before_end - 1].start >= range.start;
}

/* A module's code starts where it was recorded to, but for a few bytes that have no name. A module that was loaded
 * again, or in another boot, lies whole pages away. */
static bool has_moved(const DsoDescription *module, const SymbolTable *symbols, const SymbolTable *kallsyms)
{
    vec_foreach (symbol, &symbols->symbols) {
        uint64_t gap = symbol->start - module->anchor_address;
        if (symbol->end > symbol->start)
            return module->anchor_address && gap >= SMALLEST_PAGE &&
                   !(may_start_with_stubs(module) && gap % SMALLEST_PAGE && gap < MOST_STUBS &&
                     !lists_any(kallsyms, (Range){module->anchor_address, symbol->start}));
    }
    return false;
}

static bool is_code(const ElfSection *section)
{
    return (section->header.sh_flags & SHF_ALLOC) && (section->header.sh_flags & SHF_EXECINSTR);
}

/* False if the file names another module: some versions of perf record one module's build id for all. */
static bool list_functions(const DsoDescription *module, const ElfFile *file, Functions *functions)
{
    AUTO_FREE char *wanted = kernel_module_name(module->path);
    for (SymbolReader symbol = {.file = file}; elf_next_symbol(&symbol);) {
        const GElf_Sym *entry = &symbol.entry;
        if (GELF_ST_TYPE(entry->st_info) == STT_FILE && ends_with(symbol.name, ".mod.c")) {
            AUTO_FREE char *path = xprintf("%.*s.ko", (int)(strlen(symbol.name) - strlen(".mod.c")), symbol.name),
                           *own = kernel_module_name(path);
            if (!text_equal(own, wanted))
                return false;
        }
        if (GELF_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_size && *symbol.name && symbol.code &&
            is_code(symbol.code))
            vec_push(functions, (ModuleFunction){{entry->st_value, entry->st_value + entry->st_size, symbol.name,
                                                  symbol.origin, GELF_ST_BIND(entry->st_info), .is_sized = true},
                                                 entry->st_shndx});
    }
    return elf_file_section(file, ".symtab");
}

/* Each function with a name of its own tells where its section was. False if they disagree, or none is listed. */
static bool place_by_names(ElfFile *file, const Functions *functions, const SymbolTable *listed)
{
    Interner names = {0};
    Map by_name = {0};
    for (uint32_t i = 0; i < functions->count; i++) {
        const char *name = functions->items[i].symbol.name;
        map_set_sole(&by_name, intern(&names, name, strlen(name)), 0, i);
    }
    bool is_placed = false, agree = true;
    vec_foreach (symbol, &listed->symbols) {
        const uint32_t index = map_get(&by_name, intern_find(&names, symbol->name, strlen(symbol->name)), 0);
        if (symbol->end <= symbol->start || index >= SEVERAL)
            continue;
        const ModuleFunction *function = &functions->items[index];
        GElf_Addr *address = &file->sections.items[function->section].header.sh_addr;
        agree &= !*address || *address == symbol->start - function->symbol.start;
        *address = symbol->start - function->symbol.start;
        is_placed = true;
    }
    interner_free(&names);
    map_free(&by_name);
    return is_placed && agree;
}

/* The kernel puts code sections one after another, and those for start-up elsewhere. It sizes its own stubs while
 * loading, so what follows those cannot be placed. */
static bool place_in_order(ElfFile *file, uint64_t address)
{
    bool is_placed = false, has_started = file->header.e_machine != EM_S390;
    vec_foreach (section, &file->sections) {
        has_started |= text_equal(section->name, ".text");
        if (list_contains(".plt,.stubs,.text.ftrace_trampoline", section->name))
            break;
        if (!has_started || !is_code(section) || starts_with(section->name, ".init"))
            continue;
        section->header.sh_addr = address + -address % MAX(section->header.sh_addralign, 1);
        address = section->header.sh_addr + section->header.sh_size;
        is_placed |= section->header.sh_size != 0;
    }
    return is_placed;
}

/* It has stubs if it uses anything of the kernel's. */
static bool start_is_known(const DsoDescription *module, const ElfFile *file)
{
    for (SymbolReader symbol = {.file = file}; may_start_with_stubs(module) && elf_next_symbol(&symbol);)
        if (symbol.entry.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.entry.st_info) != STB_LOCAL)
            return false;
    return module->anchor_address;
}

static void add_placed(const ElfFile *file, const Functions *functions, SymbolTable *symbols)
{
    vec_foreach (function, functions) {
        Symbol symbol = function->symbol;
        uint64_t address = file->sections.items[function->section].header.sh_addr;
        symbol.start += address;
        symbol.end += address;
        if (address && symbol.start < symbol.end)
            vec_push(&symbols->symbols, symbol);
    }
}

static bool use_file(const DsoDescription *module, ElfFile *file, SearchReport *report, SymbolTable *symbols)
{
    bool is_listed = symbols->symbols.count;
    vec_foreach (section, &file->sections)
        section->header.sh_addr = 0;
    Functions functions = {0};
    bool is_placed = list_functions(module, file, &functions) &&
                     (is_listed ? place_by_names(file, &functions, symbols)
                                : start_is_known(module, file) && place_in_order(file, module->anchor_address));
    if (is_placed)
        add_placed(file, &functions, symbols);
    if (!is_listed && !module->build_id.size && symbols->symbols.count)
        search_report_set(report, DSO_UNVERIFIED, xprintf("using %s, but no build id proves it the same", file->path));
    vec_free(&functions);
    return is_placed;
}

void kernel_module_load(const DsoDescription *module, const ModuleIndex *index, ElfFile **file, SearchReport *report,
                        SymbolTable *symbols)
{
    module_index_add_symbols(index, module->path, symbols);
    bool is_moved = has_moved(module, symbols, index->kallsyms);
    if (is_moved)
        symbols->symbols.count = 0;
    if (*file && !use_file(module, *file, report, symbols)) {
        elf_file_close(*file);
        *file = NULL;
    }
    if (symbols->symbols.count)
        return;
    report->fix = "give the recorded boot's /proc/kallsyms with --kallsyms, or the module's file with --symfs";
    search_report_set(report, is_moved ? DSO_MISMATCHED : DSO_MISSING,
                      xstrdup(is_moved ? "kallsyms has it at another address than the recording: it was loaded again"
                                       : "not in a kallsyms file of the recorded boot"));
}
