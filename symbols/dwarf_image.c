#include "symbols/dwarf_image.h"

#include "base/limits.h"
#include "base/text.h"
#include "symbols/elf_entries.h"
#include "symbols/relocate.h"

#include "symbols/elf_writer.h"
#include <dwarf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

enum { COMPRESSED_WITH_ZSTD = 2, BEST_ZLIB_RATIO = 1032, GAP_BETWEEN_SECTIONS = 64 };

static const char *const section_names[DEBUG_SECTIONS] = {
    [DEBUG_INFO] = "info",   [DEBUG_ABBREV] = "abbrev",     [DEBUG_STR_OFFSETS] = "str_offsets",
    [DEBUG_STR] = "str",     [DEBUG_RNGLISTS] = "rnglists", [DEBUG_RANGES] = "ranges",
    [DEBUG_ADDR] = "addr",   [DEBUG_LINE_STR] = "line_str", [DEBUG_LINE] = "line",
    [DEBUG_FRAME] = "frame", [DEBUG_CU_INDEX] = "cu_index", [DEBUG_ARANGES] = "aranges"};

static bool is_wanted(DebugSection kind, DwarfPurpose purpose)
{
    if (purpose == DWARF_FOR_SPLIT_UNITS)
        return kind <= DEBUG_RNGLISTS || kind == DEBUG_CU_INDEX;
    return purpose == DWARF_FOR_FRAMES ? kind == DEBUG_FRAME : kind <= DEBUG_LINE;
}

/* DEBUG_SECTIONS for one that does not serve the purpose. Old files call .debug_info .zdebug_info if it is packed. */
static DebugSection kind_of(const ElfSection *section, DwarfPurpose purpose)
{
    const char *name = starts_with(section->name, ".debug_")    ? section->name + strlen(".debug_")
                       : starts_with(section->name, ".zdebug_") ? section->name + strlen(".zdebug_")
                                                                : NULL;
    for (DebugSection kind = 0; name && section->header.sh_type != SHT_NOBITS && kind < DEBUG_SECTIONS; kind++) {
        const char *suffix = purpose == DWARF_FOR_SPLIT_UNITS && kind != DEBUG_CU_INDEX ? ".dwo" : "";
        if (is_wanted(kind, purpose) && starts_with(name, section_names[kind]) &&
            text_equal(name + strlen(section_names[kind]), suffix))
            return kind;
    }
    return DEBUG_SECTIONS;
}

bool elf_file_has_dwarf(const ElfFile *file, DwarfPurpose purpose)
{
    for (size_t i = 0; file && i < file->sections.count; i++)
        if (kind_of(&file->sections.items[i], purpose) == (purpose == DWARF_FOR_FRAMES ? DEBUG_FRAME : DEBUG_INFO))
            return true;
    return false;
}

static Inflation plan_inflation(const ElfFile *file, const ElfSection *section)
{
    Cursor bytes = elf_file_bytes(file, section);
    Codec codec = CODEC_NONE;
    uint64_t size = cursor_left(&bytes);
    if (starts_with(section->name, ".z")) {
        bytes.big_endian = true;
        cursor_u32(&bytes);
        codec = CODEC_ZLIB;
        size = cursor_u64(&bytes);
    } else if (section->header.sh_flags & SHF_COMPRESSED) {
        codec = cursor_u32(&bytes) == COMPRESSED_WITH_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
        cursor_take(&bytes, file->is_64_bit ? 4 : 0);
        size = cursor_word(&bytes, file->is_64_bit);
        cursor_word(&bytes, file->is_64_bit);
    }
    size = MIN(size, MIN(LIMIT_INFLATED_SIZE, SIZE_MAX / 16) + 1);
    return (Inflation){.file = file, .codec = codec, .packed = bytes, .size = (size_t)size};
}

