#include "model/load/diff.h"

#include "base/file.h"
#include "base/text.h"
#include "model/code/sources.h"
#include "model/query/cost.h"
#include "model/query/filter.h"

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

#define SEVERAL (NONE - 1)

static const char *keep(Profile *profile, const char *text)
{
    return intern_string(&profile->strings, text);
}

/* Where the old run's rows start in the joined tables. */
typedef struct {
    uint32_t dsos, functions, locations, frames, sources, stacks, threads;
} Offsets;

/* A tree that was built in another folder has the same files: those whose base name each run has just once. */
static uint32_t *copy_sources(Profile *profile, const Profile *old, const Offsets *at)
{
    Map by_path = {0}, by_name[2] = {0};
    for (size_t is_old = 0; is_old <= 1; is_old++) {
        const Profile *run = is_old ? old : profile;
        for (uint32_t i = 0; i < run->sources.count; i++) {
            uintptr_t name = (uintptr_t)keep(profile, path_base(run->sources.items[i].path));
            if (map_intern(&by_name[is_old], name, 0, i) != i)
                map_set(&by_name[is_old], name, 0, SEVERAL);
            if (!is_old)
                map_set(&by_path, (uintptr_t)run->sources.items[i].path, 0, i);
        }
    }
    uint32_t *sources = indices_new(old->sources.count);
    for (size_t i = 0; i < old->sources.count; i++) {
        const Source *row = &old->sources.items[i];
        Source source = {keep(profile, row->path), row->dso + at->dsos, row->has_checksum, row->checksum, NULL};
        uintptr_t name = (uintptr_t)keep(profile, path_base(row->path));
        sources[i] = map_get(&by_path, (uintptr_t)source.path, 0);
        if (sources[i] == NONE && map_get(&by_name[true], name, 0) == i)
            sources[i] = map_get(&by_name[false], name, 0);
        if (sources[i] < SEVERAL)
            continue;
        if (row->text && source_is_found(row->text)) {
            source.text = xmemdup(&(SourceText){.modified = row->text->modified}, sizeof(SourceText));
            source_text_set(source.text, row->text->bytes.items, row->text->bytes.count);
        }
        sources[i] = vec_next_index(&profile->sources);
        vec_push(&profile->sources, source);
    }
    map_free(&by_path);
    map_free(&by_name[false]);
    map_free(&by_name[true]);
    return sources;
}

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
    AUTO_FREE uint32_t *sources = copy_sources(profile, old, at);
    vec_foreach (row, &old->frames)
        vec_push(&profile->frames,
                 (Frame){row->location + at->locations, row->function + at->functions, keep(profile, row->name),
                         row->source == NONE ? NONE : sources[row->source], row->line, row->is_inlined, row->repeats});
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
    uint32_t twin;      /* if both runs have this very build, its number in the new one; else NONE */
} DsoMatch;

static DsoMatch *match_dsos(Profile *profile, uint32_t first_old)
{
    DsoMatch *dso_matches = xcalloc(profile->dsos.count, sizeof *dso_matches);
    Map new_builds = {0};
    for (uint32_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        AUTO_FREE char *family = dso_name_without_version(dso->name);
        dso_matches[i] = (DsoMatch){keep(profile, family), NONE};
        uint64_t build = hash_bytes(dso->build_id.bytes, BUILD_ID_BYTES);
        uint32_t twin = dso->build_id.size && i >= first_old ? map_get(&new_builds, build, 0) : NONE;
        if (i < first_old)
            map_set(&new_builds, build, 0, i);
        if (twin != NONE)
            dso_matches[i] = dso_matches[twin] = (DsoMatch){dso_matches[twin].family, twin};
    }
    Map firsts = {0};
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        vec_push(&profile->dso_families, map_intern(&firsts, (uintptr_t)dso_matches[i].family, 0, i));
    map_free(&firsts);
    map_free(&new_builds);
    return dso_matches;
}

/* Where both runs have one build, and only one of them found its symbols, they serve for both. */
static void lend_names(Profile *profile, const DsoMatch *dso_matches)
{
    Map named = {0};
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const Location *location = &profile->locations.items[i];
        if (location->symbol && dso_matches[location->dso].twin != NONE)
            map_intern(&named, location->start, dso_matches[location->dso].twin, i);
    }
    Frame *frames = profile->frames.items;
    vec_foreach (location, &profile->locations) {
        uint32_t lender = map_get(&named, location->start, dso_matches[location->dso].twin);
        if (lender == NONE || !profile->dsos.items[location->dso].has_file ||
            frame_function(profile, location_host_frame(location))->is_named)
            continue;
        const Location *known = &profile->locations.items[lender];
        frames[location_host_frame(location)].function = frames[location_host_frame(known)].function;
        frames[location_plain_frame(location)].function = frames[location_plain_frame(known)].function;
    }
    map_free(&named);
}

