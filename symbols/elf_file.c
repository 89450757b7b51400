#include "symbols/elf_file.h"

#include "base/compress.h"
#include "base/file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FARTHEST_NOTE = 1 << 16, SMALLEST_PAGE = 1 << 12, LARGEST_PAGE = 1 << 16 };

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static void read_tables(ElfFile *file)
{
    size_t names = 0, count = 0;
    bool has_code = false;
    elf_getshdrstrndx(file->elf, &names);
    elf_getshdrnum(file->elf, &count);
    for (size_t i = 0; i < count; i++) {
        ElfSection section;
        if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
            break;
        const char *name = elf_strptr(file->elf, names, section.header.sh_name);
        section.name = name ? name : "";
        vec_push(&file->sections, section);
        if (section.header.sh_flags & SHF_EXECINSTR) {
            file->lacks_code |= section.header.sh_type == SHT_NOBITS;
            has_code |= section.header.sh_type != SHT_NOBITS;
        }
    }
    file->lacks_code &= !has_code;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            vec_push(&file->segments, segment);
}

static uint32_t take_fingerprint(const ElfFile *file)
{
    return checksum_crc32(file->bytes, MIN(file->size, sizeof(Elf64_Ehdr))) ^
           checksum_crc32(file->build_id_note.at, cursor_left(&file->build_id_note));
}

static void read_build_id(ElfFile *file)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (size <= 0)
        return;
    file->build_id = build_id_from(id, (size_t)size);
    /* For a file of the other byte order, libelf gives a copy. */
    const void *note = memmem(file->bytes, MIN(file->size, FARTHEST_NOTE), id, (size_t)size);
    file->build_id_note = cursor_over(note, note ? (size_t)size : 0, file->big_endian);
}

static ElfFile *parse(ElfFile image)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    ElfFile *file = xmemdup(&image, sizeof image);
    file->elf = file->size > EI_NIDENT && memcmp(file->bytes, ELFMAG, SELFMAG) == 0
                    ? elf_memory((char *)file->bytes, file->size)
                    : NULL;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
        elf_file_close(file);
        errno = ENOEXEC;
        return NULL;
    }
    file->big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    file->is_64_bit = file->header.e_ident[EI_CLASS] == ELFCLASS64;
    read_tables(file);
    read_build_id(file);
    file->fingerprint = take_fingerprint(file);
    return file;
}

ElfFile *elf_file_open(const char *path)
{
    return elf_file_open_within(path, 0);
}

ElfFile *elf_file_open_within(const char *path, uint64_t offset)
{
    int fd = file_open_regular(path);
    if (fd < 0)
        return NULL;
    /* It must be writable, as some versions of libelf write to the section headers of an image. */
    MappedFile *mapping = mapped_file_new(fd, offset);
    ElfFile *file = !mapping ? NULL
                             : parse((ElfFile){.path = xstrdup(path),
                                               .mapping = mapping,
                                               .bytes = mapping->bytes,
                                               .size = mapping->size,
                                               .modified = mapping->status.st_mtime});
    int problem = errno == ENODATA ? ENOEXEC : errno;
    close(fd);
    errno = problem;
    return file;
}

ElfFile *elf_file_copy(const void *bytes, size_t size)
{
    return parse((ElfFile){.bytes = xmemdup(bytes, size), .size = size});
}

void elf_file_close(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->mapping)
        mapped_file_free(file->mapping);
    else
        free(file->bytes);
    vec_free(&file->sections);
    vec_free(&file->segments);
    free(file->path);
    free(file);
}

bool elf_file_is_unchanged(const ElfFile *file)
{
    if (!file->mapping)
        return true;
    MappedFileState fate = mapped_file_fate(file->mapping, file->path);
    return (fate == FILE_UNTOUCHED || (fate == FILE_IN_DOUBT && cursor_left(&file->build_id_note))) &&
           take_fingerprint(file) == file->fingerprint;
}

FileLikeness elf_file_likeness(const ElfFile *file, const FileKey *key)
{
    return file->mapping ? file_likeness(&file->mapping->facts, file->bytes, key) : LIKENESS_UNKNOWN;
}

ElfFile *elf_file_open_if_same(const char *path, uint64_t offset, const FileKey *key)
{
    ElfFile *file = elf_file_open_within(path, offset);
    if (file && likeness_is_enough(elf_file_likeness(file, key)))
        return file;
    elf_file_close(file);
    return NULL;
}