/* With -fdebug-types-section each type of a .dwo file has a section of its own, named like that of the code. */
static bool holds_a_type(const ElfFile *file, const ElfSection *section)
{
    Inflation plan = plan_inflation(file, section);
    Cursor unit = plan.packed;
    AUTO_BUFFER start = {0};
    if (plan.codec != CODEC_NONE) {
        decompress(plan.codec, unit.at, cursor_left(&unit), 16, &start);
        unit = cursor_over(start.items, start.count, file->big_endian);
    }
    cursor_take(&unit, cursor_u32(&unit) == UINT32_MAX ? 8 : 0);
    return cursor_u16(&unit) >= 5 && cursor_u8(&unit) == DW_UT_split_type;
}

static void choose_sections(const ElfFile *file, DwarfPurpose purpose, const ElfSection *chosen[DEBUG_SECTIONS])
{
    vec_foreach (section, &file->sections) {
        DebugSection kind = kind_of(section, purpose);
        if (kind < DEBUG_SECTIONS && (!chosen[kind] || (kind == DEBUG_INFO && holds_a_type(file, chosen[kind]))))
            chosen[kind] = section;
    }
}

static DebugFlaws make_room(DwarfImage *image)
{
    uint64_t size = 0;
    bool is_false = false;
    vec_foreach (inflation, &image->inflations) {
        size += inflation->size + GAP_BETWEEN_SECTIONS;
        is_false |=
            inflation->codec == CODEC_ZLIB && inflation->size / BEST_ZLIB_RATIO > cursor_left(&inflation->packed);
    }
    if (size > MIN(LIMIT_INFLATED_SIZE, SIZE_MAX / 16))
        return FLAW_OVER_LIMIT;
    if (is_false || !size)
        return is_false ? FLAW_FALSE_SIZE : 0;
    bool is_huge = size > HUGE_PAGE / 2;
    size_t room_size = (size_t)size + (is_huge ? 2 * (size_t)HUGE_PAGE : 0);
    uint8_t *room = mmap(NULL, room_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return FLAW_NO_MEMORY;
    image->room = room;
    image->room_size = room_size;
    if (is_huge) {
        room += -(uintptr_t)room % HUGE_PAGE;
        prefer_huge_pages(room, (size_t)size + HUGE_PAGE / 2);
    }
    vec_foreach (inflation, &image->inflations) {
        inflation->target = room;
        room += inflation->size + GAP_BETWEEN_SECTIONS;
    }
    return 0;
}

DwarfImage *dwarf_image_new(const ElfFile *file, DwarfPurpose purpose)
{
    DwarfImage *image = xmemdup(&(DwarfImage){.file = file}, sizeof *image);
    const ElfSection *chosen[DEBUG_SECTIONS] = {0};
    const Inflation *inflation_of[DEBUG_SECTIONS] = {0};
    choose_sections(file, purpose, chosen);
    vec_reserve(&image->inflations, DEBUG_SECTIONS);
    for (DebugSection kind = 0; kind < DEBUG_SECTIONS; kind++) {
        image->sections[kind] = elf_file_bytes(file, chosen[kind]);
        if (!cursor_left(&image->sections[kind])) {
            image->flaws |= chosen[kind] && chosen[kind]->header.sh_size ? FLAW_DAMAGED_FILE : 0;
            continue;
        }
        Inflation inflation = plan_inflation(file, chosen[kind]);
        inflation.relocations = purpose == DWARF_FOR_SOURCES ? relocations_of(file, chosen[kind]) : NULL;
        if (inflation.codec != CODEC_NONE || inflation.relocations) {
            vec_push(&image->inflations, inflation);
            inflation_of[kind] = &vec_last(&image->inflations);
        }
    }
    image->flaws |= elf_file_is_unchanged(file) ? make_room(image) : FLAW_CHANGED;
    for (DebugSection kind = 0; kind < DEBUG_SECTIONS; kind++) {
        if (image->flaws)
            image->sections[kind] = cursor_over(NULL, 0, file->big_endian);
        else if (inflation_of[kind])
            image->sections[kind] = cursor_over(inflation_of[kind]->target, inflation_of[kind]->size, file->big_endian);
    }
    if (image->flaws)
        vec_free(&image->inflations);
    return image;
}

static bool inflate_in_steps(const Inflation *inflation)
{
    enum { STEP = 1 << 20 };
    Decoder *decoder = decoder_new(inflation->codec);
    Cursor input = inflation->packed;
    AUTO_BUFFER step = {0};
    size_t done = 0;
    bool good = true;
    while (good && done < inflation->size && !progress_cancelled(inflation->progress)) {
        size_t left = cursor_left(&input);
        step.count = 0;
        good = decoder_step(decoder, &input, &step, STEP) && step.count <= inflation->size - done &&
               (step.count || cursor_left(&input) < left);
        if (good && step.count)
            memcpy(inflation->target + done, step.items, step.count);
        done += step.count;
    }
    decoder_free(decoder);
    return good && done == inflation->size;
}

void inflation_run(Inflation *inflation)
{
    enum { INFLATED_IN_A_MOMENT = 64 << 20 };
    if (inflation->codec == CODEC_NONE)
        memcpy(inflation->target, inflation->packed.at, inflation->size);
    else if (inflation->progress && inflation->size > INFLATED_IN_A_MOMENT)
        inflation->failed = !inflate_in_steps(inflation);
    else
        inflation->failed = !decompress_into(inflation->codec, inflation->packed.at, cursor_left(&inflation->packed),
                                             inflation->target, inflation->size);
    if (inflation->relocations && !inflation->failed)
        inflation->failed = !relocate(inflation->file, inflation->relocations, inflation->target, inflation->size);
}

void dwarf_image_free(DwarfImage *image)
{
    if (!image)
        return;
    if (image->room)
        munmap(image->room, image->room_size);
    vec_free(&image->inflations);
    free(image);
}

DebugFlaws dwarf_image_flaws(const DwarfImage *image)
{
    if (!image)
        return 0;
    vec_foreach (inflation, &image->inflations)
        if (inflation->failed)
            return FLAW_DAMAGED;
    return image->flaws;
}

DwarfHandle dwarf_handle_over(const ElfFile *file, const Cursor sections[DEBUG_SECTIONS])
{
    /* The byte that stands for the lines, which libdw is never asked for, lets it take a dwz file of strings alone. */
    DebugSection kinds[DEBUG_SECTIONS] = {DEBUG_LINE};
    Cursor contents[DEBUG_SECTIONS];
    size_t count = 1;
    for (DebugSection kind = 0; kind < DEBUG_SECTIONS; kind++) {
        Cursor bytes = sections[kind];
        /* Old versions would read on past a last string that has no end. */
        while ((kind == DEBUG_STR || kind == DEBUG_LINE_STR) && cursor_left(&bytes) && bytes.end[-1])
            bytes.end--;
        if (cursor_left(&bytes) && kind != DEBUG_LINE && kind != DEBUG_CU_INDEX && kind != DEBUG_ARANGES) {
            contents[count] = bytes;
            kinds[count++] = kind;
        }
    }
    NewSection stand_ins[DEBUG_SECTIONS] = {0};
    for (size_t i = 0; i < count; i++) {
        snprintf(stand_ins[i].name, sizeof stand_ins[i].name, ".debug_%s", section_names[kinds[i]]);
        stand_ins[i].contents = cursor_over("", 1, false);
    }
    Buffer headers = elf_write(file, stand_ins, count);
    DwarfHandle handle = {.headers = headers.items};
    errno = 0;
    handle.elf = elf_memory(headers.items, headers.count);
    bool good = handle.elf;
    for (size_t i = 1; good && i < count; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(handle.elf, i + 1), NULL);
        good = data;
        if (data) {
            data->d_buf = (void *)contents[i].at;
            data->d_size = cursor_left(&contents[i]);
        }
    }
    handle.dwarf = good ? dwarf_begin_elf(handle.elf, DWARF_C_READ, NULL) : NULL;
    if (handle.dwarf)
        dwarf_new_oom_handler(handle.dwarf, (Dwarf_OOM)out_of_memory);
    else if (errno == ENOMEM)
        out_of_memory();
    return handle;
}

DwarfHandle dwarf_handle_open(const DwarfImage *image)
{
    return image && !dwarf_image_flaws(image) ? dwarf_handle_over(image->file, image->sections) : (DwarfHandle){0};
}

void dwarf_handle_close(DwarfHandle *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
    free(handle->headers);
    *handle = (DwarfHandle){0};
}
