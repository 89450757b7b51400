#include "ui/text/own_code.h"

#include "base/file.h"
#include "base/text.h"
#include "model/health/finding.h"
#include "model/query/filter/library_paths.h"
#include "model/query/totals/home_sources.h"

/* A folder of sources, a JIT's package, or a DSO for code that has neither. */
typedef struct {
    const char *name;
    bool is_own;
    uint64_t weight;
    uint32_t last_path;
} CodeOrigin;

typedef struct {
    const Result *result;
    uint32_t *sources; /* for each frame */
    VEC(CodeOrigin) origins;
    Interner names;
    Map by_name, by_source;
} CodeOrigins;

static uint32_t origin_of(CodeOrigins *census, uint32_t frame)
{
    const Profile *profile = census->result->profile;
    bool is_own = !(census->result->filter.frame_flags[frame] & FRAME_NOT_OWN);
    uint32_t source = census->sources[frame];
    uint64_t place = (uint64_t)source << 32 | frame_at(profile, frame)->function;
    uint32_t index = map_get(&census->by_source, place, is_own);
    if (index != NONE)
        return index;
    const Function *function = frame_function(profile, frame);
    const char *file = source == NONE ? NULL : profile->sources.items[source].path;
    bool may_have_package =
        function->is_named && !function->static_in && dso_holds_generated_code(frame_dso(profile, frame));
    AUTO_FREE char *group = may_have_package            ? generated_function_package(function->name)
                            : file && strchr(file, '/') ? path_directory(file)
                                                        : NULL;
    const char *name = intern_string(&census->names, group            ? group
                                                     : file && is_own ? file
                                                                      : frame_dso(profile, frame)->name);
    index = map_intern(&census->by_name, (uintptr_t)name, is_own, vec_next_index(&census->origins));
    if (index == census->origins.count)
        vec_push(&census->origins, (CodeOrigin){name, is_own, 0, NONE});
    map_set(&census->by_source, place, is_own, index);
    return index;
}

static void weigh_origins(CodeOrigins *census)
{
    const Result *result = census->result;
    const Profile *profile = result->profile;
    AUTO_FREE uint32_t *of_frame = indices_new(profile->frames.count);
    StackReader reader = {0};
    foreach_path (path, result) {
        stack_reader_move(&reader, path_stack(result, path));
        for (uint32_t level = 0; level < reader.stack->depth; level++) {
            const Location *location = &profile->locations.items[reader.locations[level]];
            for (uint32_t frame = location->first_frame; frame < location_plain_frame(location); frame++) {
                of_frame[frame] = of_frame[frame] == NONE ? origin_of(census, frame) : of_frame[frame];
                CodeOrigin *origin = &census->origins.items[of_frame[frame]];
                origin->weight += origin->last_path == path ? 0 : path_weight(result, path);
                origin->last_path = path;
            }
        }
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const CodeOrigin *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->name, b->name);
}

static void add_origins(const CodeOrigins *census, bool is_own, Buffer *text)
{
    enum { MOST = 10 };
    size_t count = 0;
    buffer_add(text, is_own ? "\nTaken as your own code, with its Total\n"
                            : "\nNot taken as your own; --my-code-path changes that\n");
    vec_foreach (origin, &census->origins) {
        if (origin->is_own != is_own || count++ >= MOST)
            continue;
        buffer_printf(text, "  %6s  ", share_text(origin->weight, census->result->passed->weight).text);
        buffer_add_safe(text, origin->name);
        buffer_add(text, "\n");
    }
    if (count > MOST)
        buffer_printf(text, "          and %zu more\n", count - MOST);
    if (!count)
        buffer_add(text, is_own ? "  nothing: code needs source lines to count, so build with -g\n" : "  nothing\n");
}

void own_code_describe(const Result *result, Buffer *text)
{
    CodeOrigins census = {result, .sources = home_sources(result->profile)};
    weigh_origins(&census);
    vec_sort(&census.origins, heaviest_first);
    add_origins(&census, true, text);
    add_origins(&census, false, text);
    free(census.sources);
    vec_free(&census.origins);
    interner_free(&census.names);
    map_free(&census.by_name);
    map_free(&census.by_source);
}
