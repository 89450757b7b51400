#include "model/load/record/process_memory.h"

#include "base/file.h"
#include "base/processes.h"
#include "base/text.h"
#include "symbols/elf_entries.h"

#include <fcntl.h>
#include <unistd.h>

int process_memory_open(int32_t pid, bool may_write)
{
    AUTO_FREE char *path = xprintf("/proc/%d/mem", pid);
    return open(path, (may_write ? O_RDWR : O_RDONLY) | O_CLOEXEC);
}

bool process_memory_read(int memory, uint64_t address, void *bytes, size_t size)
{
    return address < INT64_MAX - size && pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

uint64_t process_memory_word(int memory, uint64_t address)
{
    uint64_t word;
    return process_memory_read(memory, address, &word, sizeof word) ? word : 0;
}

typedef struct {
    int32_t pid;
    const char *part, *const *names;
    size_t count;
    Range *addresses;
    uint64_t last_inode;
    bool has_found;
} MappedSymbolSearch;

static bool find_exports(const ElfFile *file, uint64_t bias, MappedSymbolSearch *search)
{
    const ElfSection *table = elf_file_section(file, ".dynsym");
    const Cursor symbols = elf_file_bytes(file, table);
    size_t found = 0;
    GElf_Sym symbol;
    memset(search->addresses, 0, search->count * sizeof(Range));
    for (uint64_t index = 0; table && elf_symbol_at(file, symbols, index, &symbol); index++) {
        const char *name = symbol.st_shndx == SHN_UNDEF ? NULL : elf_symbol_name(file, table, index);
        for (size_t i = 0; i < search->count; i++) {
            if (!text_equal(name, search->names[i]) || search->addresses[i].start)
                continue;
            search->addresses[i] = (Range){bias + symbol.st_value, bias + symbol.st_value + symbol.st_size};
            found++;
        }
    }
    return found == search->count;
}

/* A file's first mapping is that of its first segment. An upgraded file's path ends in " (deleted)", and opens none. */
static void search_mapping(void *context, const LiveMapping *mapping)
{
    MappedSymbolSearch *search = context;
    if (search->has_found || mapping->key.inode == search->last_inode ||
        !strstr(path_base(mapping->path), search->part))
        return;
    search->last_inode = mapping->key.inode;
    AUTO_FREE char *path = xprintf("/proc/%d/root%s", search->pid, mapping->path);
    ElfFile *file = elf_file_open(path);
    const GElf_Phdr *first = file && file->is_64_bit && file->segments.count ? file->segments.items : NULL;
    search->has_found = first && find_exports(file, mapping->start - (first->p_vaddr - first->p_offset), search);
    elf_file_close(file);
}

bool process_find_symbols(int32_t pid, const char *part, const char *const *names, size_t count, Range *addresses)
{
    MappedSymbolSearch search = {pid, part, names, count, addresses, .has_found = false};
    process_visit_mappings(pid, search_mapping, &search);
    return search.has_found;
}
