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
    const ElfSection *table = elf_file_section(file, ".symtab");
    if (!table)
        return false;
    Cursor symbols = elf_file_bytes(file, table), names = elf_linked_bytes(file, table);
    AUTO_FREE char *wanted = kernel_module_name(module->path);
    const char *origin = NULL;
    GElf_Sym symbol;
    for (size_t i = 0; elf_symbol_at(file, symbols, i, &symbol); i++) {
        const char *name = string_at(names, symbol.st_name);
        uint8_t type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        origin = type == STT_FILE ? name : origin;
        if (name && type == STT_FILE && ends_with(name, ".mod.c")) {
            AUTO_FREE char *path = xprintf("%.*s.ko", (int)(strlen(name) - strlen(".mod.c")), name),
                           *own = kernel_module_name(path);
            if (!text_equal(own, wanted))
                return false;
        }
        if (name && type == STT_FUNC && symbol.st_size && symbol.st_shndx < file->sections.count &&
            is_code(&file->sections.items[symbol.st_shndx]))
            vec_push(functions, (ModuleFunction){{.start = symbol.st_value,
                                                  .end = symbol.st_value + symbol.st_size,
                                                  .name = name,
                                                  .origin = binding == STB_LOCAL ? origin : NULL,
                                                  .binding = binding,
                                                  .is_sized = true},
                                                 symbol.st_shndx});
    }
    return true;
}

/* Numbers a name, and counts how often it has been met. */
static uint32_t count_name(Interner *names, IndexVec *counts, const char *name)
{
    uint32_t id = intern(names, name, strlen(name));
    if (id == counts->count)
        vec_push(counts, 0);
    counts->items[id]++;
    return id;
}

/* Each function with a name of its own tells where its section was. False if they disagree, or none is listed. */
static bool place_by_names(ElfFile *file, const Functions *functions, const SymbolTable *listed)
{
    Interner names = {0};
    IndexVec counts = {0};
    vec_foreach (function, functions)
        count_name(&names, &counts, function->symbol.name);
    AUTO_FREE const ModuleFunction **by_name = xcalloc(counts.count, sizeof(ModuleFunction *));
    vec_foreach (function, functions) {
        uint32_t id = intern(&names, function->symbol.name, strlen(function->symbol.name));
        by_name[id] = counts.items[id] == 1 ? function : NULL;
    }
    bool is_placed = false, agree = true;
    vec_foreach (symbol, &listed->symbols) {
        uint32_t id = symbol->end > symbol->start ? intern_find(&names, symbol->name, strlen(symbol->name)) : NONE;
        const ModuleFunction *function = id == NONE ? NULL : by_name[id];
        if (!function)
            continue;
        GElf_Addr *address = &file->sections.items[function->section].header.sh_addr;
        agree &= !*address || *address == symbol->start - function->symbol.start;
        *address = symbol->start - function->symbol.start;
        is_placed = true;
    }
    interner_free(&names);
    vec_free(&counts);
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
    Cursor symbols = elf_file_bytes(file, elf_file_section(file, ".symtab"));
    GElf_Sym symbol;
    for (size_t i = 1; may_start_with_stubs(module) && elf_symbol_at(file, symbols, i, &symbol); i++)
        if (symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_LOCAL)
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
