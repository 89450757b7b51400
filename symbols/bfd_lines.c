#include "symbols/bfd_lines.h"

#include "base/isolate.h"
#include "base/limits.h"
#include "symbols/libbfd.h"

typedef struct {
    ResolvedLocation *locations;
    size_t count;
    const ElfFile *file;
    Interner *strings;
} BfdLines;

static void adopt_line(BfdLines *job, size_t index, const char *path, uint32_t line)
{
    ResolvedLocation *location = &job->locations[index];
    if (location->scope_count && location->scopes[0].file)
        return;
    Arena *arena = &job->strings->arena;
    Scope *scopes = location->scope_count ? arena_copy(arena, location->scopes, location->scope_count * sizeof(Scope))
                                          : arena_alloc(arena, sizeof(Scope));
    scopes[0].file = arena_copy(arena, &(SourceFile){intern_string(job->strings, path), NULL}, sizeof(SourceFile));
    scopes[0].line = line;
    location->scopes = scopes;
    location->scope_count = MAX(location->scope_count, 1);
}

static void note_line(void *answer, size_t index, const char *path, uint32_t line)
{
    buffer_add_varint(answer, index);
    buffer_add_varint(answer, line);
    buffer_printf(answer, "%.*s%c", LIMIT_NAME_READ, path, 0);
}

static void find_lines(void *context, size_t task, Buffer *answer)
{
    (void)task;
    const BfdLines *job = context;
    AUTO_FREE uint64_t *addresses = xcalloc(job->count, sizeof *addresses);
    for (size_t i = 0; i < job->count; i++)
        addresses[i] = job->locations[i].address;
    libbfd_find_lines(job->file, addresses, job->count, note_line, answer);
}

static void adopt_lines(void *context, size_t task, Cursor answer)
{
    (void)task;
    BfdLines *job = context;
    while (cursor_left(&answer)) {
        uint64_t index = cursor_varint(&answer), line = cursor_varint(&answer);
        const char *path = cursor_text(&answer);
        if (path && index < job->count)
            adopt_line(job, (size_t)index, path, (uint32_t)line);
    }
}

void bfd_lines_fill(ResolvedLocation *locations, size_t count, const ElfFile *dwarf_file, Interner *strings)
{
    BfdLines job = {locations, count, dwarf_file, strings};
    /* libbfd would follow the link to a dwz file without any check, and does not know where a module lay. */
    if (dwarf_file->header.e_type != ET_REL && !elf_file_section(dwarf_file, ".gnu_debugaltlink"))
        isolate(1, LIMIT_BFD_LINES_MILLISECONDS, find_lines, adopt_lines, &job);
}
