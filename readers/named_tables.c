#include "readers/named_tables.h"

#include "base/file.h"
#include "base/limits.h"

#include <inttypes.h>

NamedTables named_start(Profile *draft, Run run)
{
    builder_describe_first_run(draft, run);
    builder_add_layout(draft, &(Placement){0}, 0);
    return (NamedTables){.draft = draft};
}

void named_free(NamedTables *tables)
{
    map_free(&tables->dsos);
    map_free(&tables->sources);
    map_free(&tables->functions);
    interner_free(&tables->locations);
    interner_free(&tables->threads);
    vec_free(&tables->location_ids);
    vec_free(&tables->thread_ids);
}

static const char *keep(NamedTables *tables, const char *name)
{
    return intern_name(&tables->draft->strings, name);
}

uint32_t named_dso(NamedTables *tables, const char *path, DsoKind kind)
{
    path = keep(tables, path ? path : NO_DSO);
    const char *name = kind == DSO_KERNEL ? KERNEL_PATH : path_base(path);
    uint32_t fresh = vec_next_index(&tables->draft->dsos);
    uint32_t dso = map_intern(&tables->dsos, (uintptr_t)path, kind, fresh);
    if (dso == fresh)
        builder_add_dso(tables->draft, (Dso){path, *name ? name : path, .kind = (uint8_t)kind});
    return dso;
}

static uint32_t source_of(NamedTables *tables, uint32_t dso, const char *file)
{
    if (!file)
        return NONE;
    uint32_t fresh = vec_next_index(&tables->draft->sources);
    uint32_t source = map_intern(&tables->sources, (uintptr_t)file, 0, fresh);
    if (source == fresh)
        builder_add_source(tables->draft, (Source){file, .dso = dso});
    return source;
}

static uint32_t function_of(NamedTables *tables, Function function)
{
    const Profile *profile = tables->draft;
    uint32_t fresh = vec_next_index(&profile->functions);
    /* The first of that name in the DSO stands for both in the key of one that has a file. */
    uint32_t first = map_intern(&tables->functions, (uintptr_t)function.name, function.dso * 2 + 1, fresh);
    uint32_t index = map_intern(&tables->functions, (uintptr_t)function.static_in, first * 2, fresh);
    if (index == fresh)
        builder_add_function(tables->draft, function);
    return index;
}

static Frame frame_of(NamedTables *tables, uint32_t dso, uint64_t address, const NamedFrame *named)
{
    const char *file = named->file && *named->file ? keep(tables, named->file) : NULL;
    uint32_t start_line = named->line_is_start ? named->line : named->start_line;
    Function function = {dso, keep(tables, named->function), named->is_static ? file : NULL, named->function};
    const char *written = named->written ? keep(tables, named->written) : function.name;
    if (!function.name) {
        AUTO_FREE char *name = xprintf("%s+0x%" PRIx64, tables->draft->dsos.items[dso].name, address);
        function.name = keep(tables, name);
    }
    if (file && named->is_anonymous && start_line) {
        AUTO_FREE char *place = xprintf(named->column ? "%s:%u:%u" : "%s:%u", file, start_line, named->column);
        function.static_in = keep(tables, place);
    }
    return (Frame){.function = function_of(tables, function),
                   .name = written,
                   .line = {source_of(tables, dso, file), file ? named->line : 0},
                   .start_line = file ? named->start_line : 0,
                   .line_is_from_name = file && named->line_is_start};
}

uint32_t named_location(NamedTables *tables, uint32_t dso, uint64_t address, const NamedFrame *chain, size_t count)
{
    enum { WORDS_OF_PLACE = 2, WORDS_OF_FRAME = 4 };
    CHECK(count);
    chain += count - MIN(count, LIMIT_INLINE_DEPTH);
    count = MIN(count, LIMIT_INLINE_DEPTH);
    Frame frames[LIMIT_INLINE_DEPTH + 1];
    uint64_t key[WORDS_OF_PLACE + WORDS_OF_FRAME * LIMIT_INLINE_DEPTH], *end = key;
    *end++ = dso;
    *end++ = address;
    for (size_t i = 0; i < count; i++) {
        const Frame frame = frames[i] = frame_of(tables, dso, address, &chain[i]);
        *end++ = (uintptr_t)frame.name;
        *end++ = (uint64_t)frame.function << 1 | frame.line_is_from_name;
        *end++ = (uint64_t)frame.line.source << 32 | frame.line.number;
        *end++ = frame.start_line;
    }
    uint32_t id = intern(&tables->locations, key, (size_t)(end - key) * sizeof *key);
    if (id == tables->location_ids.count) {
        frames[count] = frames[count - 1];
        const Location location = {dso,
                                   .frame_count = (uint32_t)count,
                                   .address = address,
                                   .file_offset = address,
                                   .start = address - chain[count - 1].offset,
                                   .end = address,
                                   .symbol = keep(tables, chain[count - 1].function)};
        vec_push(&tables->location_ids, builder_add_location(tables->draft, location, frames));
    }
    return tables->location_ids.items[id];
}

uint32_t named_unmapped(NamedTables *tables, uint64_t address)
{
    return named_location(tables, named_dso(tables, "[unknown]", DSO_UNKNOWN), address, &(NamedFrame){0}, 1);
}

uint32_t named_no_stack(NamedTables *tables)
{
    return named_location(tables, named_dso(tables, NULL, DSO_FILE), 0, &(NamedFrame){.function = NO_STACK}, 1);
}

uint32_t named_stack(NamedTables *tables, const uint32_t *locations, size_t depth, StackEnd end)
{
    uint32_t none;
    if (!depth) {
        none = named_no_stack(tables);
        locations = &none;
    }
    uint32_t kept = (uint32_t)CLAMP(depth, 1, LIMIT_STACK_DEPTH);
    return builder_add_stack(tables->draft,
                             (CallChain){locations, kept, kept, (uint8_t)(kept < depth ? END_MAX_STACK : end)});
}

uint32_t named_thread(NamedTables *tables, int32_t pid, int32_t tid, const char *name)
{
    const uint64_t key[] = {(uint32_t)pid, (uint32_t)tid, (uintptr_t)keep(tables, name)};
    uint32_t id = intern(&tables->threads, key, sizeof key);
    if (id == tables->thread_ids.count)
        vec_push(&tables->thread_ids, builder_add_thread(tables->draft, (Thread){pid, tid, .comm = name}));
    return tables->thread_ids.items[id];
}
