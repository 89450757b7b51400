#include "symbols/debug_info.h"

#include "symbols/debug_files.h"

static DwarfImage *add_image(const ElfFile *file, Inflations *inflations)
{
    DwarfImage *image = file ? dwarf_image_new(file, DWARF_FOR_SOURCES) : NULL;
    for (size_t i = 0; image && i < image->inflations.count; i++)
        vec_push(inflations, &image->inflations.items[i]);
    return image;
}

DebugInfo debug_info_open(const DsoDescription *dso, const ElfFile *dwarf_file, Inflations *inflations)
{
    DebugInfo info = {0};
    info.dwz_file = dwarf_file ? locate_dwz_file(dso, dwarf_file, &info.flaws) : NULL;
    info.image = add_image(dwarf_file, inflations);
    info.dwz_image = add_image(info.dwz_file, inflations);
    return info;
}

size_t debug_info_size(const DebugInfo *info)
{
    return (info->image ? info->image->room_size : 0) + (info->dwz_image ? info->dwz_image->room_size : 0);
}

void debug_info_free(DebugInfo *info)
{
    dwarf_handles_close(&info->kept_handles);
    dwarf_image_free(info->image);
    dwarf_image_free(info->dwz_image);
    elf_file_close(info->dwz_file);
    *info = (DebugInfo){0};
}

Dwarf *debug_info_dwarf(const DebugInfo *info, DwarfHandles *handles)
{
    if (!handles->is_open) {
        *handles = (DwarfHandles){dwarf_handle_open(info->image), dwarf_handle_open(info->dwz_image), true};
        if (handles->own.dwarf && handles->shared.dwarf)
            dwarf_setalt(handles->own.dwarf, handles->shared.dwarf);
    }
    return handles->own.dwarf;
}

void dwarf_handles_close(DwarfHandles *handles)
{
    dwarf_handle_close(&handles->own);
    dwarf_handle_close(&handles->shared);
}
