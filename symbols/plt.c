#include "symbols/plt.h"

#include "base/sort.h"
#include "base/text.h"
#include "symbols/elf_entries.h"
#include "symbols/libbfd.h"

typedef struct {
    const ElfFile *file;
    const SymbolTable *functions;
    SymbolTable *stubs;
} StubList;

bool plt_section_holds(const ElfFile *file, uint64_t address)
{
    const ElfSection *section = elf_file_code_section(file, address);
    return section && (starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"));
}

bool plt_may_hold(const ElfFile *file, uint64_t address)
{
    return file->header.e_machine == EM_PPC64 || plt_section_holds(file, address);
}

/* A stub for an indirect function comes as *ABS*+0xADDRESS@plt, and one with an addend as NAME+0xADDEND@plt. */
static void add_stub(void *context, uint64_t address, const char *name)
{
    StubList *list = context;
    const ElfSection *section = elf_file_code_section(list->file, address);
    if (!section)
        return;
    const Symbol *target =
        starts_with(name, "*ABS*+") ? symbol_table_find(list->functions, strtoull(name + 6, NULL, 16)) : NULL;
    if (target)
        buffer_printf(&list->stubs->text, "%.*s@plt", (int)strcspn(target->name, "@"), target->name);
    else
        buffer_add(&list->stubs->text, name);
    vec_push(&list->stubs->text, '\0');
    vec_push(&list->stubs->symbols,
             (Symbol){.start = address, .end = section->header.sh_addr + section->header.sh_size});
}

/* The names were appended in order, to text that has only now stopped moving. */
static void finish(SymbolTable *stubs)
{
    const char *name = stubs->text.items;
    vec_foreach (stub, &stubs->symbols) {
        stub->name = name;
        name += strlen(name) + 1;
    }
    symbol_table_finish(stubs);
}

/* Stubs of one size follow a header, in the order of their slots in the GOT. Bytes left over mean another layout. */
void plt_name_stubs_from_relocations(const ElfFile *file, const SymbolTable *functions, SymbolTable *stubs)
{
    const ElfSection *table = elf_file_section(file, file->is_64_bit ? ".rela.plt" : ".rel.plt");
    const ElfSection *second = elf_file_section(file, ".plt.sec"),
                     *plt = second ? second : elf_file_section(file, ".plt");
    GElf_Half machine = file->header.e_machine;
    bool is_x86 = machine == EM_X86_64 || machine == EM_386;
    if (!table || !plt || !(is_x86 || machine == EM_S390 || machine == EM_AARCH64))
        return;
    uint64_t size = machine == EM_S390 ? 32 : 16, at = second ? 0 : is_x86 ? 16 : 32;
    VEC(Relocation) relocations = {0};
    Cursor entries = elf_file_bytes(file, table);
    for (Relocation entry; elf_take_relocation(file, file->is_64_bit, &entries, &entry);)
        vec_push(&relocations, entry);
    /* Linkers list those of indirect functions last, wherever their slots are. */
    sort_by_leading_key(relocations.items, relocations.count, sizeof(Relocation));
    StubList list = {file, functions, stubs};
    for (size_t i = 0; i < relocations.count && at + size <= plt->header.sh_size; i++, at += size) {
        const char *target = elf_symbol_name(file, elf_file_section(file, ".dynsym"), relocations.items[i].symbol);
        AUTO_FREE char *name = target ? xprintf("%s@plt", target)
                                      : xprintf("*ABS*+%#llx@plt", (unsigned long long)relocations.items[i].addend);
        add_stub(&list, plt->header.sh_addr + at, name);
    }
    vec_free(&relocations);
    if (at < plt->header.sh_size)
        symbol_table_free(stubs);
    finish(stubs);
}

void plt_name_stubs(const ElfFile *file, const SymbolTable *functions, SymbolTable *stubs)
{
    /* libbfd sizes its tables by what the section headers claim. */
    if (elf_file_is_whole(file) && !file->lacks_code)
        libbfd_list_stubs(file, add_stub, &(StubList){file, functions, stubs});
    if (stubs->symbols.count)
        finish(stubs);
    else
        plt_name_stubs_from_relocations(file, functions, stubs);
}
