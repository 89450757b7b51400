#include "symbols/jit_lines.h"

#include "base/sort.h"
#include "base/text.h"

/* This name stands for the one before it. */
static const char same_file[] = "\xff";

static void read_entries(const JitFunction *function, JitLines *lines)
{
    Cursor bytes = function->lines;
    const char *file = NULL;
    for (uint64_t left = cursor_u64(&bytes); left && cursor_left(&bytes); left--) {
        JitLine entry = {.offset = cursor_u64(&bytes) - function->loaded_at};
        entry.line = cursor_u32(&bytes);
        entry.column = cursor_u32(&bytes);
        const char *name = cursor_text(&bytes);
        if (!name)
            break;
        entry.file = file = text_equal(name, same_file) ? file : name;
        vec_push(lines, entry);
    }
    sort_by_leading_key(lines->items, lines->count, sizeof(JitLine));
}

/* Some writers, LLVM among them, add the size of the ELF header that `perf inject` puts before the code. Then no
 * function has an entry for its first bytes, and most have one for just that distance. */
static uint64_t find_shift(const JitDump *dump)
{
    enum { ELF_HEADER = 0x40, MOST_TABLES = 256 };
    uint64_t lowest = UINT64_MAX;
    size_t tables = 0;
    vec_foreach (function, &dump->functions) {
        Cursor bytes = function->lines;
        if (cursor_u64(&bytes) && tables++ < MOST_TABLES) {
            uint64_t offset = cursor_u64(&bytes) - function->loaded_at;
            lowest = MIN(lowest, offset);
        }
    }
    return lowest == ELF_HEADER ? ELF_HEADER : 0;
}

/* An entry names no function. One in another file than the first entry's is of inlined code. */
static void read_plain_lines(const JitFunction *function, uint64_t shift, JitLines *lines)
{
    read_entries(function, lines);
    vec_foreach (entry, lines) {
        entry->offset -= MIN(entry->offset, shift);
        if (!entry->file || !*entry->file || !text_equal(entry->file, lines->items->file))
            entry->file = NULL;
    }
}

static const SourceFile *source_file(const char *path, Interner *strings)
{
    SourceFile file = {.path = intern_name(strings, path)};
    return path ? intern_bytes(strings, &file, sizeof file) : NULL;
}

static void set_scopes(ResolvedLocation *location, const JitLine *entry, const char *host_file, Interner *strings)
{
    const char *name = intern_name(strings, entry->inlined);
    Scope scopes[] = {{.name = name, .identity = name, .file = source_file(entry->file, strings), .line = entry->line},
                      {.file = source_file(host_file, strings)}};
    location->scope_count = name ? 2 : 1;
    location->scopes = arena_copy(&strings->arena, scopes, location->scope_count * sizeof(Scope));
}

void jit_find_scopes(const JitCode *code, V8Positions **positions, ResolvedLocation *locations, size_t count,
                     Interner *strings)
{
    const JitFunction *current = NULL;
    const char *host_file = NULL;
    uint64_t shift = find_shift(&code->dump);
    JitLines lines = {0};
    for (ResolvedLocation *location = locations; location < locations + count; location++) {
        const JitFunction *function = jit_code_function(code, location->address);
        /* perf's Java agent gives the line in the innermost inlined method, and does not say which method that is. */
        if (!function || code->dump.writer == JIT_JVM)
            continue;
        if (function != current) {
            lines.count = 0;
            if (code->dump.writer == JIT_V8)
                host_file = v8_read_lines(&code->dump, positions, function, &lines);
            else
                read_plain_lines(function, shift, &lines);
        }
        current = function;
        size_t after = vec_count_up_to(&lines, offset, location->address - function->symbol.start);
        if (after && lines.items[after - 1].file && lines.items[after - 1].line)
            set_scopes(location, &lines.items[after - 1], host_file, strings);
    }
    vec_free(&lines);
}

void python_find_scopes(ResolvedLocation *locations, size_t count, Interner *strings)
{
    for (ResolvedLocation *location = locations; location < locations + count; location++) {
        const Scope scope = {.line = (uint32_t)(location->address % PYTHON_LINES)};
        location->scope_count = 1;
        location->scopes = arena_copy(&strings->arena, &scope, sizeof scope);
    }
}
