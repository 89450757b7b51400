#include "symbols/dwarf_image.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

/* The spare room is only address space until it is written to. */
enum { SPARE_ROOM = 4 << 20, COMPRESSED_WITH_ZSTD = 2 };

/* "info" for .debug_info and for the older .zdebug_info; NULL for other sections. */
static const char *debug_kind(const ElfSection *section)
{
    if (section->header.sh_type == SHT_NOBITS)
        return NULL;
    return starts_with(section->name, ".debug_")    ? section->name + 7
           : starts_with(section->name, ".zdebug_") ? section->name + 8
                                                    : NULL;
}

static bool is_wanted(const char *kind, DwarfPurpose purpose)
{
    return kind &&
           list_contains(purpose == DWARF_FOR_FRAMES ? "frame"
                                                     : "info,abbrev,str,line,line_str,ranges,rnglists,addr,str_offsets",
                         kind);
}

bool elf_file_has_dwarf(const ElfFile *file, DwarfPurpose purpose)
{
    for (size_t i = 0; file && i < file->sections.count; i++)
        if (text_equal(debug_kind(&file->sections.items[i]), purpose == DWARF_FOR_FRAMES ? "frame" : "info"))
            return true;
    return false;
}

static Inflation plan_inflation(const ElfFile *file, const ElfSection *section)
{
    Cursor bytes = elf_file_bytes(file, section);
    if (starts_with(section->name, ".z")) {
        bytes.big_endian = true;
        cursor_u32(&bytes);
        size_t size = (size_t)cursor_u64(&bytes);
        return (Inflation){.codec = CODEC_ZLIB, .packed = bytes, .size = size};
    }
    if (!(section->header.sh_flags & SHF_COMPRESSED))
        return (Inflation){.codec = CODEC_NONE};
    Cursor header = cursor_slice(&bytes, file->is_64_bit ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
    Codec codec = cursor_u32(&header) == COMPRESSED_WITH_ZSTD ? CODEC_ZSTD : CODEC_ZLIB;
    uint64_t size = cursor_u32(&header);
    return (Inflation){.codec = codec, .packed = bytes, .size = (size_t)(file->is_64_bit ? cursor_u64(&header) : size)};
}

static void store(uint8_t *bytes, uint64_t value, size_t width, bool big_endian)
{
    for (size_t i = 0; i < width; i++)
        bytes[big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static void rewrite_header(DwarfImage *image, const ElfFile *file, size_t index, const GElf_Shdr *header)
{
    size_t word = file->is_64_bit ? 8 : 4, size = file->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    if (file->header.e_shoff > file->size || (index + 1) * size > file->size - file->header.e_shoff)
        return;
    uint8_t *entry = image->bytes + file->header.e_shoff + index * size;
    store(entry, header->sh_name, 4, file->big_endian);
    store(entry + 4, header->sh_type, 4, file->big_endian);
    store(entry + 8, header->sh_flags, word, file->big_endian);
    store(entry + 8 + 2 * word, header->sh_offset, word, file->big_endian);
    store(entry + 8 + 3 * word, header->sh_size, word, file->big_endian);
}

/* Turns .zdebug_info into .debug_info, by starting the name one byte later. */
static void drop_z_from_name(DwarfImage *image, const ElfFile *file, const ElfSection *section, GElf_Shdr *header)
{
    size_t offset = (size_t)((const uint8_t *)section->name - file->bytes);
    if (starts_with(section->name, ".z") && offset < file->size - 1) {
        image->bytes[offset + 1] = '.';
        header->sh_name++;
    }
}

static void place_section(DwarfImage *image, const ElfFile *file, size_t index, DwarfPurpose purpose)
{
    const ElfSection *section = &file->sections.items[index];
    const char *kind = debug_kind(section);
    GElf_Shdr header = section->header;
    Inflation inflation = plan_inflation(file, section);
    Cursor stored = elf_file_bytes(file, section);
    /* libdw would follow the link to a dwz file itself, out of the symfs and without checking it. */
    if (!is_wanted(kind, purpose) || !cursor_left(&stored)) {
        header.sh_type = SHT_NOBITS;
        if (kind || text_equal(section->name, ".gnu_debugaltlink"))
            rewrite_header(image, file, index, &header);
        return;
    }
    if (inflation.codec != CODEC_NONE) {
        header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
        header.sh_offset = image->spare;
        header.sh_size = inflation.size;
        inflation.target = image->bytes + image->spare;
        image->spare += inflation.size;
        vec_push(&image->inflations, inflation);
        drop_z_from_name(image, file, section, &header);
    }
    if (text_equal(kind, "str"))
        header.sh_size = image->size - header.sh_offset;
    Cursor *view = text_equal(kind, "str")           ? &image->strings
                   : text_equal(kind, "frame")       ? &image->frames
                   : text_equal(kind, "line")        ? &image->lines
                   : text_equal(kind, "str_offsets") ? &image->string_offsets
                                                     : NULL;
    if (view)
        *view = cursor_over(image->bytes + header.sh_offset, (size_t)header.sh_size, file->big_endian);
    rewrite_header(image, file, index, &header);
}

static bool map_file(uint8_t *place, const ElfFile *file)
{
    if (!file->path)
        return memcpy(place, file->bytes, file->size);
    int fd = file_open_regular(file->path);
    if (fd < 0)
        return false;
    bool good =
        mmap(place, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) != MAP_FAILED;
    close(fd);
    return good;
}

DwarfImage *dwarf_image_new(const ElfFile *file, DwarfPurpose purpose)
{
    uint64_t inflated = 0;
    vec_foreach (section, &file->sections)
        if (is_wanted(debug_kind(section), purpose))
            inflated += MIN(plan_inflation(file, section).size, LIMIT_INFLATED_SIZE + 1);
    if (inflated > MIN(LIMIT_INFLATED_SIZE, SIZE_MAX / 4))
        return NULL;
    size_t size = file->size + 2 * (size_t)HUGE_PAGE + (size_t)inflated + SPARE_ROOM;
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    size_t start = file->size + HUGE_PAGE - ((uintptr_t)bytes + file->size) % HUGE_PAGE;
    prefer_huge_pages(bytes + start, (size_t)inflated + HUGE_PAGE / 2);
    DwarfImage *image = xcalloc(1, sizeof *image);
    *image = (DwarfImage){.bytes = bytes,
                          .size = size,
                          .big_endian = file->big_endian,
                          .lines_lock = PTHREAD_MUTEX_INITIALIZER,
                          .spare = start};
    image->frames = image->lines = image->strings = image->string_offsets = cursor_over(NULL, 0, file->big_endian);
    if (!map_file(bytes, file)) {
        dwarf_image_free(image);
        return NULL;
    }

    for (size_t i = 0; i < file->sections.count; i++)
        place_section(image, file, i, purpose);
    return image;
}

void inflation_run(Inflation *inflation)
{
    inflation->failed = !decompress_into(inflation->codec, inflation->packed.at, cursor_left(&inflation->packed),
                                         inflation->target, inflation->size);
}

void dwarf_image_free(DwarfImage *image)
{
    if (!image)
        return;
    munmap(image->bytes, image->size);
    vec_free(&image->inflations);
    free(image);
}

/* Where the 32-bit offset of an attribute's string is stored, or NULL. */
static const uint8_t *find_string_offset(const DwarfImage *image, Dwarf_Die *unit, Dwarf_Attribute *attribute)
{
    uint8_t offset_size = 0;
    dwarf_diecu(unit, &(Dwarf_Die){0}, NULL, &offset_size);
    if (offset_size != 4 || attribute->form == DW_FORM_string || attribute->form == DW_FORM_line_strp)
        return NULL;
    if (attribute->form == DW_FORM_strp)
        return attribute->valp;
    Dwarf_Word base = 0;
    dwarf_formudata(dwarf_attr(unit, DW_AT_str_offsets_base, &(Dwarf_Attribute){0}), &base);
    Cursor entries = image->string_offsets;
    cursor_take(&entries, base);
    const uint8_t *text = (const uint8_t *)dwarf_formstring(attribute);
    for (const uint8_t *entry; (entry = cursor_take(&entries, 4));)
        if (load_u32(entry, image->big_endian) == (uintptr_t)text - (uintptr_t)image->strings.at)
            return entry;
    return NULL;
}

bool dwarf_image_replace_string(DwarfImage *image, Dwarf_Die *unit, Dwarf_Attribute *attribute, const char *text)
{
    size_t size = strlen(text) + 1, at = atomic_fetch_add(&image->spare, size);
    uintptr_t slot = (uintptr_t)find_string_offset(image, unit, attribute) - (uintptr_t)image->bytes;
    uintptr_t offset = (uintptr_t)image->bytes + at - (uintptr_t)image->strings.at;
    if (slot >= image->size || at + size >= image->size || !cursor_left(&image->strings) || offset > UINT32_MAX)
        return false;
    memcpy(image->bytes + at, text, size);
    store(image->bytes + slot, offset, 4, image->big_endian);
    return true;
}

void dwarf_image_drop_lines(DwarfImage *image, uint64_t table)
{
    Cursor bytes = image->lines;
    cursor_take(&bytes, table);
    size_t start = (size_t)(bytes.at - image->bytes);
    pthread_mutex_lock(&image->lines_lock);
    uint32_t length = cursor_u32(&bytes);
    const uint8_t *counted_from = bytes.at;
    cursor_take(&bytes, cursor_u16(&bytes) >= 5 ? 2 : 0);
    cursor_take(&bytes, cursor_u32(&bytes));
    if (!bytes.overrun && length != UINT32_MAX && (size_t)(bytes.at - counted_from) < length)
        store(image->bytes + start, (uint64_t)(bytes.at - counted_from), 4, image->big_endian);
    pthread_mutex_unlock(&image->lines_lock);
}

DwarfHandle dwarf_handle_open(const DwarfImage *image)
{
    if (!image)
        return (DwarfHandle){0};
    vec_foreach (inflation, &image->inflations)
        if (inflation->failed)
            return (DwarfHandle){0};
    Elf *elf = elf_memory((char *)image->bytes, image->size);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        dwarf_new_oom_handler(dwarf, (Dwarf_OOM)out_of_memory);
    return (DwarfHandle){elf, dwarf};
}

void dwarf_handle_close(DwarfHandle *handle)
{
    dwarf_end(handle->dwarf);
    elf_end(handle->elf);
    *handle = (DwarfHandle){0};
}
