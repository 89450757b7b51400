#include "model/load/match_runs.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>

/* "libfoo.so" for libfoo-2.1.so.3, in new memory. */
static char *dso_name_without_version(const Dso *dso)
{
    const char *name = dso->name;
    if (dso_holds_generated_code(dso))
        return xstrdup("[JIT]");
    /* The dynamic loader has another name on every architecture. */
    if ((starts_with(name, "ld-") || starts_with(name, "ld64.")) && strstr(name, ".so"))
        return xstrdup("ld.so");
    const char *library = strstr(name, ".so"), *tag = strstr(name, ".cpython-");
    size_t length = tag ? (size_t)(tag - name) : library ? (size_t)(library - name) : strlen(name), stem = length;
    while (stem && (isdigit((unsigned char)name[stem - 1]) || name[stem - 1] == '.'))
        stem--;
    /* A bare number is part of the name, as in bzip2. After a dash, or with a dot, it is a version. */
    if (stem && stem < length && (name[stem - 1] == '-' || memchr(name + stem, '.', length - stem)))
        length = stem - (name[stem - 1] == '-');
    return xprintf("%.*s%s", (int)length, name, library ? ".so" : "");
}

#define SEVERAL (NONE - 1)

static const char *keep(ProfileBuilder *builder, const char *text)
{
    return intern_string(builder_strings(builder), text);
}

typedef struct {
    const char *family; /* the name without its version */
    uint32_t twin;      /* if both runs have this very build, its number in the new one; else NONE */
} DsoMatch;

static DsoMatch *match_dsos(ProfileBuilder *builder, uint32_t first_old)
{
    const Profile *profile = builder_draft(builder);
    DsoMatch *matches = xcalloc(profile->dsos.count, sizeof *matches);
    Map new_builds = {0};
    for (uint32_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        AUTO_FREE char *family = dso_name_without_version(dso);
        matches[i] = (DsoMatch){keep(builder, family), NONE};
        uint64_t build = hash_bytes(dso->build_id.bytes, BUILD_ID_BYTES);
        uint32_t twin = dso->build_id.size && i >= first_old ? map_get(&new_builds, build, 0) : NONE;
        if (i < first_old)
            map_set(&new_builds, build, 0, i);
        if (twin != NONE)
            matches[i] = matches[twin] = (DsoMatch){matches[twin].family, twin};
    }
    Map firsts = {0};
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        builder_set_dso_family(builder, i, map_intern(&firsts, (uintptr_t)matches[i].family, 0, i));
    map_free(&firsts);
    map_free(&new_builds);
    return matches;
}

/* Where both runs have one build, and only one of them found its symbols, they serve for both. */
static void lend_names(ProfileBuilder *builder, const DsoMatch *matches)
{
    const Profile *profile = builder_draft(builder);
    Map named = {0};
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if (location->symbol && matches[location->dso].twin != NONE)
            map_intern(&named, location->start, matches[location->dso].twin, i);
    }
    vec_foreach (location, &profile->locations) {
        uint32_t lender = map_get(&named, location->start, matches[location->dso].twin);
        if (lender == NONE || !profile->dsos.items[location->dso].has_file ||
            frame_function(profile, location_host_frame(location))->is_named)
            continue;
        const Location *known = &profile->locations.items[lender];
        builder_set_frame_function(builder, location_host_frame(location),
                                   frame_at(profile, location_host_frame(known))->function);
        builder_set_frame_function(builder, location_plain_frame(location),
                                   frame_at(profile, location_plain_frame(known))->function);
    }
    map_free(&named);
}

static const char *static_file(ProfileBuilder *builder, const Function *function)
{
    return function->static_in ? keep(builder, path_base(function->static_in)) : NULL;
}

/* Points the frames of matching functions at the first of them. */
static void match_functions(ProfileBuilder *builder, const DsoMatch *matches)
{
    const Profile *profile = builder_draft(builder);
    AUTO_FREE uint32_t *match = indices_new(profile->functions.count);
    Interner keys = {0};
    IndexVec firsts = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        const DsoMatch *dso = &matches[function->dso];
        const char *offset = dso->twin == NONE ? NULL : strrchr(function->name, '+');
        if (!function->is_named) {
            AUTO_FREE char *name = xprintf("%s%s", dso->family, offset ? offset : " (unnamed code)");
            builder_rename_function(builder, i, name, false);
        }
        const char *const key[] = {dso->family, function->name, static_file(builder, function)};
        uint32_t id = intern(&keys, key, sizeof key);
        if (id == firsts.count)
            vec_push(&firsts, i);
        match[i] = firsts.items[id];
    }
    for (uint32_t frame = 0; frame < profile->frames.count; frame++)
        builder_set_frame_function(builder, frame, match[frame_at(profile, frame)->function]);
    interner_free(&keys);
    vec_free(&firsts);
}

