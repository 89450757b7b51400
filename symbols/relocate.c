#include "symbols/relocate.h"

#include "symbols/elf_entries.h"

/* Linkers write this, as 0 would end a list of ranges. */
enum { DISCARDED = 1 };

/* Only plain offsets and addresses matter: the other types locate variables. */
typedef struct {
    uint16_t machine;
    uint32_t four_bytes, eight_bytes;
} Types;

static const Types *types_of(const ElfFile *file)
{
    static const Types known[] = {{EM_X86_64, R_X86_64_32, R_X86_64_64},
                                  {EM_S390, R_390_32, R_390_64},
                                  {EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64},
                                  {EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64}};
    for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
        if (known[i].machine == file->header.e_machine)
            return &known[i];
    return NULL;
}

const ElfSection *relocations_of(const ElfFile *file, const ElfSection *section)
{
    for (size_t i = 0; file->header.e_type == ET_REL && i < file->sections.count; i++) {
        const GElf_Shdr *header = &file->sections.items[i].header;
        if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) &&
            header->sh_info == (size_t)(section - file->sections.items))
            return &file->sections.items[i];
    }
    return NULL;
}

bool relocate(const ElfFile *file, const ElfSection *relocations, uint8_t *bytes, size_t size)
{
    const Types *types = types_of(file);
    Cursor entries = elf_file_bytes(file, relocations), symbols = elf_linked_bytes(file, relocations);
    if (!types || relocations->header.sh_type != SHT_RELA || cursor_left(&entries) != relocations->header.sh_size)
        return false;
    for (Relocation relocation; elf_take_relocation(file, true, &entries, &relocation);) {
        size_t width = relocation.type == types->four_bytes ? 4 : relocation.type == types->eight_bytes ? 8 : 0;
        GElf_Sym symbol;
        if (!elf_symbol_at(file, symbols, relocation.symbol, &symbol) || relocation.place > size ||
            width > size - relocation.place)
            return false;
        uint64_t value = symbol.st_value + relocation.addend;
        const GElf_Shdr *home =
            symbol.st_shndx < file->sections.count ? &file->sections.items[symbol.st_shndx].header : NULL;
        if (home && (home->sh_flags & SHF_ALLOC))
            value = home->sh_addr ? home->sh_addr + value : DISCARDED;
        store_number(bytes + relocation.place, value, width, file->big_endian);
    }
    return true;
}
