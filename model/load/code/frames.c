#include "model/load/code/frames.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/names/jit_name.h"
#include "model/profile/demangled_names.h"
#include "symbols/mangled_name.h"
#include "unwind/machine.h"

#include "base/clone_suffix.h"
#include <inttypes.h>

/* Either the start of a symbol, or the identity of a source function and the file that it is static in. A JIT's
 * function has no DSO, as it is the same in every process. */
typedef struct {
    uint64_t dso, start, identity, static_in;
} FunctionKey;

/* What a function's name was taken from so far. A better kind replaces it. */
typedef enum { NAMED_BY_NOTHING, NAMED_BY_DWARF, NAMED_BY_CLONE, NAMED_BY_SYMBOL } NameRank;

/* The best so far, still mangled. */
typedef struct {
    const char *name;
    NameRank rank;
} OfferedName;

struct Namer {
    Profile *draft;
    uint32_t dso;
    Map adopted; /* from the address of a resolved string to an index into `copies` */
    StringVec copies;
    Map sources; /* by path and DSO; the first of a path is under NONE too */
    Interner function_keys;
    IndexVec function_of_key;
    VEC(OfferedName) names; /* for each function */
    Map jit_names;          /* from a name as recorded to an index into `jit_frames` */
    VEC(Frame) jit_frames;
    Map in_blocks; /* by name and DSO: the functions whose blocks have symbols */
};

static const char *adopt(Namer *namer, const char *text)
{
    if (!text)
        return NULL;
    uint32_t index = map_intern(&namer->adopted, (uintptr_t)text, 0, vec_next_index(&namer->copies));
    if (index == namer->copies.count)
        vec_push(&namer->copies, intern_name(&namer->draft->strings, text));
    return namer->copies.items[index];
}

/* Whether this DSO may have been built from another text than those that have the source so far. */
static bool is_other_version(const Namer *namer, const Source *known, const Md5 *checksum)
{
    const Dso *theirs = &namer->draft->dsos.items[known->dso], *ours = &namer->draft->dsos.items[namer->dso];
    if (checksum && known->has_checksum)
        return memcmp(checksum, &known->checksum, sizeof *checksum) != 0;
    return theirs->name == ours->name && !dso_holds_generated_code(ours);
}

static uint32_t source_for(Namer *namer, const char *path, const Md5 *checksum)
{
    Profile *profile = namer->draft;
    uint32_t index = map_get(&namer->sources, (uintptr_t)path, namer->dso);
    if (index != NONE)
        return index;
    index = map_get(&namer->sources, (uintptr_t)path, NONE);
    if (index == NONE || is_other_version(namer, &profile->sources.items[index], checksum)) {
        Source source = {path, namer->dso, .has_checksum = checksum != NULL};
        if (checksum)
            source.checksum = *checksum;
        index = builder_add_source(namer->draft, source);
    }
    Source *source = &profile->sources.items[index];
    source->family = map_intern(&namer->sources, (uintptr_t)path, NONE, index);
    if (profile->dsos.items[namer->dso].modified > profile->dsos.items[source->dso].modified)
        source->dso = namer->dso;
    map_set(&namer->sources, (uintptr_t)path, namer->dso, index);
    return index;
}

static SourceLine line_of(Namer *namer, const Scope *scope)
{
    if (!scope || !scope->file)
        return (SourceLine){NONE, scope ? scope->line : 0};
    return (SourceLine){source_for(namer, adopt(namer, scope->file->path), scope->file->checksum), scope->line};
}

static uint32_t function_for(Namer *namer, FunctionKey key, const char *static_in)
{
    uint32_t index = intern(&namer->function_keys, &key, sizeof key);
    if (index == namer->function_of_key.count)
        vec_push(&namer->function_of_key,
                 builder_add_function(namer->draft, (Function){.dso = namer->dso, .static_in = static_in}));
    while (namer->names.count < namer->draft->functions.count)
        vec_push(&namer->names, (OfferedName){NULL, NAMED_BY_NOTHING});
    return namer->function_of_key.items[index];
}

static void offer_name(Namer *namer, uint32_t index, const char *name, NameRank rank)
{
    OfferedName *held = &namer->names.items[index];
    if (name && (rank > held->rank || (rank == held->rank && text_compare(name, held->name) < 0))) {
        builder_rename_function(namer->draft, index, name, true);
        *held = (OfferedName){name, rank};
    }
}