/* Without what toolchains number afresh in each build: f.isra.0, f(int) [clone .llvm.7], 0000001d.plt_call.f. */
static const char *stable_name(ProfileBuilder *builder, const char *name)
{
    const char *stub = strstr(name, ".plt_call."), *end = strstr(name, " [clone ");
    if (stub) {
        stub += strlen(".plt_call.");
        AUTO_FREE char *usual = xprintf("%.*s@plt", (int)strcspn(stub, "@"), stub);
        return keep(builder, usual);
    }
    for (const char *dot = name; !end && (dot = strchr(dot + 1, '.'));) {
        const char *rest = dot + 1 + strspn(dot + 1, "abcdefghijklmnopqrstuvwxyz_");
        end = *rest == '.' && isdigit((unsigned char)rest[1]) ? dot : NULL;
    }
    return end ? interned(builder_strings(builder), intern(builder_strings(builder), name, (size_t)(end - name)))
               : name;
}

/* A JIT's function may have moved to another line. */
static bool is_same_file(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    return length == strcspn(b, ":") && memcmp(a, b, length) == 0;
}

typedef struct {
    uint32_t old, new;
} Pair;

/* A function that one run alone has may be in the other under a clone's name, or without the file that it is static
 * in. They are matched if neither run has a second such candidate. */
static void match_leftovers(ProfileBuilder *builder, const DsoMatch *matches, uint32_t first_old_frame, bool no_inline)
{
    const Profile *profile = builder_draft(builder);
    enum { IN_NEW = 1, IN_OLD = 2 };
    AUTO_FREE uint8_t *runs = xcalloc(profile->functions.count, 1);
    for (uint32_t i = 0; i < profile->frames.count; i++)
        if (frame_is_plain(profile, i) == no_inline)
            runs[frame_at(profile, i)->function] =
                (uint8_t)(runs[frame_at(profile, i)->function] | (i < first_old_frame ? IN_NEW : IN_OLD));
    Interner keys = {0};
    VEC(Pair) pairs = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        if ((runs[i] != IN_NEW && runs[i] != IN_OLD) || !function->is_named || !*function->name)
            continue;
        const char *const key[] = {matches[function->dso].family, stable_name(builder, function->name)};
        uint32_t id = intern(&keys, key, sizeof key);
        if (id == pairs.count)
            vec_push(&pairs, (Pair){NONE, NONE});
        uint32_t *side = runs[i] == IN_OLD ? &pairs.items[id].old : &pairs.items[id].new;
        *side = *side == NONE ? i : SEVERAL;
    }
    AUTO_FREE uint32_t *match = indices_new(profile->functions.count);
    vec_foreach (pair, &pairs) {
        if (pair->old >= SEVERAL || pair->new >= SEVERAL)
            continue;
        const char *old_file = static_file(builder, &profile->functions.items[pair->old]),
                   *new_file = static_file(builder, &profile->functions.items[pair->new]);
        match[pair->old] = !old_file || !new_file || is_same_file(old_file, new_file) ? pair->new : NONE;
    }
    for (uint32_t i = first_old_frame; i < profile->frames.count; i++)
        if (frame_is_plain(profile, i) == no_inline && match[frame_at(profile, i)->function] != NONE)
            builder_set_frame_function(builder, i, match[frame_at(profile, i)->function]);
    interner_free(&keys);
    vec_free(&pairs);
}

typedef enum { DETAIL_ADDRESSES, DETAIL_NAMES, DETAIL_INLINES } Detail;

static Detail *find_details(const Profile *profile)
{
    /* Even a stripped file names what it exports, so the majority decides. */
    AUTO_FREE int64_t *named_lead = xcalloc(profile->dsos.count, sizeof *named_lead);
    vec_foreach (location, &profile->locations)
        named_lead[location->dso] += location->symbol ? 1 : -1;
    Detail *details = xcalloc(profile->dsos.count, sizeof *details);
    for (size_t i = 0; i < profile->dsos.count; i++)
        details[i] = profile->dsos.items[i].has_dwarf ? DETAIL_INLINES
                     : named_lead[i] > 0              ? DETAIL_NAMES
                                                      : DETAIL_ADDRESSES;
    return details;
}

/* Otherwise, what only one run can name looks like a change. */
static void warn_of_unequal_detail(ProfileBuilder *builder, const DsoMatch *matches, uint32_t first_old)
{
    const Profile *profile = builder_draft(builder);
    AUTO_FREE Detail *details = find_details(profile);
    for (uint32_t old = first_old; old < profile->dsos.count; old++) {
        uint32_t new = profile->dsos.items[old].family;
        if (new >= first_old || details[old] == details[new])
            continue;
        bool can_match = MIN(details[old], details[new]) == DETAIL_NAMES || matches[old].twin != NONE;
        if (!can_match || MAX(details[old], details[new]) == DETAIL_INLINES)
            warnings_add(builder_warnings(builder),
                         can_match ? "%s has no debug info in the %s run; --no-inline compares like with like"
                                   : "%s lacks names in the %s run, so its functions cannot be matched",
                         profile->dsos.items[new].name, details[old] < details[new] ? "old" : "new");
    }
}

void match_runs(ProfileBuilder *builder, const RunOffsets *old)
{
    AUTO_FREE DsoMatch *matches = match_dsos(builder, old->dsos);
    lend_names(builder, matches);
    match_functions(builder, matches);
    match_leftovers(builder, matches, old->frames, false);
    match_leftovers(builder, matches, old->frames, true);
    warn_of_unequal_detail(builder, matches, old->dsos);
}
