#include "model/load/sum/match_runs.h"

#include "base/text.h"
#include "model/load/sum/match_leftovers.h"
#include "model/names/run_ids.h"

#include <ctype.h>

/* "libfoo.so" for libfoo-2.1.so.3, in new memory. */
static char *dso_name_without_version(const Dso *dso)
{
    const char *name = dso->name;
    if (dso_holds_generated_code(dso) && !dso_is_placeholder(dso))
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

static const char *keep(Profile *draft, const char *text)
{
    return intern_string(&draft->strings, text);
}

typedef struct {
    const char *family;   /* the name without its version */
    uint32_t part;        /* the first that has it */
    uint32_t twin;        /* if several parts have this very build, the first DSO that is it; else NONE */
    bool keeps_addresses; /* they mean the same wherever its family occurs */
} DsoMatch;

static void find_twins(const Profile *profile, const PartRange *parts, DsoMatch *matches)
{
    AUTO_FREE uint32_t *firsts = indices_new(profile->dsos.count);
    Map builds = {0};
    for (uint32_t i = 0; i < profile->dsos.count; i++) {
        const BuildId *id = &profile->dsos.items[i].build_id;
        firsts[i] = id->size ? map_intern(&builds, hash_bytes(id->bytes, BUILD_ID_BYTES), 0, i) : NONE;
        if (id->size && parts[i].last_part != parts[firsts[i]].first_part)
            matches[firsts[i]].twin = firsts[i];
    }
    for (uint32_t i = 0; i < profile->dsos.count; i++) {
        if (firsts[i] != NONE && matches[firsts[i]].twin != NONE)
            matches[i] = (DsoMatch){matches[firsts[i]].family, matches[i].part, firsts[i], true};
    }
    map_free(&builds);
}

/* In a sum, code that has no other build to be matched with loses nothing. */
static void keep_lone_addresses(const Profile *profile, const PartRange *parts, DsoMatch *matches)
{
    AUTO_FREE bool *has_rival = xcalloc(profile->dsos.count, sizeof *has_rival);
    for (uint32_t i = 0; i < profile->dsos.count; i++) {
        const Dso *dso = &profile->dsos.items[i];
        has_rival[dso->family] |= parts[i].first_part != parts[dso->family].first_part ||
                                  (!dso->has_file && parts[i].last_part != parts[i].first_part);
    }
    for (uint32_t i = 0; i < profile->dsos.count; i++)
        if (!has_rival[profile->dsos.items[i].family])
            matches[i].keeps_addresses = true;
}

static DsoMatch *match_dsos(Profile *draft, const PartRange *parts)
{
    DsoMatch *matches = xcalloc(draft->dsos.count, sizeof *matches);
    for (uint32_t i = 0; i < draft->dsos.count; i++) {
        AUTO_FREE char *family = dso_name_without_version(&draft->dsos.items[i]);
        matches[i] = (DsoMatch){keep(draft, family), parts[i].first_part, NONE, false};
    }
    find_twins(draft, parts, matches);
    Map firsts = {0};
    for (uint32_t i = 0; i < draft->dsos.count; i++)
        draft->dsos.items[i].family = map_intern(&firsts, (uintptr_t)matches[i].family, 0, i);
    map_free(&firsts);
    if (!profile_baseline(draft))
        keep_lone_addresses(draft, parts, matches);
    return matches;
}

/* Where several runs have one build, and only some found its symbols, they serve for all. */
static void lend_names(Profile *draft, const DsoMatch *matches)
{
    Map named = {0};
    for (uint32_t i = 0; i < draft->locations.count; i++) {
        const Location *location = &draft->locations.items[i];
        if (location->symbol && matches[location->dso].twin != NONE)
            map_intern(&named, location->start, matches[location->dso].twin, i);
    }
    vec_foreach (location, &draft->locations) {
        uint32_t lender = map_get(&named, location->start, matches[location->dso].twin);
        if (lender == NONE || !draft->dsos.items[location->dso].has_file ||
            frame_function(draft, location_host_frame(location))->is_named)
            continue;
        const Location *known = &draft->locations.items[lender];
        draft->frames.items[location_host_frame(location)].function =
            frame_at(draft, location_host_frame(known))->function;
        draft->frames.items[location_plain_frame(location)].function =
            frame_at(draft, location_plain_frame(known))->function;
    }
    map_free(&named);
}

/* Points the frames of matching functions at the first of them. */
static void match_functions(Profile *draft, const DsoMatch *matches)
{
    AUTO_FREE uint32_t *match = indices_new(draft->functions.count);
    Interner keys = {0};
    IndexVec firsts = {0};
    for (uint32_t i = 0; i < draft->functions.count; i++) {
        const Function *function = &draft->functions.items[i];
        const DsoMatch *dso = &matches[function->dso];
        const char *offset = dso->keeps_addresses ? strrchr(function->name, '+') : NULL;
        offset = offset && starts_with(offset, "+0x") ? offset : NULL;
        if (!function->is_named) {
            /* Within one build it keeps the name that it has in one run. */
            const char *owner =
                offset ? draft->dsos.items[dso->twin == NONE ? function->dso : dso->twin].name : dso->family;
            AUTO_FREE char *name = xprintf("%s%s", owner, offset ? offset : " (unnamed code)");
            builder_rename_function(draft, i, name, false);
        }
        const char *const key[] = {dso->family, function->name, function->static_in};
        uint32_t id = intern(&keys, key, sizeof key);
        if (id == firsts.count)
            vec_push(&firsts, i);
        match[i] = firsts.items[id];
    }
    for (uint32_t frame = 0; frame < draft->frames.count; frame++)
        draft->frames.items[frame].function = match[frame_at(draft, frame)->function];
    interner_free(&keys);
    vec_free(&firsts);
}

static bool mixes_folded_and_recorded(const Profile *profile)
{
    vec_foreach (run, &profile->runs)
        if (run_has(run, RUN_DSOS) != run_has(profile_run(profile), RUN_DSOS))
            return true;
    return false;
}

/* Folded text names no DSOs, so its function is the one of that name that the recordings have, if they have just one.
 */
static void match_folded(Profile *draft, bool no_inline)
{
    Map recorded = {0};
    for (uint32_t i = 0; i < draft->frames.count; i++) {
        uint32_t function = frame_at(draft, i)->function;
        if (frame_is_plain(draft, i) != no_inline || dso_is_placeholder(frame_dso(draft, i)))
            continue;
        map_set_sole(&recorded, (uintptr_t)frame_function(draft, i)->name, 0, function);
        map_set_sole(&recorded, (uintptr_t)frame_at(draft, i)->name, 0, function);
    }
    for (uint32_t i = 0; i < draft->frames.count; i++) {
        uint32_t function = map_get(&recorded, (uintptr_t)frame_function(draft, i)->name, 0);
        if (frame_is_plain(draft, i) == no_inline && dso_is_placeholder(frame_dso(draft, i)) && function < SEVERAL)
            draft->frames.items[i].function = function;
    }
    map_free(&recorded);
}

typedef enum { DETAIL_ADDRESSES, DETAIL_NAMES, DETAIL_INLINES } Detail;

static Detail *find_details(const Profile *profile)
{
    /* Even a stripped file names what it exports, so the majority decides. */
    AUTO_FREE int64_t *named_lead = xcalloc(profile->dsos.count, sizeof *named_lead);
    Detail *details = xcalloc(profile->dsos.count, sizeof *details);
    vec_foreach (location, &profile->locations) {
        named_lead[location->dso] += location->symbol ? 1 : -1;
        /* Other formats bring their inline frames with them. */
        details[location->dso] = location->frame_count > 1 ? DETAIL_INLINES : details[location->dso];
    }
    for (size_t i = 0; i < profile->dsos.count; i++)
        details[i] = profile->dsos.items[i].has_dwarf || details[i] == DETAIL_INLINES ? DETAIL_INLINES
                     : named_lead[i] > 0                                              ? DETAIL_NAMES
                                                                                      : DETAIL_ADDRESSES;
    return details;
}

/* Otherwise, what only one run can name looks like a change. */
static void warn_of_unequal_detail(Profile *draft, const DsoMatch *matches)
{
    AUTO_FREE Detail *details = find_details(draft);
    AUTO_FREE bool *was_warned_of = xcalloc(draft->dsos.count, sizeof *was_warned_of);
    for (uint32_t later = 0; later < draft->dsos.count; later++) {
        uint32_t first = draft->dsos.items[later].family;
        if (matches[later].part == matches[first].part || details[later] == details[first] || was_warned_of[first])
            continue;
        bool can_match = MIN(details[later], details[first]) == DETAIL_NAMES || matches[later].twin != NONE;
        const char *where = !profile_baseline(draft)          ? "some runs"
                            : details[later] < details[first] ? "the old run"
                                                              : "the new run";
        was_warned_of[first] = !can_match || MAX(details[later], details[first]) == DETAIL_INLINES;
        if (was_warned_of[first])
            warnings_add(&draft->warnings,
                         can_match ? "%s has no debug info in %s; --no-inline compares like with like"
                                   : "%s lacks names in %s, so its functions cannot be matched",
                         draft->dsos.items[first].name, where);
    }
}

/* Only folded text and JITs have such names. */
static void drop_run_ids(Profile *draft)
{
    AUTO_FREE bool *is_root = xcalloc(draft->functions.count, sizeof *is_root);
    vec_foreach (stack, &draft->stacks)
        if (stack->depth > 1)
            is_root[frame_at(draft, location_host_frame(stack_location(draft, stack, stack->depth - 1)))->function] =
                true;
    AUTO_BUFFER name = {0};
    for (uint32_t i = 0; i < draft->functions.count; i++) {
        const Function *function = &draft->functions.items[i];
        const Dso *dso = &draft->dsos.items[function->dso];
        if (!function->is_named || !(dso_is_placeholder(dso) || dso_holds_generated_code(dso)))
            continue;
        name.count = 0;
        add_name_without_ids(function->name, is_root[i] && dso_is_placeholder(dso) && !function->static_in, &name);
        builder_rename_function(draft, i, buffer_string(&name), true);
    }
}

void match_runs(const CodeMerge *merge)
{
    Profile *draft = merge->draft;
    AUTO_FREE DsoMatch *matches = match_dsos(draft, merge->dso_parts.items);
    lend_names(draft, matches);
    if (profile_baseline(draft))
        drop_run_ids(draft);
    match_functions(draft, matches);
    match_leftovers(merge);
    if (mixes_folded_and_recorded(draft)) {
        match_folded(draft, false);
        match_folded(draft, true);
        warnings_add(&draft->warnings,
                     "folded text names no DSOs, so unnamed code and names that several functions have are not "
                     "matched; export the recordings too, for like with like");
    }
    warn_of_unequal_detail(draft, matches);
}