static const char *without_block_suffix(Namer *namer, const char *symbol)
{
    Interner *strings = &namer->draft->strings;
    size_t length = length_before_suffix(symbol, strlen(symbol), SUFFIX_BLOCK);
    return symbol[length] ? intern_bytes(strings, symbol, length) : symbol;
}

static void note_block_sections(Namer *namer, const ResolveRequest *request)
{
    const char *seen = NULL;
    for (size_t i = 0; i < request->count; i++) {
        const char *symbol = request->locations[i].symbol;
        if (symbol && symbol != seen && symbol[length_before_suffix(symbol, strlen(symbol), SUFFIX_BLOCK)])
            map_set(&namer->in_blocks, (uintptr_t)without_block_suffix(namer, symbol), namer->dso, true);
        seen = symbol;
    }
}

/* Symbols for each basic block are too many to be rows, so they count as that of their function. NONE for others. */
static uint32_t function_of_block(Namer *namer, const char *symbol, const Scope *host)
{
    const char *name = symbol && namer->in_blocks.count ? without_block_suffix(namer, symbol) : NULL;
    if (!name || map_get(&namer->in_blocks, (uintptr_t)name, namer->dso) == NONE)
        return NONE;
    const char *static_in = host ? adopt(namer, host->static_in) : NULL;
    uint32_t index =
        function_for(namer, (FunctionKey){namer->dso, UINT64_MAX, (uintptr_t)name, (uintptr_t)static_in}, static_in);
    offer_name(namer, index, name, NAMED_BY_SYMBOL);
    return index;
}

static uint32_t symbol_function(Namer *namer, const ResolvedLocation *resolved, const Location *location)
{
    const Profile *profile = namer->draft;
    uint32_t index =
        function_for(namer, (FunctionKey){namer->dso, .start = resolved->start}, adopt(namer, resolved->symbol_origin));
    offer_name(namer, index, location->symbol, NAMED_BY_SYMBOL);
    if (!profile->functions.items[index].name) {
        AUTO_FREE char *name = xprintf("%s+0x%" PRIx64, profile->dsos.items[namer->dso].name,
                                       location_is_in_padding(location) ? location->file_offset : resolved->start);
        builder_rename_function(namer->draft, index, name, false);
    }
    return index;
}

static uint32_t source_function(Namer *namer, const Scope *scope, const char *symbol)
{
    const char *static_in = adopt(namer, scope->static_in);
    uint32_t index = function_for(namer,
                                  (FunctionKey){namer->dso, .identity = (uintptr_t)adopt(namer, scope->identity),
                                                .static_in = (uintptr_t)static_in},
                                  static_in);
    offer_name(namer, index, adopt(namer, scope->name), NAMED_BY_DWARF);
    if (symbol && symbol != namer->names.items[index].name) {
        Interner *strings = &namer->draft->strings;
        size_t length = length_before_suffix(symbol, strlen(symbol), SUFFIX_BLOCK | SUFFIX_CLONE);
        offer_name(namer, index, intern_bytes(strings, symbol, length),
                   symbol[length] ? NAMED_BY_CLONE : NAMED_BY_SYMBOL);
    }
    return index;
}

/* The function that a JIT's name means, at the line where the name says that it starts. */
static Frame parse_jit_name(Namer *namer, const char *recorded)
{
    JitName name = jit_name_parse(recorded, &namer->draft->strings);
    AUTO_BUFFER text = {0};
    if (name.file)
        buffer_printf(&text, name.column ? "%s:%u:%u" : name.line ? "%s:%u" : "%s", name.file, name.line, name.column);
    const char *place = name.file ? intern_name(&namer->draft->strings, buffer_string(&text)) : NULL;
    uint32_t function = function_for(namer, (FunctionKey){NONE, 0, (uintptr_t)name.function, (uintptr_t)place}, place);
    offer_name(namer, function, name.function, NAMED_BY_SYMBOL);
    SourceLine line = {name.file ? source_for(namer, name.file, NULL) : NONE, name.line};
    return (Frame){.function = function, .name = recorded, .line = line, .line_is_from_name = name.file};
}

