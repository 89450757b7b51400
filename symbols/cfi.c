#include "symbols/cfi.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/workers.h"
#include "symbols/dwarf_image.h"

#include <dwarf.h>
#include <elfutils/version.h>

/* One of several handles on a table. Each serves some of its addresses, so that threads seldom wait for each other. */
typedef struct {
    pthread_mutex_t lock;
    Dwarf_CFI *cfi;
    char apart[CACHE_LINE];
} Shard;

struct CfiTable {
    uint8_t *copy;     /* see prepare_table */
    DwarfImage *image; /* of a .debug_frame, whose handle owns the only shard's table */
    DwarfHandle handle;
    VEC(Shard) shards;
};

/* Places in a table of the instruction that says the return address is now signed, or no longer. */
typedef VEC(const uint8_t *) Signings;

static uint64_t take_encoded(Cursor *bytes, uint32_t encoding, bool is_64_bit)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        return is_64_bit ? cursor_u64(bytes) : cursor_u32(bytes);
    case DW_EH_PE_udata4:
        return cursor_u32(bytes);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int64_t)(int32_t)cursor_u32(bytes);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(bytes);
    default:
        bytes->overrun = true;
        return 0;
    }
}

static uint32_t address_encoding(const Dwarf_CIE *cie, const ElfFile *file)
{
    Cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size, file->big_endian);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'L')
            cursor_u8(&data);
        if (*letter == 'P')
            take_encoded(&data, cursor_u8(&data), file->is_64_bit);
    }
    return DW_EH_PE_absptr;
}

/* Operands are a register that gets a rule, another LEB128 number, a block, an address, or so many bytes. */
static const char *operands_of(uint8_t instruction)
{
    static const char *const operands[DW_CFA_advance_loc] = {[DW_CFA_set_loc] = "a",
                                                             [DW_CFA_advance_loc1] = "1",
                                                             [DW_CFA_advance_loc2] = "2",
                                                             [DW_CFA_advance_loc4] = "4",
                                                             [DW_CFA_offset_extended] = "rn",
                                                             [DW_CFA_restore_extended] = "r",
                                                             [DW_CFA_undefined] = "r",
                                                             [DW_CFA_same_value] = "r",
                                                             [DW_CFA_register] = "rn",
                                                             [DW_CFA_def_cfa] = "nn",
                                                             [DW_CFA_def_cfa_register] = "n",
                                                             [DW_CFA_def_cfa_offset] = "n",
                                                             [DW_CFA_def_cfa_expression] = "b",
                                                             [DW_CFA_expression] = "rb",
                                                             [DW_CFA_offset_extended_sf] = "rn",
                                                             [DW_CFA_def_cfa_sf] = "nn",
                                                             [DW_CFA_def_cfa_offset_sf] = "n",
                                                             [DW_CFA_val_offset] = "rn",
                                                             [DW_CFA_val_offset_sf] = "rn",
                                                             [DW_CFA_val_expression] = "rb",
                                                             [DW_CFA_MIPS_advance_loc8] = "8",
                                                             [DW_CFA_GNU_args_size] = "n",
                                                             [DW_CFA_GNU_negative_offset_extended] = "rn"};
    if (instruction >= DW_CFA_advance_loc)
        return (instruction & 0xc0) == DW_CFA_offset ? "n" : NULL;
    return operands[instruction];
}

static bool rules_are_modest(Cursor rules, uint32_t encoding, bool is_64_bit, Signings *signings)
{
    for (size_t states = 0; cursor_left(&rules);) {
        uint8_t instruction = cursor_u8(&rules);
        if (signings && instruction == DW_CFA_GNU_window_save)
            vec_push(signings, rules.at - 1);
        states +=
            (size_t)(instruction == DW_CFA_remember_state) - (size_t)(instruction == DW_CFA_restore_state && states);
        if (states > LIMIT_CFI_STATES)
            return false;
        for (const char *operand = operands_of(instruction); operand && *operand; operand++) {
            uint64_t number = *operand > 'a' ? cursor_varint(&rules) : 0;
            if (*operand == 'r' && number > LIMIT_CFI_REGISTER)
                return false;
            if (*operand == 'a')
                take_encoded(&rules, encoding, is_64_bit);
            else if (*operand != 'r' && *operand != 'n')
                cursor_take(&rules, *operand == 'b' ? number : (uint64_t)(*operand - '0'));
        }
    }
    return true;
}

