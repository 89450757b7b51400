#include "unwind/moved_code.h"

#include "base/file.h"
#include "base/text.h"

/* That of s390x. */
enum { SMALLEST_HUGE_PAGE = 1 << 20 };

/* The file of libx.so.1 may be called libx.so.1.2. */
static bool is_linked_against(const ElfFile *program, const char *library)
{
    Cursor entries = elf_file_bytes(program, elf_file_section(program, ".dynamic"));
    Cursor names = elf_file_bytes(program, elf_file_section(program, ".dynstr"));
    while (cursor_left(&entries) && cursor_left(&names) && !names.end[-1]) {
        uint64_t tag = program->is_64_bit ? cursor_u64(&entries) : cursor_u32(&entries);
        uint64_t value = program->is_64_bit ? cursor_u64(&entries) : cursor_u32(&entries);
        const char *name = tag == DT_NEEDED && value < cursor_left(&names) ? (const char *)names.at + value : "";
        if (*name && starts_with(path_base(library), path_base(name)))
            return true;
    }
    return false;
}

/* A library that the program is linked against is never unloaded. */
bool library_was_moved(const MappedDso *library, const MappedDso *program, Range range)
{
    if (!((range.start | range.end) % SMALLEST_HUGE_PAGE))
        return true;
    const ElfFile *file = program ? dso_open(program->files) : NULL;
    return file && is_linked_against(file, library->files->recorded.path);
}

bool file_would_have_code_at(const Mapping *mapping, Range range)
{
    /* Nothing of a file lies before its start, and a JIT's memory often does. That spares opening it. */
    if (range.start < mapping->start && mapping->start - range.start > mapping->file_offset)
        return false;
    const ElfFile *file = dso_open(mapping->dso->files);
    return file &&
           elf_file_has_code_at(file, mapping->file_offset + range.start - mapping->start, range.end - range.start);
}
