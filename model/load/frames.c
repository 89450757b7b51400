#include "model/load/frames.h"

#include "base/text.h"
#include "model/names/demangle.h"

#include <inttypes.h>

/* Either the start of a symbol, or the identity of a source function and the file that it is static in. */
typedef struct {
    uint64_t dso, start, identity, static_in;
} FunctionKey;

/* What a function's name was taken from so far. A better kind replaces it. */
typedef enum { NAMED_BY_NOTHING, NAMED_BY_DWARF, NAMED_BY_CLONE, NAMED_BY_SYMBOL } NameRank;

typedef struct {
    Profile *profile;
    uint32_t dso;
    Map adopted; /* from the address of a place's string to an index into `copies` */
    StringVec copies;
    Map sources;
    Interner function_keys;
    VEC(uint8_t) ranks;
} Builder;

static const char *adopt(Builder *builder, const char *text)
{
    if (!text)
        return NULL;
    uint32_t index = map_intern(&builder->adopted, (uintptr_t)text, 0, vec_next_index(&builder->copies));
    if (index == builder->copies.count)
        vec_push(&builder->copies, intern_name(&builder->profile->strings, text));
    return builder->copies.items[index];
}

static uint32_t source_of(Builder *builder, const Scope *scope)
{
    if (!scope || !scope->file)
        return NONE;
    Profile *profile = builder->profile;
    const char *path = adopt(builder, scope->file->path);
    const Md5 *checksum = scope->file->checksum;
    uint32_t index = map_intern(&builder->sources, (uintptr_t)path, 0, vec_next_index(&profile->sources));
    if (index == profile->sources.count)
        vec_push(&profile->sources,
                 (Source){path, builder->dso, checksum != NULL, checksum ? *checksum : (Md5){{0}}, NULL});
    return index;
}

static uint32_t function_for(Builder *builder, FunctionKey key, const char *static_in)
{
    key.dso = builder->dso;
    uint32_t index = intern(&builder->function_keys, &key, sizeof key);
    if (index == builder->profile->functions.count) {
        vec_push(&builder->profile->functions, (Function){.dso = builder->dso, .static_in = static_in});
        vec_push(&builder->ranks, NAMED_BY_NOTHING);
    }
    return index;
}

static void offer_name(Builder *builder, uint32_t index, const char *name, NameRank rank)
{
    Function *function = &builder->profile->functions.items[index];
    uint8_t *held = &builder->ranks.items[index];
    if (name && (rank > *held || (rank == *held && text_compare(name, function->name) < 0))) {
        function->name = name;
        function->is_named = true;
        *held = (uint8_t)rank;
    }
}

static uint32_t symbol_function(Builder *builder, const ResolvedLocation *resolved, const Location *location)
{
    Profile *profile = builder->profile;
    uint32_t index =
        function_for(builder, (FunctionKey){.start = resolved->start}, adopt(builder, resolved->symbol_origin));
    offer_name(builder, index, adopt(builder, resolved->symbol), NAMED_BY_SYMBOL);
    if (!profile->functions.items[index].name) {
        AUTO_FREE char *name = xprintf("%s+0x%" PRIx64, profile->dsos.items[builder->dso].name,
                                       location_is_in_padding(location) ? location->file_offset : resolved->start);
        profile->functions.items[index].name = intern_string(&profile->strings, name);
    }
    return index;
}

/* How much of a symbol is left without what compilers add to the parts and clones of a function. */
static size_t length_without_clone_suffix(const char *symbol)
{
    static const char *const suffixes[] = {".part.", ".cold",       ".isra.",   ".constprop.",  ".lto_priv.",
                                           ".llvm.", ".localalias", ".__uniq.", ".specialized."};
    for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++)
        for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++)
            if (dot > symbol && starts_with(dot, suffixes[i]))
                return (size_t)(dot - symbol);
    return strlen(symbol);
}

