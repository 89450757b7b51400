#include "symbols/second_try.h"

#include "base/isolate.h"
#include "base/limits.h"
#include "symbols/libbfd.h"

typedef struct {
    Request *request;
    const char *path;
    Interner *strings;
} SecondTry;

static void adopt_line(SecondTry *second, size_t index, const char *path, uint32_t line)
{
    Place *place = &second->request->places[index];
    if (place->scope_count && place->scopes[0].file)
        return;
    Arena *arena = &second->strings->arena;
    Scope *scopes = place->scope_count ? arena_copy(arena, place->scopes, place->scope_count * sizeof(Scope))
                                       : arena_alloc(arena, sizeof(Scope));
    scopes[0].file = arena_copy(arena, &(SourceFile){intern_string(second->strings, path), NULL}, sizeof(SourceFile));
    scopes[0].line = line;
    place->scopes = scopes;
    place->scope_count = MAX(place->scope_count, 1);
}

static void note_line(void *answer, size_t index, const char *path, uint32_t line)
{
    buffer_add_varint(answer, index);
    buffer_add_varint(answer, line);
    buffer_printf(answer, "%.*s%c", LIMIT_NAME_READ, path, 0);
}

static void find_lines(void *context, size_t errand, Buffer *answer)
{
    (void)errand;
    const SecondTry *second = context;
    AUTO_FREE uint64_t *addresses = xcalloc(second->request->count, sizeof *addresses);
    for (size_t i = 0; i < second->request->count; i++)
        addresses[i] = second->request->places[i].address;
    libbfd_find_lines(second->path, addresses, second->request->count, note_line, answer);
}

static void adopt_lines(void *context, size_t errand, Cursor answer)
{
    (void)errand;
    SecondTry *second = context;
    while (cursor_left(&answer)) {
        uint64_t index = cursor_varint(&answer), line = cursor_varint(&answer);
        const uint8_t *path = cursor_take(&answer, strnlen((const char *)answer.at, cursor_left(&answer)) + 1);
        if (path && index < second->request->count)
            adopt_line(second, (size_t)index, (const char *)path, (uint32_t)line);
    }
}

void second_try_for_lines(Request *request, const ElfFile *dwarf_file, Interner *strings)
{
    SecondTry second = {request, dwarf_file->path, strings};
    /* libbfd would follow the link to a dwz file without any check. */
    if (second.path && !elf_file_section(dwarf_file, ".gnu_debugaltlink"))
        isolate(1, LIMIT_SECOND_TRY_MILLISECONDS, find_lines, adopt_lines, &second);
}