static Frame jit_frame(Namer *namer, const char *recorded, const Scope *scope)
{
    uint32_t index = map_intern(&namer->jit_names, (uintptr_t)recorded, 0, vec_next_index(&namer->jit_frames));
    if (index == namer->jit_frames.count)
        vec_push(&namer->jit_frames, parse_jit_name(namer, recorded));
    Frame frame = namer->jit_frames.items[index];
    if (!scope || !scope->line)
        return frame;
    const SourceLine line = scope->file ? line_of(namer, scope) : (SourceLine){frame.line.source, scope->line};
    return (Frame){.function = frame.function, .name = recorded, .line = line, .start_line = frame.line.number};
}

static void add_location(Namer *namer, const ResolvedLocation *resolved, const DsoFiles *files)
{
    Location location = {.dso = namer->dso,
                         .is_tail_call = resolved->is_tail_call,
                         .address = resolved->address,
                         .file_offset = resolved->address,
                         .start = resolved->start,
                         .end = resolved->end,
                         .symbol = adopt(namer, resolved->symbol)};
    if (files->file && !elf_file_offset(files->file, resolved->address, &location.file_offset) &&
        files->recorded.kind != DSO_KERNEL)
        location.file_offset &= ~ADDRESS_IN_PADDING;
    const Scope *host = resolved->scope_count ? &resolved->scopes[resolved->scope_count - 1] : NULL;
    bool is_jit = location.symbol && dso_holds_generated_code(&namer->draft->dsos.items[namer->dso]);
    Frame frames[LIMIT_INLINE_DEPTH + 1], plain = {.name = location.symbol};
    if (is_jit) {
        plain = jit_frame(namer, location.symbol, host);
    } else {
        plain.function = function_of_block(namer, location.symbol, host);
        if (plain.function == NONE)
            plain.function = symbol_function(namer, resolved, &location);
        plain.line = line_of(namer, host);
        plain.start_line = host ? host->start_line : 0;
    }
    CHECK(resolved->scope_count <= LIMIT_INLINE_DEPTH);
    for (uint32_t i = 0; i < MAX(resolved->scope_count, 1); i++) {
        const Scope *scope = host ? &resolved->scopes[i] : NULL;
        if (scope != host && !scope->name)
            continue;
        Frame *frame = &frames[location.frame_count++];
        *frame = scope == host ? plain
                 : is_jit      ? jit_frame(namer, adopt(namer, scope->name), scope)
                               : (Frame){.name = adopt(namer, scope->name),
                                         .line = line_of(namer, scope),
                                         .start_line = scope->start_line};
        if (scope && scope->name && !is_jit)
            frame->function = source_function(namer, scope, scope == host ? location.symbol : NULL);
    }
    frames[location.frame_count] = plain;
    builder_add_location(namer->draft, location, frames);
}

static void make_room(const ResolveRequest *requests, size_t count, Profile *profile)
{
    size_t locations = 0, frames = 0;
    for (size_t at = 0; at < count; at++) {
        const ResolveRequest *request = &requests[at];
        locations += request->count;
        for (size_t i = 0; i < request->count; i++)
            frames += MAX(request->locations[i].scope_count, 1) + 1;
    }
    vec_reserve(&profile->locations, locations);
    vec_reserve(&profile->frames, frames);
}

Namer *namer_new(Profile *draft)
{
    return xmemdup(&(Namer){.draft = draft}, sizeof(Namer));
}

void namer_add(Namer *namer, const ResolveRequest *requests, const uint32_t *dsos, size_t count, Demangling *memory)
{
    const uint32_t first_location = vec_next_index(&namer->draft->locations);
    make_room(requests, count, namer->draft);
    for (size_t at = 0; at < count; at++) {
        namer->dso = dsos[at];
        note_block_sections(namer, &requests[at]);
    }
    for (size_t at = 0; at < count; at++) {
        namer->dso = dsos[at];
        for (size_t i = 0; i < requests[at].count; i++)
            add_location(namer, &requests[at].locations[i], requests[at].dso);
    }
    demangle_names_from(namer->draft, first_location, memory);
}

void namer_free(Namer *namer)
{
    map_free(&namer->adopted);
    vec_free(&namer->copies);
    map_free(&namer->sources);
    interner_free(&namer->function_keys);
    vec_free(&namer->function_of_key);
    vec_free(&namer->names);
    map_free(&namer->jit_names);
    map_free(&namer->in_blocks);
    vec_free(&namer->jit_frames);
    free(namer);
}
