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

bool is_named(DsoFiles *files, uint64_t address, const char *names)
{
    const Symbol *symbol = names ? dso_symbol(files, address) : NULL;
    if (!symbol)
        return false;
    size_t symbol_length = strcspn(symbol->name, "@");
    for (size_t length; *names; names += length + (names[length] == ',')) {
        length = (size_t)(strchrnul(names, ',') - names);
        bool is_prefix = length && names[length - 1] == '*';
        if (*names == *symbol->name && (is_prefix || length == symbol_length) &&
            strncmp(symbol->name, names, length - is_prefix) == 0)
            return true;
    }
    return false;
}

uint32_t arch_word_at(const ElfFile *file, uint64_t address)
{
    const uint8_t *bytes = elf_file_read(file, address, 4);
    return bytes ? load_u32(bytes, file->big_endian) : 0;
}

bool follows_system_call(const Arch *arch, const ElfFile *file, uint64_t address, uint64_t reach)
{
    for (uint64_t back = 0; back <= reach; back++)
        if (arch->instruction_before(file, address - back) == INSTRUCTION_SYSTEM_CALL)
            return true;
    return false;
}

Branch branch_at(const Arch *arch, const ElfFile *file, uint64_t address)
{
    const uint8_t *code = elf_file_read(file, address, 1);
    return code ? arch->decode_branch((Cursor){code, file->bytes + file->size, file->big_endian, false}, address)
                : (Branch){0};
}
