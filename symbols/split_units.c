#include "symbols/split_units.h"

#include "base/file.h"
#include "symbols/debug_files.h"
#include "symbols/dies.h"
#include "symbols/elf_entries.h"

#include <dwarf.h>
#include <errno.h>

bool unit_is_skeleton(Dwarf_Die *unit)
{
    return dwarf_hasattr(unit, DW_AT_dwo_name) || dwarf_hasattr(unit, DW_AT_GNU_dwo_name);
}

static void close_file(SplitFile *split)
{
    dwarf_image_free(split->image);
    elf_file_close(split->file);
    *split = (SplitFile){0};
}

static SplitFile open_file(const SplitFiles *files, const char *path, DebugFlaws *flaws)
{
    SplitFile split = {.file = elf_file_open(path)};
    if (!split.file) {
        *flaws |= debug_flaw_of_error(errno);
        return split;
    }
    split.image = dwarf_image_new(split.file, DWARF_FOR_SPLIT_UNITS);
    vec_foreach (inflation, &split.image->inflations) {
        inflation->progress = files->progress;
        inflation_run(inflation);
    }
    *flaws |= dwarf_image_flaws(split.image);
    if (dwarf_image_flaws(split.image) || split.file->big_endian != files->skeletons->file->big_endian)
        close_file(&split);
    return split;
}

/* NULL past the last. A package is opened only if those before it lack a unit. */
static const DwarfImage *package_at(SplitFiles *files, size_t index, DebugFlaws *flaws)
{
    pthread_mutex_lock(&files->lock);
    if (!files->paths.count)
        add_package_paths(&files->paths, &files->dso->recorded, files->skeletons->file);
    while (files->packages.count <= index && files->tried < files->paths.count) {
        SplitFile package = open_file(files, files->paths.items[files->tried++], &files->flaws);
        if (package.file)
            vec_push(&files->packages, package);
    }
    const DwarfImage *image = index < files->packages.count ? files->packages.items[index].image : NULL;
    *flaws |= files->flaws;
    pthread_mutex_unlock(&files->lock);
    return image;
}

void split_files_free(SplitFiles *files)
{
    vec_foreach (package, &files->packages)
        close_file(package);
    vec_free(&files->packages);
    paths_free(&files->paths);
}

/* GNU's packages are version 2. They number the sections that matter here as DWARF 5 does, but have no range lists. */
static DebugSection section_of_column(uint32_t column, bool is_gnu)
{
    enum { INFO = 1, ABBREV = 3, STR_OFFSETS = 6, RNGLISTS = 8 };
    return column == INFO                  ? DEBUG_INFO
           : column == ABBREV              ? DEBUG_ABBREV
           : column == STR_OFFSETS         ? DEBUG_STR_OFFSETS
           : column == RNGLISTS && !is_gnu ? DEBUG_RNGLISTS
                                           : DEBUG_SECTIONS;
}

/* Cuts a package's sections down to one unit's parts. Its index is a hash table of ids and rows, and then two tables
 * with a column for each section: of offsets and of sizes. */
static bool narrow_to_unit(Cursor sections[DEBUG_SECTIONS], uint64_t id)
{
    Cursor index = sections[DEBUG_CU_INDEX];
    bool is_gnu = cursor_u32(&index) == 2;
    uint64_t column_count = cursor_u32(&index), row_count = cursor_u32(&index), slots = cursor_u32(&index), row = 0;
    Cursor ids = cursor_slice(&index, 8 * slots), rows = cursor_slice(&index, 4 * slots),
           columns = cursor_slice(&index, 4 * column_count);
    for (uint64_t probe = 0; probe < slots && !index.overrun && !row; probe++) {
        uint64_t slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
        uint32_t found = load_u32(rows.at + 4 * slot, index.big_endian);
        if (!found)
            break;
        row = load_u64(ids.at + 8 * slot, index.big_endian) == id ? found : 0;
    }
    if (!row || row > row_count)
        return false;
    Cursor offsets = index, sizes = index;
    cursor_take_array(&offsets, row - 1, 4 * (size_t)column_count);
    cursor_take_array(&sizes, row_count + row - 1, 4 * (size_t)column_count);
    while (cursor_left(&columns)) {
        DebugSection kind = section_of_column(cursor_u32(&columns), is_gnu);
        uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);
        if (kind != DEBUG_SECTIONS) {
            Cursor rest = cursor_from(sections[kind], offset);
            sections[kind] = cursor_slice(&rest, size);
        }
    }
    return !sizes.overrun;
}

