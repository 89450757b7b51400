#include "symbols/unit_files.h"

#include "base/file.h"
#include "base/text.h"

#include <dwarf.h>

/* Steps over a value and returns where it starts. */
static const uint8_t *take_form(Cursor *bytes, uint64_t form, size_t offset_size)
{
    const uint8_t *start = bytes->at;
    if (form == DW_FORM_string)
        cursor_take(bytes, strnlen((const char *)start, cursor_left(bytes)) + 1);
    else if (form == DW_FORM_udata)
        cursor_varint(bytes);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        cursor_take(bytes, offset_size);
    else
        cursor_take(bytes, form == DW_FORM_data16  ? 16
                           : form == DW_FORM_data2 ? 2
                           : form == DW_FORM_data1 ? 1
                                                   : UINT64_MAX);
    return start;
}

/* One of the two tables in the header: a description of its columns, then its rows. */
static void read_table(Cursor *bytes, size_t offset_size, UnitFiles *files)
{
    uint8_t column_count = cursor_u8(bytes);
    const Cursor columns = *bytes;
    for (int i = 0; i < 2 * column_count; i++)
        cursor_varint(bytes);
    for (uint64_t rows = cursor_varint(bytes); rows && column_count && !bytes->overrun; rows--) {
        Cursor column = columns;
        for (int i = 0; i < column_count; i++) {
            uint64_t content = cursor_varint(&column), form = cursor_varint(&column);
            const uint8_t *value = take_form(bytes, form, offset_size);
            if (content == DW_LNCT_MD5 && form == DW_FORM_data16 && !bytes->overrun)
                vec_push(&files->checksums, value);
        }
    }
}

/* libdw reads past the checksums of DWARF 5 without keeping them. */
static void read_checksums(Cursor bytes, uint64_t offset, UnitFiles *files)
{
    cursor_take(&bytes, offset);
    size_t offset_size = cursor_u32(&bytes) == UINT32_MAX && cursor_u64(&bytes) ? 8 : 4;
    if (cursor_u16(&bytes) != 5)
        return;
    cursor_take(&bytes, 2 + offset_size + 5); /* address sizes, header length, the line program's parameters */
    cursor_take(&bytes, cursor_u8(&bytes) - 1U);
    read_table(&bytes, offset_size, files);
    read_table(&bytes, offset_size, files);
}

UnitFiles unit_files_open(Dwarf_Die *unit, DwarfImage *image, bool needs_lines, Interner *strings)
{
    UnitFiles files = {.strings = strings};
    Dwarf_Word table;
    if (image && dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &(Dwarf_Attribute){0}), &table) == 0) {
        if (needs_lines)
            read_checksums(image->lines, table, &files);
        else
            dwarf_image_drop_lines(image, table);
    }
    if (dwarf_getsrcfiles(unit, &files.files, &files.count) != 0)
        files.count = 0;
    files.build_directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &(Dwarf_Attribute){0}));
    files.known = xcalloc(files.count, sizeof(SourceFile *));

    return files;
}

/* libdw has already put the build directory in front of the files that lie right in it. */
static char *full_path(const char *directory, const char *name)
{
    bool is_whole = *name == '/' || !directory || (starts_with(name, directory) && name[strlen(directory)] == '/');
    return path_normalize(path_join(is_whole ? NULL : directory, name));
}

const SourceFile *unit_files_get(UnitFiles *files, uint64_t index)
{
    if (index >= files->count)
        return NULL;
    const char *name = files->known[index] ? NULL : dwarf_filesrc(files->files, (size_t)index, NULL, NULL);
    if (name && !text_equal(name, "???")) {
        AUTO_FREE char *path = full_path(files->build_directory, name);
        SourceFile *file = arena_alloc(&files->strings->arena, sizeof *file);
        file->path = intern_string(files->strings, path);
        if (index < files->checksums.count)
            file->checksum = arena_copy(&files->strings->arena, files->checksums.items[index], sizeof(Md5));
        files->known[index] = file;
    }
    return files->known[index];
}

void unit_files_close(UnitFiles *files)
{
    free((void *)files->known);
    vec_free(&files->checksums);
}
