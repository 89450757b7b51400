#include "symbols/function_list.h"

#include "base/text.h"
#include "symbols/debug_files.h"
#include "symbols/elf_entries.h"

static bool serves_exceptions(const char *name)
{
    return starts_with(name, "__gxx_personality_") || starts_with(name, "__cxa_throw") ||
           starts_with(name, "rust_eh_personality");
}

static void add_file(FunctionList *list, const ElfFile *file)
{
    for (SymbolReader symbol = {.file = file}; elf_next_symbol(&symbol);) {
        const GElf_Sym *entry = &symbol.entry;
        const int type = GELF_ST_TYPE(entry->st_info);
        list->has_exceptions |= serves_exceptions(symbol.name);
        if (entry->st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_GNU_IFUNC))
            continue;
        const int skipped = file->header.e_machine == EM_PPC64 ? PPC64_LOCAL_ENTRY_OFFSET(entry->st_other) : 0;
        vec_push(&list->functions, (ListedFunction){symbol.name, entry->st_value, entry->st_value + entry->st_size,
                                                    entry->st_value + (uint64_t)skipped, type == STT_GNU_IFUNC});
    }
}

FunctionList function_list_read(const ElfFile *file, const char *path, const SearchOptions *search)
{
    FunctionList list = {0};
    add_file(&list, file);
    if (elf_file_section(file, ".symtab"))
        return list;
    SearchOptions offline = *search;
    offline.no_debuginfod = true;
    const Target target = {&offline, .big_endian = file->big_endian};
    const DsoDescription description = {DSO_FILE, path, file->build_id, .target = &target};
    list.debug_files[0] = locate_debug_file(&description, file, &(DebugFlaws){0});
    list.debug_files[1] = unpack_mini_debug_file(file);
    for (size_t i = 0; i < ARRAY_LENGTH(list.debug_files); i++)
        add_file(&list, list.debug_files[i]);
    return list;
}

void function_list_free(FunctionList *list)
{
    vec_free(&list->functions);
    for (size_t i = 0; i < ARRAY_LENGTH(list->debug_files); i++)
        elf_file_close(list->debug_files[i]);
}
