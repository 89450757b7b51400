#include "model/diff.h"

#include "base/file.h"
#include "base/text.h"
#include "model/filter.h"

#include <ctype.h>

char *dso_name_without_version(const char *name)
{
    if (starts_with(name, "[JIT]"))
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

static const char *keep(Profile *profile, const char *text)
{
    return intern_string(&profile->strings, text);
}

/* Where the old run's rows start in the joined tables. */
typedef struct {
    uint32_t dsos, functions, locations, frames, sources, stacks, threads;
} Offsets;

static void copy_code(Profile *profile, const Profile *old, const Offsets *at)
{
    vec_foreach (row, &old->dsos) {
        Dso dso = *row;
        const char **const texts[] = {&dso.path, &dso.name, &dso.problem, &dso.flaw, &dso.tried, &dso.debug_path};
        for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
            *texts[i] = keep(profile, *texts[i]);
        dso.binary = NULL;
        vec_push(&profile->dsos, dso);
    }
    vec_foreach (row, &old->functions)
        vec_push(&profile->functions, (Function){row->dso + at->dsos, keep(profile, row->name),
                                                 keep(profile, row->static_in), row->is_named});
    vec_foreach (row, &old->locations) {
        Location location = *row;
        location.dso += at->dsos;
        location.first_frame += at->frames;
        location.symbol = keep(profile, row->symbol);
        vec_push(&profile->locations, location);
    }
    Map by_path = {0};
    AUTO_FREE uint32_t *sources = indices_new(old->sources.count);
    for (uint32_t i = 0; i < at->sources; i++)
        map_set(&by_path, (uintptr_t)profile->sources.items[i].path, 0, i);
    for (size_t i = 0; i < old->sources.count; i++) {
        const Source *row = &old->sources.items[i];
        Source source = {keep(profile, row->path), row->dso + at->dsos, row->has_checksum, row->checksum, NULL};
        sources[i] = map_intern(&by_path, (uintptr_t)source.path, 0, vec_next_index(&profile->sources));
        if (sources[i] == profile->sources.count)
            vec_push(&profile->sources, source);
    }
    vec_foreach (row, &old->frames)
        vec_push(&profile->frames,
                 (Frame){row->location + at->locations, row->function + at->functions, keep(profile, row->name),
                         row->source == NONE ? NONE : sources[row->source], row->line, row->is_inlined, row->repeats});
    map_free(&by_path);
}

static void copy_samples(Profile *profile, const Profile *old, const Offsets *at, uint32_t old_event, uint32_t event)
{
    vec_foreach (row, &old->stacks) {
        uint32_t *locations = arena_alloc(&profile->stack_memory, row->depth * sizeof *locations);
        for (uint32_t i = 0; i < row->depth; i++)
            locations[i] = row->locations[i] + at->locations;
        vec_push(&profile->stacks, (Stack){locations, row->depth, row->inferred_from, row->end});
    }
    vec_foreach (row, &old->threads)
        vec_push(&profile->threads, (Thread){row->pid, row->tid, keep(profile, row->comm), true});
    size_t kept = 0;
    vec_foreach (sample, &profile->samples)
        if (sample->event == event)
            profile->samples.items[kept++] = *sample;
    profile->samples.count = kept;
    /* Both runs start together, so that a time filter means the same in each. */
    vec_foreach (row, &old->samples) {
        const Interned *layout = &old->layouts.entries.items[row->layout];
        uint64_t time =
            row->time && row->time < TIME_MADE_UP ? row->time - old->start_time + profile->start_time : row->time;
        if (row->event == old_event)
            vec_push(&profile->samples,
                     (Sample){time, row->period, row->stack + at->stacks, row->thread + at->threads,
                              intern(&profile->layouts, layout->data, layout->size), row->cpu, (uint16_t)event});
    }
}

typedef struct {
    const char *family; /* the name without its version */
    bool has_twin;      /* the other run has the very same build */
} Kinship;

static Kinship *find_kinships(Profile *profile, uint32_t first_old)
{
    Kinship *kinships = xcalloc(profile->dsos.count, sizeof *kinships);
    Map new_builds = {0};
    for (uint32_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        AUTO_FREE char *family = dso_name_without_version(dso->name);
        kinships[i].family = keep(profile, family);
        uint64_t build = hash_bytes(dso->build_id.bytes, BUILD_ID_BYTES);
        uint32_t twin = dso->build_id.size && i >= first_old ? map_get(&new_builds, build, 0) : NONE;
        if (i < first_old)
            map_set(&new_builds, build, 0, i);
        if (twin != NONE)
            kinships[i] = kinships[twin] = (Kinship){kinships[twin].family, true};
    }
    map_free(&new_builds);
    return kinships;
}

/* Points the frames of matching functions at the first of them. */
static void match_functions(Profile *profile, uint32_t first_old)
{
    AUTO_FREE Kinship *kinships = find_kinships(profile, first_old);
    AUTO_FREE uint32_t *match = indices_new(profile->functions.count);
    Interner keys = {0};
    IndexVec firsts = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        Function *function = &profile->functions.items[i];
        const Kinship *kin = &kinships[function->dso];
        const char *offset = strrchr(function->name, '+');
        if (!function->is_named) {
            AUTO_FREE char *name = xprintf("%s%s", kin->family, kin->has_twin && offset ? offset : " (unnamed code)");
            function->name = keep(profile, name);
        }
        const char *const key[] = {kin->family, function->name,
                                   function->static_in ? keep(profile, path_base(function->static_in)) : NULL};
        uint32_t id = intern(&keys, key, sizeof key);
        if (id == firsts.count)
            vec_push(&firsts, i);
        match[i] = firsts.items[id];
    }
    vec_foreach (frame, &profile->frames)
        frame->function = match[frame->function];
    interner_free(&keys);
    vec_free(&firsts);
}