const ElfSection *elf_file_section(const ElfFile *file, const char *name)
{
    vec_foreach (section, &file->sections)
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

static bool is_inside(const ElfFile *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

Cursor elf_file_bytes(const ElfFile *file, const ElfSection *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS ||
        !is_inside(file, section->header.sh_offset, section->header.sh_size))
        return cursor_over(NULL, 0, file->big_endian);
    return cursor_over(file->bytes + section->header.sh_offset, (size_t)section->header.sh_size, file->big_endian);
}

bool elf_file_is_whole(const ElfFile *file)
{
    vec_foreach (section, &file->sections)
        if (section->header.sh_type != SHT_NOBITS &&
            !is_inside(file, section->header.sh_offset, section->header.sh_size))
            return false;
    return true;
}

Cursor elf_take_note(Cursor *notes, const char *owner, uint32_t type)
{
    while (cursor_left(notes)) {
        uint64_t name_size = cursor_u32(notes), size = cursor_u32(notes), found_type = cursor_u32(notes);
        const uint8_t *name = cursor_take(notes, (name_size + 3) & ~3ULL);
        Cursor contents = cursor_slice(notes, size);
        cursor_take(notes, -size % 4);
        if (name && found_type == type && name_size == strlen(owner) + 1 && memcmp(name, owner, (size_t)name_size) == 0)
            return contents;
    }
    return *notes;
}

const ElfSection *elf_file_code_section(const ElfFile *file, uint64_t address)
{
    vec_foreach (section, &file->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && address - section->header.sh_addr < section->header.sh_size)
            return section;
    return NULL;
}

ElfRun elf_file_run(const ElfFile *file, uint64_t offset)
{
    /* Where segments overlap, the first counts. */
    uint64_t below = UINT64_MAX, above = UINT64_MAX;
    vec_foreach (segment, &file->segments) {
        uint64_t into = offset - segment->p_offset;
        if (into < segment->p_filesz)
            return (ElfRun){true, segment->p_vaddr + into, MIN(below, into), MIN(above, segment->p_filesz - 1 - into)};
        below = MIN(below, into - segment->p_filesz);
        above = MIN(above, ~into);
    }
    return (ElfRun){0};
}

static const GElf_Phdr *segment_at(const ElfFile *file, uint64_t address)
{
    size_t end = file->is_generated ? vec_count_up_to(&file->segments, p_vaddr, address) : file->segments.count;
    for (size_t i = file->is_generated && end ? end - 1 : 0; i < end; i++)
        if (address - file->segments.items[i].p_vaddr < file->segments.items[i].p_filesz)
            return &file->segments.items[i];
    return NULL;
}

bool elf_file_offset(const ElfFile *file, uint64_t address, uint64_t *offset)
{
    const GElf_Phdr *segment = segment_at(file, address);
    if (segment)
        *offset = address - segment->p_vaddr + segment->p_offset;
    return segment;
}

bool elf_file_has_code_at(const ElfFile *file, uint64_t offset, uint64_t size)
{
    vec_foreach (segment, &file->segments) {
        uint64_t page = CLAMP(segment->p_align, SMALLEST_PAGE, LARGEST_PAGE), slack = segment->p_offset % page;
        uint64_t into = offset - (segment->p_offset - slack),
                 length = (slack + segment->p_filesz + page - 1) / page * page;
        if ((segment->p_flags & PF_X) && into < length && size <= length - into)
            return true;
    }
    return false;
}

/* eu-strip leaves the segments as they were, and objcopy keeps only their addresses. */
void elf_file_restore_offsets(ElfFile *file)
{
    bool is_intact = true;
    vec_foreach (segment, &file->segments)
        is_intact &= !(segment->p_flags & PF_X) || segment->p_filesz == segment->p_memsz;
    uint64_t end = 0;
    for (size_t i = 0; i < file->segments.count && !is_intact; i++) {
        GElf_Phdr *segment = &file->segments.items[i];
        segment->p_offset = end + (segment->p_vaddr - end) % MAX(segment->p_align, 1);
        segment->p_filesz = segment->p_memsz;
        end = segment->p_offset + segment->p_filesz;
    }
}

const uint8_t *elf_file_read(const ElfFile *file, uint64_t address, uint64_t size)
{
    const GElf_Phdr *segment = file->lacks_code ? NULL : segment_at(file, address);
    if (!segment)
        return NULL;
    uint64_t into = address - segment->p_vaddr, offset = segment->p_offset + into;
    bool leaves_function = file->is_generated && size > segment->p_filesz - into;
    return is_inside(file, offset, size) && !leaves_function ? file->bytes + offset : NULL;
}

void elf_file_release_pages(const ElfFile *file)
{
    if (file && file->mapping)
        madvise(file->bytes, file->size, MADV_DONTNEED);
}