static uint32_t source_function(Builder *builder, const Scope *scope, const char *symbol)
{
    const char *static_in = adopt(builder, scope->static_in);
    uint32_t index = function_for(
        builder,
        (FunctionKey){.identity = (uintptr_t)adopt(builder, scope->identity), .static_in = (uintptr_t)static_in},
        static_in);
    offer_name(builder, index, adopt(builder, scope->name), NAMED_BY_DWARF);
    if (symbol && symbol != builder->profile->functions.items[index].name) {
        Interner *strings = &builder->profile->strings;
        size_t length = length_without_clone_suffix(symbol);
        offer_name(builder, index, interned(strings, intern(strings, symbol, length)),
                   symbol[length] ? NAMED_BY_CLONE : NAMED_BY_SYMBOL);
    }
    return index;
}

static void add_place(Builder *builder, const ResolvedLocation *resolved, const DsoFiles *binary)
{
    Profile *profile = builder->profile;
    Location location = {.dso = builder->dso,
                         .first_frame = vec_next_index(&profile->frames),
                         .address = resolved->address,
                         .file_offset = resolved->address,
                         .start = resolved->start,
                         .end = resolved->end,
                         .symbol = adopt(builder, resolved->symbol)};
    if (binary->file && !elf_file_offset(binary->file, resolved->address, &location.file_offset) &&
        binary->kind != DSO_KERNEL)
        location.file_offset &= ~IN_PADDING;
    const Scope *host = resolved->scope_count ? &resolved->scopes[resolved->scope_count - 1] : NULL;
    Frame plain = {.location = vec_next_index(&profile->locations),
                   .function = symbol_function(builder, resolved, &location),
                   .name = location.symbol,
                   .source = source_of(builder, host),
                   .line = host ? host->line : 0};
    for (uint32_t i = 0; i < MAX(resolved->scope_count, 1); i++) {
        const Scope *scope = host ? &resolved->scopes[i] : NULL;
        Frame frame = plain;
        if (scope != host && !scope->name)
            continue;
        if (scope != host)
            frame = (Frame){plain.location, NONE, adopt(builder, scope->name), source_of(builder, scope), scope->line,
                            true,           false};
        if (scope && scope->name)
            frame.function = source_function(builder, scope, scope == host ? location.symbol : NULL);
        frame.repeats = location.frame_count && vec_last(&profile->frames).function == frame.function;
        vec_push(&profile->frames, frame);
        location.frame_count++;
    }
    vec_push(&profile->frames, plain);
    vec_push(&profile->locations, location);
}

static void exchange_all(Demangling *job, Profile *profile)
{
    vec_foreach (frame, &profile->frames)
        frame->name = demangling_exchange(job, frame->name);
    vec_foreach (location, &profile->locations)
        location->symbol = demangling_exchange(job, location->symbol);
    vec_foreach (function, &profile->functions)
        function->name = demangling_exchange(job, function->name);
}

static void demangle_all(Profile *profile)
{
    Demangling job = {.strings = &profile->strings};
    exchange_all(&job, profile);
    size_t failures = demangling_run(&job);
    if (failures)
        warnings_add(&profile->warnings, "demangling takes more work than the limit allows: %zu names stay mangled",
                     failures);
    exchange_all(&job, profile);
    demangling_free(&job);
}

static void make_room(const ResolveRequest *requests, size_t count, Profile *profile)
{
    size_t locations = 0, frames = 0;
    for (const ResolveRequest *request = requests; request < requests + count; request++) {
        locations += request->count;
        for (size_t i = 0; i < request->count; i++)
            frames += MAX(request->locations[i].scope_count, 1) + 1;
    }
    vec_reserve(&profile->locations, locations);
    vec_reserve(&profile->frames, frames);
}

void build_frames(const ResolveRequest *requests, size_t count, Profile *profile)
{
    make_room(requests, count, profile);
    Builder builder = {.profile = profile};
    for (; builder.dso < count; builder.dso++)
        for (size_t i = 0; i < requests[builder.dso].count; i++)
            add_place(&builder, &requests[builder.dso].locations[i], requests[builder.dso].dso);
    map_free(&builder.adopted);
    vec_free(&builder.copies);
    map_free(&builder.sources);
    interner_free(&builder.function_keys);
    vec_free(&builder.ranks);
    demangle_all(profile);
}
