#include "unwind/arch.h"

#include "base/text.h"

static const Arch *const architectures[] = {&arch_x86_64, &arch_i386, &arch_s390x, &arch_aarch64, &arch_ppc64le};

const Arch *arch_by_uname(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++)
        if (list_contains(architectures[i]->uname_names, name))
            return architectures[i];
    return NULL;
}

const Arch *arch_by_register_mask(uint64_t mask, bool big_endian)
{
    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++)
        if (mask && architectures[i]->usual_mask == mask && architectures[i]->big_endian == big_endian)
            return architectures[i];
    return NULL;
}

const Arch *arch_by_elf_machine(uint16_t machine)
{
    for (size_t i = 0; i < ARRAY_LENGTH(architectures); i++)
        if (architectures[i]->elf_machine == machine)
            return architectures[i];
    return NULL;
}

uint32_t arch_word_at(const ElfFile *file, uint64_t address)
{
    const uint8_t *bytes = elf_file_read(file, address, 4);
    return bytes ? load_u32(bytes, file->big_endian) : 0;
}