static const char *static_file(Profile *profile, const Function *function)
{
    return function->static_in ? keep(profile, path_base(function->static_in)) : NULL;
}

/* Points the frames of matching functions at the first of them. */
static void match_functions(Profile *profile, const DsoMatch *dso_matches)
{
    AUTO_FREE uint32_t *match = indices_new(profile->functions.count);
    Interner keys = {0};
    IndexVec firsts = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        Function *function = &profile->functions.items[i];
        const DsoMatch *kin = &dso_matches[function->dso];
        const char *offset = kin->twin == NONE ? NULL : strrchr(function->name, '+');
        if (!function->is_named) {
            AUTO_FREE char *name = xprintf("%s%s", kin->family, offset ? offset : " (unnamed code)");
            function->name = keep(profile, name);
        }
        const char *const key[] = {kin->family, function->name, static_file(profile, function)};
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

/* Without what toolchains number afresh in each build: f.isra.0, f(int) [clone .llvm.7], 0000001d.plt_call.f. */
static const char *stable_name(Profile *profile, const char *name)
{
    const char *stub = strstr(name, ".plt_call."), *end = strstr(name, " [clone ");
    if (stub) {
        stub += strlen(".plt_call.");
        AUTO_FREE char *usual = xprintf("%.*s@plt", (int)strcspn(stub, "@"), stub);
        return keep(profile, usual);
    }
    for (const char *dot = name; !end && (dot = strchr(dot + 1, '.'));) {
        const char *rest = dot + 1 + strspn(dot + 1, "abcdefghijklmnopqrstuvwxyz_");
        end = *rest == '.' && isdigit((unsigned char)rest[1]) ? dot : NULL;
    }
    return end ? interned(&profile->strings, intern(&profile->strings, name, (size_t)(end - name))) : name;
}

static bool is_shown_with(const Profile *profile, uint32_t frame, bool no_inline)
{
    return no_inline == (frame == location_plain_frame(frame_location(profile, frame)));
}

typedef struct {
    uint32_t old, new;
} Pair;

/* A function that one run alone has may be in the other under a clone's name, or without the file that it is static
 * in. They are matched if neither run has a second such candidate. */
static void match_leftovers(Profile *profile, const DsoMatch *dso_matches, uint32_t first_old_frame, bool no_inline)
{
    enum { IN_NEW = 1, IN_OLD = 2 };
    AUTO_FREE uint8_t *runs = xcalloc(profile->functions.count, 1);
    for (uint32_t i = 0; i < profile->frames.count; i++)
        if (is_shown_with(profile, i, no_inline))
            runs[frame_at(profile, i)->function] |= i < first_old_frame ? IN_NEW : IN_OLD;
    Interner keys = {0};
    VEC(Pair) pairs = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        if ((runs[i] != IN_NEW && runs[i] != IN_OLD) || !function->is_named || !*function->name)
            continue;
        const char *const key[] = {dso_matches[function->dso].family, stable_name(profile, function->name)};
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
        const char *old_file = static_file(profile, &profile->functions.items[pair->old]),
                   *new_file = static_file(profile, &profile->functions.items[pair->new]);
        match[pair->old] = !old_file || !new_file || old_file == new_file ? pair->new : NONE;
    }
    for (uint32_t i = first_old_frame; i < profile->frames.count; i++)
        if (is_shown_with(profile, i, no_inline) && match[frame_at(profile, i)->function] != NONE)
            profile->frames.items[i].function = match[frame_at(profile, i)->function];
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
static void warn_of_unequal_detail(Profile *profile, const DsoMatch *dso_matches, uint32_t first_old)
{
    AUTO_FREE Detail *details = find_details(profile);
    for (uint32_t old = first_old; old < profile->dsos.count; old++) {
        uint32_t new = dso_family(profile, old);
        if (new >= first_old || details[old] == details[new])
            continue;
        bool can_match = MIN(details[old], details[new]) == DETAIL_NAMES || dso_matches[old].twin != NONE;
        if (!can_match || MAX(details[old], details[new]) == DETAIL_INLINES)
            warnings_add(&profile->warnings,
                         can_match ? "%s has no debug info in the %s run; --no-inline compares like with like"
                                   : "%s lacks names in the %s run, so its functions cannot be matched",
                         profile->dsos.items[new].name, details[old] < details[new] ? "old" : "new");
    }
}

static void warn_of_unequal_stacks(Profile *profile, const Event *old_event, const Event *event)
{
    enum { TOLERATED_POINTS = 10 };
    Cost all = {0}, cut = {0};
    vec_foreach (sample, &profile->samples) {
        bool is_baseline = profile->threads.items[sample->thread].is_baseline;
        cost_add_sample(&all, sample->period, is_baseline);
        if (stack_end_is_truncated(profile->stacks.items[sample->stack].end))
            cost_add_sample(&cut, sample->period, is_baseline);
    }
    double before = percent_of(cut.baseline, all.baseline), after = percent_of(cut.weight, all.weight);
    if (old_event->call_graph != event->call_graph)
        warnings_add(&profile->warnings, "the runs have different kinds of call graph: trust Self more than Total");
    else if (fabs(after - before) > TOLERATED_POINTS)
        warnings_add(&profile->warnings,
                     "%.0f%% of the old run's stacks are cut and %.0f%% of the new one's: trust Self more than Total",
                     before, after);
}

/* An event's name without how precisely, how often and with what call graph it was sampled. cycles and cycles:u count
 * different things. */
static char *what_is_counted(const char *event)
{
    const char *mark = strrchr(event, strchr(event, '/') ? '/' : ':');
    const char *modifiers = mark && !mark[1 + strspn(mark + 1, ":ukhpPGHSDWe")] ? mark : "";
    AUTO_FREE char *parts = xstrndup(event, strlen(event) - strlen(modifiers));
    AUTO_BUFFER counted = {0};
    for (char *rest = parts, *part; (part = strsep(&rest, "/,"));) {
        AUTO_FREE char *term = xstrndup(part, strcspn(part, "="));
        if (*part && !list_contains("freq,period,call-graph,stack-size,max-stack,cpu", term))
            buffer_printf(&counted, "%s,", text_equal(part, "cpu-cycles") ? "cycles" : part);
    }
    bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    return xprintf("%s%s", buffer_string(&counted), user == kernel ? "" : user ? ":u" : ":k");
}

static bool count_the_same(const Event *a, const Event *b)
{
    AUTO_FREE char *first = what_is_counted(a->name), *second = what_is_counted(b->name);
    return text_equal(first, second);
}

static bool refuse(const Profile *profile, const Profile *old, const Event *event, const Event *old_event, Error *error)
{
    error_set(error, "cannot compare different events: %s has %s and %s has %s", old->path, old_event->name,
              profile->path, event->name);
    vec_foreach (a, &profile->events)
        vec_foreach (b, &old->events)
            if (a->sample_count && b->sample_count && count_the_same(a, b))
                return fail(error, "%s; both have --event %.*s", error->text,
                            (int)(text_equal(a->name, b->name) ? strlen(a->name) : strcspn(a->name, ":/")), a->name);
    return false;
}

bool profile_add_baseline(Profile *profile, const Profile *old, const char *event_name, Error *error)
{
    uint32_t event = filter_find_event(profile, event_name, error);
    if (event == NONE)
        return fail(error, "%s: %s", profile->path, error->text);
    uint32_t old_event = filter_find_event(old, event_name, error);
    if (old_event == NONE)
        return fail(error, "%s: %s", old->path, error->text);
    if (!count_the_same(&profile->events.items[event], &old->events.items[old_event]))
        return refuse(profile, old, &profile->events.items[event], &old->events.items[old_event], error);

    Offsets at = {vec_next_index(&profile->dsos),      vec_next_index(&profile->functions),
                  vec_next_index(&profile->locations), vec_next_index(&profile->frames),
                  vec_next_index(&profile->sources),   vec_next_index(&profile->stacks),
                  vec_next_index(&profile->threads)};
    copy_code(profile, old, &at);
    copy_samples(profile, old, &at, old_event, event);
    AUTO_FREE DsoMatch *dso_matches = match_dsos(profile, at.dsos);
    lend_names(profile, dso_matches);
    match_functions(profile, dso_matches);
    match_leftovers(profile, dso_matches, at.frames, false);
    match_leftovers(profile, dso_matches, at.frames, true);
    warn_of_unequal_detail(profile, dso_matches, at.dsos);
    warn_of_unequal_stacks(profile, &old->events.items[old_event], &profile->events.items[event]);
    vec_foreach (warning, &old->warnings)
        warnings_add(&profile->warnings, "%s: %s", old->path, *warning);
    profile->baseline_path = keep(profile, old->path);
    profile->is_partial |= old->is_partial;
    profile_summarize(profile);
    return true;
}
