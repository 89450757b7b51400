#include "model/load/sum/match_leftovers.h"

#include "base/clone_suffix.h"
#include "base/text.h"

/* What functions may differ in. The surer ways go first, and leave fewer candidates to the others. */
typedef enum { OTHER_FOLDER, OTHER_LINE, OTHER_COLUMN, OTHER_SUFFIX } Leeway;

typedef struct {
    PartSet parts;    /* that have the function, or one that was matched with it */
    uint32_t match;   /* the function that stands for it */
    const char *file; /* that it is static in, without its line and column */
} Leftover;

/* The functions that are alike within one Leeway. */
typedef struct {
    uint32_t first;
    PartSet parts;
    const char *file; /* that they are static in, if any tells */
    bool is_ambiguous;
} Lookalikes;

typedef struct {
    Profile *draft;
    Leftover *functions;
    PartSet *family_parts;
    Map files; /* from a file and a family to its item of file_parts */
    VEC(PartSet) file_parts;
} LeftoverMatcher;

static const char *keep(const LeftoverMatcher *matcher, const char *text, size_t length)
{
    return intern_bytes(&matcher->draft->strings, text, length);
}

/* Without what toolchains number afresh in each build: f.isra.0, f(int) [clone .llvm.7], 0000001d.plt_call.f. */
static const char *stable_name(const LeftoverMatcher *matcher, const char *name)
{
    const char *stub = strstr(name, ".plt_call."), *end = strstr(name, " [clone ");
    if (stub) {
        stub += strlen(".plt_call.");
        AUTO_FREE char *usual = xprintf("%.*s@plt", (int)strcspn(stub, "@"), stub);
        return keep(matcher, usual, strlen(usual));
    }
    size_t length = end ? (size_t)(end - name) : length_before_suffix(name, strlen(name), SUFFIX_ANY);
    return name[length] ? keep(matcher, name, length) : name;
}

static size_t length_before_position(const char *place)
{
    size_t length = strlen(place);
    for (const char *colon; (colon = memrchr(place, ':', length)) && colon[1] >= '0' && colon[1] <= '9' &&
                            colon + 1 + strspn(colon + 1, "0123456789") == place + length;)
        length = (size_t)(colon - place);
    return length;
}

static const Dso *dso_of(const LeftoverMatcher *matcher, uint32_t function)
{
    return &matcher->draft->dsos.items[matcher->draft->functions.items[function].dso];
}

static PartSet *parts_of_file(LeftoverMatcher *matcher, uint32_t function)
{
    const uint32_t index = map_intern(&matcher->files, (uintptr_t)matcher->functions[function].file,
                                      dso_of(matcher, function)->family, vec_next_index(&matcher->file_parts));
    if (index == matcher->file_parts.count)
        vec_push(&matcher->file_parts, 0);
    return &matcher->file_parts.items[index];
}

/* What must be equal of a static function's place: the last `names` of its path, and some of its position. */
static const char *place_of(LeftoverMatcher *matcher, uint32_t function, Leeway leeway, unsigned names)
{
    const Dso *dso = dso_of(matcher, function);
    const char *file = matcher->functions[function].file;
    const char *position = matcher->draft->functions.items[function].static_in + strlen(file), *tail = file;
    if (source_may_move(file, dso) && *parts_of_file(matcher, function) != matcher->family_parts[dso->family])
        for (tail += strlen(file); tail > file && (tail[-1] != '/' || --names);)
            tail--;
    if (leeway == OTHER_LINE && *position)
        position = strchrnul(position + 1, ':');
    AUTO_FREE char *place = xprintf("%s%s", tail, leeway == OTHER_COLUMN ? "" : position);
    return keep(matcher, place, strlen(place));
}

static bool is_candidate(const LeftoverMatcher *matcher, uint32_t index, Leeway leeway)
{
    const Function *function = &matcher->draft->functions.items[index];
    const PartSet parts = matcher->functions[index].parts;
    if (!parts || parts == matcher->family_parts[dso_of(matcher, index)->family] || !function->is_named ||
        !*function->name)
        return false;
    if (function_is_in_any_script(function) && !profile_baseline(matcher->draft))
        return false;
    if (leeway == OTHER_SUFFIX)
        return !dso_is_placeholder(dso_of(matcher, index));
    return function->static_in && (leeway != OTHER_COLUMN || !function_is_anonymous(function));
}

