#include "symbols/cfi.h"

#include "base/map.h"
#include "base/sort.h"

#include <dwarf.h>

static void open_debug_frames(Binary *binary)
{
    binary->opened_debug_frame = true;
    binary_seek_debug_file(binary);
    const ElfFile *files[] = {binary->file, binary->debug_file};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++) {
        DwarfImage *image =
            elf_file_has_dwarf(files[i], DWARF_FOR_FRAMES) ? dwarf_image_new(files[i], DWARF_FOR_FRAMES) : NULL;
        for (size_t j = 0; image && j < image->inflations.count; j++)
            inflation_run(&image->inflations.items[j]);
        binary->debug_frames[i].image = image;
        binary->debug_frames[i].handle = dwarf_handle_open(image);
    }
}

Dwarf_Frame *cfi_find(Binary *binary, uint64_t address)
{
    if (!binary_open(binary))
        return NULL;
    if (!binary->opened_eh_frame)
        binary->eh_frame = dwarf_getcfi_elf(binary->file->elf);
    binary->opened_eh_frame = true;
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(binary->eh_frame, address, &frame) == 0)
        return frame;
    if (!binary->opened_debug_frame)
        open_debug_frames(binary);
    for (size_t i = 0; i < ARRAY_LENGTH(binary->debug_frames); i++)
        if (dwarf_cfi_addrframe(dwarf_getcfi(binary->debug_frames[i].handle.dwarf), address, &frame) == 0)
            return frame;
    return NULL;
}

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

/* libdw tells the range of one row of rules, but not that of the entry which holds it. */
static void list_ranges(const ElfFile *file, Ranges *ranges)
{
    const ElfSection *section = elf_file_section(file, ".eh_frame");
    Cursor all = elf_file_bytes(file, section);
    Elf_Data data = {.d_buf = (void *)all.at, .d_size = cursor_left(&all)};
    Map encodings = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; section && dwarf_next_cfi(file->header.e_ident, &data, true, at, &next, &entry) == 0;
         at = next) {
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
            vec_push(ranges, (Range){start, start + size});
    }
    map_free(&encodings);
    sort_by_leading_key(ranges->items, ranges->count, sizeof(Range));
}

bool cfi_range(Binary *binary, uint64_t address, Range *range)
{
    pthread_mutex_lock(&binary->lock);
    if (!binary->has_cfi_ranges && binary_open(binary))
        list_ranges(binary->file, &binary->cfi_ranges);
    binary->has_cfi_ranges = true;
    pthread_mutex_unlock(&binary->lock);
    size_t after = vec_count_up_to(&binary->cfi_ranges, start, address);
    if (!after || address >= binary->cfi_ranges.items[after - 1].end)
        return false;
    *range = binary->cfi_ranges.items[after - 1];
    return true;
}