static uint64_t id_of(Dwarf_CU *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

/* In DWARF 4, and from gcc before 11, the lists stay with the skeleton. */
static void find_lists(SplitUnit *unit, const DwarfImage *skeletons, Dwarf_Die *skeleton)
{
    Cursor info = skeletons->sections[DEBUG_INFO];
    unit->lists = unit->sections[DEBUG_RNGLISTS];
    unit->list_index = unit->offset_size == 8 ? 20 : 12;
    if (unit->version < 5) {
        unit->lists =
            cursor_from(skeletons->sections[DEBUG_RANGES], die_offset(skeleton, DW_AT_GNU_ranges_base, info, 0));
    } else if (!cursor_left(&unit->lists)) {
        unit->lists = skeletons->sections[DEBUG_RNGLISTS];
        unit->list_index = die_offset(skeleton, DW_AT_rnglists_base, info, unit->list_index);
    }
    if (dwarf_lowpc(skeleton, &unit->base_address) != 0)
        unit->base_address = 0;
}

static bool find_in(const DwarfImage *image, const DwarfImage *skeletons, Dwarf_Die *skeleton, SplitUnit *unit)
{
    uint64_t id = id_of(skeleton->cu);
    memcpy(unit->sections, image->sections, sizeof unit->sections);
    if (cursor_left(&unit->sections[DEBUG_CU_INDEX]) && !narrow_to_unit(unit->sections, id))
        return false;
    Cursor info = skeletons->sections[DEBUG_INFO];
    unit->sections[DEBUG_ADDR] =
        cursor_from(skeletons->sections[DEBUG_ADDR],
                    die_offset(skeleton, DW_AT_addr_base, info, die_offset(skeleton, DW_AT_GNU_addr_base, info, 0)));
    unit->handle = dwarf_handle_over(image->file, unit->sections);
    for (Dwarf_CU *found = NULL;
         dwarf_get_units(unit->handle.dwarf, found, &found, &unit->version, NULL, &unit->tree, NULL) == 0;) {
        if (id_of(found) == id && dwarf_tag(&unit->tree) == DW_TAG_compile_unit &&
            dwarf_diecu(&unit->tree, &(Dwarf_Die){0}, &unit->address_size, &unit->offset_size)) {
            find_lists(unit, skeletons, skeleton);
            return true;
        }
    }
    dwarf_handle_close(&unit->handle);
    return false;
}

DebugFlaws split_unit_open(SplitFiles *files, Dwarf_Die *skeleton, SplitUnit *unit)
{
    *unit = (SplitUnit){0};
    DebugFlaws flaws = FLAW_NO_SPLIT_FILE;
    const DwarfImage *package;
    for (size_t i = 0; (package = package_at(files, i, &flaws)); i++)
        if (find_in(package, files->skeletons, skeleton, unit))
            return 0;
    const char *name =
        die_string(skeleton, dwarf_hasattr(skeleton, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
    Paths paths = {0};
    if (name)
        add_dwo_paths(&paths, &files->dso->recorded, files->dso->file, files->skeletons->file, name,
                      die_string(skeleton, DW_AT_comp_dir));
    for (size_t i = 0; i < paths.count && !unit->own.file; i++) {
        unit->own = open_file(files, paths.items[i], &flaws);
        if (unit->own.file && !find_in(unit->own.image, files->skeletons, skeleton, unit))
            close_file(&unit->own);
    }
    paths_free(&paths);
    return unit->own.file ? 0 : flaws;
}

void split_unit_close(SplitUnit *unit)
{
    dwarf_handle_close(&unit->handle);
    close_file(&unit->own);
}

static uint64_t take_address(const SplitUnit *unit, Cursor *list, bool is_index)
{
    if (!is_index)
        return cursor_word(list, unit->address_size == 8);
    Cursor addresses = unit->sections[DEBUG_ADDR];
    cursor_take_array(&addresses, cursor_varint(list), unit->address_size);
    uint64_t address = cursor_word(&addresses, unit->address_size == 8);
    list->overrun |= addresses.overrun;
    return address;
}

static bool read_pairs(const SplitUnit *unit, Cursor list, Ranges *ranges)
{
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = take_address(unit, &list, false), end = take_address(unit, &list, false);
        if (list.overrun || (!start && !end))
            return !list.overrun;
        if (start == (unit->address_size == 8 ? UINT64_MAX : UINT32_MAX))
            base = end;
        else
            vec_push(ranges, (Range){base + start, base + end});
    }
}

static bool read_entries(const SplitUnit *unit, Cursor list, Ranges *ranges)
{
    uint64_t base = unit->base_address;
    for (uint8_t kind; (kind = cursor_u8(&list)) != DW_RLE_end_of_list;) {
        if (kind > DW_RLE_start_length)
            return false;
        bool is_index = kind <= DW_RLE_startx_length;
        uint64_t start = kind == DW_RLE_offset_pair ? base + cursor_varint(&list) : take_address(unit, &list, is_index);
        if (kind == DW_RLE_base_addressx || kind == DW_RLE_base_address)
            base = start;
        else if (kind == DW_RLE_startx_endx || kind == DW_RLE_start_end)
            vec_push(ranges, (Range){start, take_address(unit, &list, is_index)});
        else
            vec_push(ranges, (Range){start, (kind == DW_RLE_offset_pair ? base : start) + cursor_varint(&list)});
    }
    return !list.overrun;
}

bool split_unit_ranges(const SplitUnit *unit, Dwarf_Die *die, Ranges *ranges)
{
    uint64_t offset = die_offset(die, DW_AT_ranges, unit->sections[DEBUG_INFO], UINT64_MAX);
    if (dwarf_whatform(dwarf_attr(die, DW_AT_ranges, &(Dwarf_Attribute){0})) == DW_FORM_rnglistx) {
        Cursor entry = cursor_from(unit->lists, unit->list_index);
        cursor_take_array(&entry, offset, unit->offset_size);
        offset = unit->list_index + cursor_word(&entry, unit->offset_size == 8);
        if (entry.overrun)
            return false;
    }
    return (unit->version < 5 ? read_pairs : read_entries)(unit, cursor_from(unit->lists, offset), ranges);
}
