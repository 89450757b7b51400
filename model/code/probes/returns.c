#include "model/code/probes/returns.h"

#include "model/names/pattern.h"
#include "symbols/cfi.h"
#include "symbols/libbfd.h"

/* As libopcodes spells them. Conditional returns count as jumps. */
static const struct {
    uint16_t machine;
    const char *returns, *jumps;
} spellings[] = {
    {EM_X86_64, "^(repz |bnd )?retq?\\s*$", "^(notrack |bnd )*j"},
    {EM_386, "^(repz |bnd )?retl?\\b", "^(notrack |bnd )*j"},
    {EM_S390, "^br\\s+%r14$", "^(j(?!g?nop)|b(?!as|ras|al|\\w+\\s+(\\d+,)?%r0$)|cl?g?[ri][jb])"},
    {EM_AARCH64, "^ret", "^(b|b\\.\\w+|br(?!k)\\w*|[ct]bn?z)\\s"},
    {EM_PPC64, "^blr\\s*$", "^b(?!l\\s|cl\\s|ctrl)"},
};

typedef struct {
    const Ranges *parts;
    Pattern *is_return, *is_jump;
    WordVec *returns;
    WordVec far_jumps; /* that are not known to stay in the function */
} Scan;

static void note_instruction(void *context, uint64_t address, const char *text, uint64_t target)
{
    Scan *scan = context;
    bool stays = false;
    vec_foreach (part, scan->parts)
        stays |= target >= part->start && target < part->end;
    if (pattern_matches(scan->is_return, text))
        vec_push(scan->returns, address);
    else if (!stays && pattern_matches(scan->is_jump, text))
        vec_push(&scan->far_jumps, address);
}

/* A tail call gives up its frame first. A jump that keeps it belongs to a switch, or goes to code that seldom runs. */
static bool all_keep_frame(const ElfFile *file, uint64_t entry, const WordVec *jumps)
{
    CfiTable *table = cfi_open_eh_frame(file);
    bool all_do = true;
    vec_foreach (jump, jumps)
        all_do &= cfi_has_frame_at(table, entry, *jump);
    cfi_close(table);
    return all_do;
}

bool function_find_returns(const ElfFile *file, const Ranges *parts, WordVec *returns)
{
    size_t row = 0;
    while (row < ARRAY_LENGTH(spellings) && spellings[row].machine != file->header.e_machine)
        row++;
    if (row == ARRAY_LENGTH(spellings))
        return false;
    PatternError unread;
    Scan scan = {parts, pattern_compile(spellings[row].returns, false, &unread),
                 pattern_compile(spellings[row].jumps, false, &unread), .returns = returns};
    const size_t before = returns->count;
    bool good = true;
    vec_foreach (part, parts)
        good = good && libbfd_disassemble(file, part->start, part->end, note_instruction, &scan, &unread.message);
    good = good && returns->count > before && all_keep_frame(file, parts->items->start, &scan.far_jumps);
    vec_free(&scan.far_jumps);
    pattern_free(scan.is_return);
    pattern_free(scan.is_jump);
    return good;
}
