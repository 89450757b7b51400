#include "unwind/v8.h"

#include "symbols/jit_code.h"

static bool has_dump_of_v8(const DsoFiles *files)
{
    return files->jit_code && files->jit_code->dump.writer == JIT_V8;
}

bool v8_has_own_links(const Arch *arch, DsoFiles *files, uint64_t address)
{
    if (!arch->v8_fp)
        return false;
    return has_dump_of_v8(files) ? jit_code_function(files->jit_code, address) != NULL
                                 : files->recorded.kind == DSO_FILE && is_named(files, address, "Builtins_*");
}

bool v8_follow_link(const Arch *arch, const Dump *dump, const Registers *registers, Link *link)
{
    uint64_t frame = registers->values[arch->v8_fp];
    *link = (Link){.return_slot = frame + arch->word_size, .caller_sp = frame + 2 * (uint64_t)arch->word_size};
    return register_known(registers, arch->v8_fp) && dump_read(dump, frame, &link->caller_fp);
}

/* Where there is a link register, its CFA is the frame pointer, even while that is still the caller's. */
void v8_correct_rule(const Arch *arch, const DsoFiles *files, Rule *rule)
{
    if (!has_dump_of_v8(files) || rule->kind != RULE_CFI || arch->link == NO_SLOT)
        return;
    bool has_frame = rule->return_address.kind == RECIPE_SAVED;
    rule->sp_from_cfa = has_frame ? rule->return_address.offset + arch->word_size : 0;
    if (!has_frame && !rule->recipe_count)
        rule->cfa = (RegisterRule){.kind = RECIPE_REGISTER, .operand = arch->sp};
}
