#include "unwind/frame_size.h"

/* Instructions cannot be told apart without decoding them all, so these look at every byte. A false match can only make
 * a frame seem to vary, or give a size at which no return address lies. */
static bool x86_moves_sp_freely(const uint8_t *code)
{
    enum { SUB = 0x29, SUB_REVERSED = 0x2b, IMMEDIATE_8 = 0x83, IMMEDIATE_32 = 0x81, AND_RSP = 0xe4 };
    bool is_wide = code[0] == 0x48 || code[0] == 0x4c;
    return (is_wide && code[1] == SUB && (code[2] & 0xc7) == 0xc4) ||
           (code[0] == 0x48 && code[1] == SUB_REVERSED && (code[2] >> 3 & 7) == 4) ||
           (is_wide && code[1] == 0x89 && (code[2] & 0xc7) == 0xc4 && code[2] != 0xec) || /* mov, but not from rbp */
           (code[0] == 0x48 && (code[1] == IMMEDIATE_8 || code[1] == IMMEDIATE_32) && code[2] == AND_RSP);
}

/* The CFI tells of the pushes. Against stack clashes, a large frame is made a page at a time. */
static bool x86_frame_size(const Arch *arch, Cursor code, uint64_t call, const Rule *rule, uint64_t *size)
{
    enum { PAGE = 4096, ALIGNMENT = 16 };
    *size = 0;
    for (const RegisterRule *recipe = rule->recipes; recipe < rule->recipes + rule->recipe_count; recipe++)
        if (recipe->kind == RECIPE_SAVED && recipe->offset < 0)
            *size = MAX(*size, (uint64_t) - (int64_t)recipe->offset);
    bool is_made = false;
    for (uint64_t at = 0; cursor_left(&code) >= 3; code.at++, at++) {
        if (x86_moves_sp_freely(code.at))
            return false;
        bool is_arithmetic = code.at[0] == 0x48 && (code.at[1] == 0x83 || code.at[1] == 0x81);
        int64_t change = is_arithmetic && !is_made && at < call ? arch->decode(code).stack_change : 0;
        *size -= (uint64_t)MIN(change, 0);
        is_made |= change < 0 && change != -PAGE;
    }
    *size = (*size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return arch->word_size == 8;
}

static bool decoded_frame_size(const Arch *arch, Cursor code, uint64_t *size)
{
    *size = arch->entry_cfa;
    bool has_called = false;
    for (FrameEffect effect; (effect = arch->decode(code)).length; code.at += effect.length) {
        if (effect.loses_stack || (has_called && effect.stack_change < 0))
            return false;
        *size -= (uint64_t)MIN(effect.stack_change, 0);
        has_called |= effect.calls;
    }
    return true;
}

bool fixed_frame_size(const Arch *arch, const RawLocation *location, const Rule *rule, uint64_t *size)
{
    const ElfFile *file = binary_of(location->dso);
    Range function;
    const uint8_t *bytes = file && location_function(location, &function)
                               ? elf_file_read(file, function.start, function.end - function.start)
                               : NULL;
    if (!bytes)
        return false;
    Cursor code = cursor_over(bytes, (size_t)(function.end - function.start), file->big_endian);
    return arch->link == NO_SLOT ? x86_frame_size(arch, code, location->address - function.start, rule, size)
                                 : decoded_frame_size(arch, code, size);
}