/* cycles and cycles:u count different things, but how precisely or often they were sampled does not matter. */
static char *what_is_counted(const char *event)
{
    const char *colon = strrchr(event, ':');
    bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDWe")];
    size_t length = MIN(has_modifiers ? (size_t)(colon - event) : strlen(event),
                        strstr(event, "=") ? strcspn(event, "/") : SIZE_MAX);
    bool user = has_modifiers && strchr(colon, 'u'), kernel = has_modifiers && strchr(colon, 'k');
    return xprintf("%.*s%s", (int)length, event, user == kernel ? "" : user ? ":u" : ":k");
}

bool profile_add_baseline(Profile *profile, const Profile *old, const char *event_name, Error *error)
{
    uint32_t event = filter_find_event(profile, event_name, error);
    if (event == NONE)
        return fail(error, "%s: %s", profile->path, error->text);
    uint32_t old_event = filter_find_event(old, event_name, error);
    if (old_event == NONE)
        return fail(error, "%s: %s", old->path, error->text);
    const char *name = profile->events.items[event].name, *old_name = old->events.items[old_event].name;
    AUTO_FREE char *counted = what_is_counted(name), *old_counted = what_is_counted(old_name);
    if (!text_equal(counted, old_counted))
        return fail(error, "cannot compare different events: %s has %s and %s has %s; --event picks one that both have",
                    old->path, old_name, profile->path, name);

    Offsets at = {vec_next_index(&profile->dsos),      vec_next_index(&profile->functions),
                  vec_next_index(&profile->locations), vec_next_index(&profile->frames),
                  vec_next_index(&profile->sources),   vec_next_index(&profile->stacks),
                  vec_next_index(&profile->threads)};
    copy_code(profile, old, &at);
    copy_samples(profile, old, &at, old_event, event);
    match_functions(profile, at.dsos);
    vec_foreach (warning, &old->warnings)
        warnings_add(&profile->warnings, "%s: %s", old->path, *warning);
    profile->baseline_path = keep(profile, old->path);
    profile->is_partial |= old->is_partial;
    profile_summarize(profile);
    return true;
}