/* For every address, libdw makes room for all registers up to the highest that a rule names: gigabytes, if the rule is
 * damaged. It cannot be told a limit, so the table is checked first. */
static bool table_is_modest(const ElfFile *file, Cursor table, bool is_eh_frame, Signings *signings)
{
    const unsigned char *ident = file->header.e_ident;
    Elf_Data data = {.d_buf = (void *)table.at, .d_size = cursor_left(&table)};
    Dwarf_CFI_Entry entry, common;
    Dwarf_Off checked = UINT64_MAX, after_common;
    uint32_t encoding = 0;
    for (Dwarf_Off at = 0, next = 0; at < data.d_size; at = next) {
        int status = dwarf_next_cfi(ident, &data, is_eh_frame, at, &next, &entry);
        if (status > 0 || next <= at)
            break;
        if (status < 0 || dwarf_cfi_cie_p(&entry))
            continue;
        if (entry.fde.CIE_pointer != checked) {
            checked = UINT64_MAX;
            if (dwarf_next_cfi(ident, &data, is_eh_frame, entry.fde.CIE_pointer, &after_common, &common) != 0 ||
                !dwarf_cfi_cie_p(&common))
                continue;
            checked = entry.fde.CIE_pointer;
            encoding = address_encoding(&common.cie, file);
            Cursor initial = {common.cie.initial_instructions, common.cie.initial_instructions_end, file->big_endian,
                              false};
            if (initial.at < initial.end && !rules_are_modest(initial, encoding, file->is_64_bit, signings))
                return false;
        }
        Cursor rules = {entry.fde.start, entry.fde.end, file->big_endian, false};
        if (rules.at >= rules.end || checked == UINT64_MAX)
            continue;
        take_encoded(&rules, encoding, file->is_64_bit);
        take_encoded(&rules, encoding, file->is_64_bit);
        cursor_take(&rules,
                    *common.cie.augmentation == 'z' ? cursor_varint(&rules) : common.cie.fde_augmentation_data_size);
        if (!rules_are_modest(rules, encoding, file->is_64_bit, signings))
            return false;
    }
    return true;
}

/* False if libdw must not see the table. Before 0.181 it takes aarch64's mark of a signed return address for SPARC's
 * instruction of the same number, which overwrites most rules. It then gets a copy without the marks, which we do not
 * need. */
static bool prepare_table(const ElfFile *file, Cursor *table, bool is_eh_frame, uint8_t **copy)
{
    Signings signings = {0};
    bool is_misread = !_ELFUTILS_PREREQ(0, 181) && file->header.e_machine == EM_AARCH64;
    bool is_modest = table_is_modest(file, *table, is_eh_frame, is_misread ? &signings : NULL);
    if (is_modest && signings.count) {
        *copy = xmemdup(table->at, cursor_left(table));
        vec_foreach (place, &signings)
            (*copy)[*place - table->at] = DW_CFA_nop;
        *table = cursor_over(*copy, cursor_left(table), file->big_endian);
    }
    vec_free(&signings);
    return is_modest;
}

CfiTable *cfi_open_eh_frame(const ElfFile *file)
{
    enum { BIG_INDEX = 16 << 10, SHARDS = 32 };
    if (!file)
        return NULL;
    const ElfSection *section = elf_file_section(file, ".eh_frame"), *index = elf_file_section(file, ".eh_frame_hdr");
    Cursor bytes = elf_file_bytes(file, section);
    CfiTable table = {0};
    if (!prepare_table(file, &bytes, true, &table.copy))
        return NULL;
    Elf_Data *data =
        table.copy ? elf_rawdata(elf_getscn(file->elf, (size_t)(section - file->sections.items)), NULL) : NULL;
    if (data)
        data->d_buf = table.copy;
    /* Without the index, each handle would read the table up to its addresses. */
    for (int left = index && index->header.sh_size >= BIG_INDEX ? SHARDS : 1; left; left--)
        vec_push(&table.shards, (Shard){PTHREAD_MUTEX_INITIALIZER, .cfi = dwarf_getcfi_elf(file->elf)});
    return xmemdup(&table, sizeof table);
}