/* Lookalikes are matched if no input has two of them. */
static void match_lookalikes(LeftoverMatcher *matcher, Leeway leeway, unsigned names)
{
    const size_t count = matcher->draft->functions.count;
    AUTO_FREE uint32_t *group_of = indices_new(count);
    VEC(Lookalikes) groups = {0};
    Interner keys = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!is_candidate(matcher, i, leeway))
            continue;
        const Leftover *function = &matcher->functions[i];
        const char *name = matcher->draft->functions.items[i].name;
        const char *file = function->file ? place_of(matcher, i, leeway, names) : NULL;
        const uintptr_t key[] = {dso_of(matcher, i)->family,
                                 (uintptr_t)(leeway == OTHER_SUFFIX ? stable_name(matcher, name) : name),
                                 leeway == OTHER_SUFFIX ? 0 : (uintptr_t)file};
        group_of[i] = intern(&keys, key, sizeof key);
        if (group_of[i] == groups.count)
            vec_push(&groups, (Lookalikes){.first = i});
        Lookalikes *group = &groups.items[group_of[i]];
        group->is_ambiguous |= (group->parts & function->parts) || (file && group->file && file != group->file);
        group->parts |= function->parts;
        group->file = file ? file : group->file;
    }
    for (uint32_t i = 0; i < count; i++) {
        Leftover *function = &matcher->functions[i];
        const Lookalikes *group = group_of[i] < groups.count ? &groups.items[group_of[i]] : NULL;
        if (group && !group->is_ambiguous)
            *function = (Leftover){i == group->first ? group->parts : 0, group->first, function->file};
        function->match = matcher->functions[function->match].match;
    }
    interner_free(&keys);
    vec_free(&groups);
}

/* The inputs that share a build have the same functions, whichever of them were sampled. */
static void find_parts(LeftoverMatcher *matcher, const CodeMerge *merge, bool no_inline)
{
    const Profile *draft = matcher->draft;
    for (uint32_t i = 0; i < draft->locations.count; i++) {
        const Location *location = &draft->locations.items[i];
        const Dso *dso = &draft->dsos.items[location->dso];
        const PartSet parts = dso_is_a_build(dso) ? part_set_of(merge->dso_parts.items[location->dso].first_part)
                                                  : merge->location_parts.items[i];
        matcher->family_parts[dso->family] |= parts;
        for (uint32_t frame = location->first_frame; frame <= location_plain_frame(location); frame++)
            if (frame_is_plain(draft, frame) == no_inline)
                matcher->functions[frame_at(draft, frame)->function].parts |= parts;
    }
    for (uint32_t i = 0; i < draft->functions.count; i++) {
        const char *place = draft->functions.items[i].static_in;
        matcher->functions[i].match = i;
        matcher->functions[i].file = place ? keep(matcher, place, length_before_position(place)) : NULL;
        *parts_of_file(matcher, i) |= matcher->functions[i].parts;
    }
}

static void match_frames(const CodeMerge *merge, bool no_inline)
{
    enum { MOST_NAMES = 4 };
    Profile *draft = merge->draft;
    AUTO_FREE Leftover *functions = xcalloc(draft->functions.count, sizeof *functions);
    AUTO_FREE PartSet *family_parts = xcalloc(draft->dsos.count, sizeof *family_parts);
    LeftoverMatcher matcher = {draft, functions, .family_parts = family_parts};
    find_parts(&matcher, merge, no_inline);
    /* A sum is mostly of one text, in which a function at another position is another function. */
    for (unsigned leeway = 0; leeway <= (profile_baseline(draft) ? OTHER_COLUMN : OTHER_FOLDER); leeway++)
        for (unsigned names = MOST_NAMES; names; names--)
            match_lookalikes(&matcher, (Leeway)leeway, names);
    match_lookalikes(&matcher, OTHER_SUFFIX, 1);
    for (uint32_t i = 0; i < draft->frames.count; i++)
        if (frame_is_plain(draft, i) == no_inline)
            draft->frames.items[i].function = functions[frame_at(draft, i)->function].match;
    map_free(&matcher.files);
    vec_free(&matcher.file_parts);
}

void match_leftovers(const CodeMerge *merge)
{
    match_frames(merge, false);
    match_frames(merge, true);
}