CfiTable *cfi_open_debug_frame(const ElfFile *file)
{
    if (!elf_file_has_dwarf(file, DWARF_FOR_FRAMES))
        return NULL;
    CfiTable table = {.image = dwarf_image_new(file, DWARF_FOR_FRAMES)};
    vec_foreach (inflation, &table.image->inflations)
        inflation_run(inflation);
    if (prepare_table(file, &table.image->sections[DEBUG_FRAME], false, &table.copy))
        table.handle = dwarf_handle_open(table.image);
    vec_push(&table.shards, (Shard){PTHREAD_MUTEX_INITIALIZER, .cfi = dwarf_getcfi(table.handle.dwarf)});
    return xmemdup(&table, sizeof table);
}

void cfi_close(CfiTable *table)
{
    if (!table)
        return;
    for (size_t i = 0; !table->image && i < table->shards.count; i++)
        dwarf_cfi_end(table->shards.items[i].cfi);
    vec_free(&table->shards);
    dwarf_handle_close(&table->handle);
    dwarf_image_free(table->image);
    free(table->copy);
    free(table);
}

HeldRules cfi_hold(CfiTable *table, uint64_t address)
{
    enum { SHARD_BYTES = 1 << 13 };
    if (!table)
        return (HeldRules){0};
    Shard *shard = &table->shards.items[address / SHARD_BYTES % table->shards.count];
    Dwarf_Frame *rules;
    lock_briefly(&shard->lock);
    if (dwarf_cfi_addrframe(shard->cfi, address, &rules) == 0)
        return (HeldRules){rules, &shard->lock};
    pthread_mutex_unlock(&shard->lock);
    return (HeldRules){0};
}

void cfi_release(HeldRules held)
{
    if (held.rules)
        pthread_mutex_unlock(held.lock);
    free(held.rules);
}

/* libdw tells the range of one row of rules, but not that of the entry which holds it. */
Ranges cfi_list_ranges(const ElfFile *file)
{
    Ranges ranges = {0};
    const ElfSection *section = file ? elf_file_section(file, ".eh_frame") : NULL;
    if (!section)
        return ranges;
    Cursor all = elf_file_bytes(file, section);
    Elf_Data data = {.d_buf = (void *)all.at, .d_size = cursor_left(&all)};
    Map encodings = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; dwarf_next_cfi(file->header.e_ident, &data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            map_set(&encodings, at, 0, address_encoding(&entry.cie, file));
            continue;
        }
        uint32_t encoding = map_get(&encodings, entry.fde.CIE_pointer, 0);
        Cursor fields = {entry.fde.start, entry.fde.end, file->big_endian, false};
        uint64_t start = take_encoded(&fields, encoding, file->is_64_bit),
                 size = take_encoded(&fields, encoding, file->is_64_bit);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += section->header.sh_addr + (uint64_t)(entry.fde.start - all.at);
        if (!fields.overrun)
            vec_push(&ranges, (Range){start, start + size});
    }
    map_free(&encodings);
    sort_by_leading_key(ranges.items, ranges.count, sizeof(Range));
    return ranges;
}

/* Its atom is 0 if there is none. */
static Dwarf_Op cfa_rule(CfiTable *table, uint64_t address)
{
    const HeldRules held = cfi_hold(table, address);
    Dwarf_Op *steps, rule = {0};
    size_t count;
    if (held.rules && dwarf_frame_cfa(held.rules, &steps, &count) == 0 && count)
        rule = *steps;
    cfi_release(held);
    return rule;
}

bool cfi_has_frame_at(CfiTable *table, uint64_t entry, uint64_t address)
{
    const Dwarf_Op on_entry = cfa_rule(table, entry), rule = cfa_rule(table, address);
    return rule.atom && (rule.number != on_entry.number || rule.number2 != on_entry.number2);
}
