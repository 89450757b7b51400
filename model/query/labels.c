#include "model/query/labels.h"

#include "base/buffer.h"
#include "base/file.h"
#include "model/names/generic_name.h"
#include "model/names/labels.h"

static const char **name_in_full(Labels *labels)
{
    const Profile *profile = labels->profile;
    const char **names = xcalloc(profile->functions.count, sizeof *names);
    Map firsts = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const Function *function = &profile->functions.items[i];
        names[i] = function->name;
        if (!function->static_in || !dso_holds_generated_code(&profile->dsos.items[function->dso]))
            continue;
        const uint32_t namesakes[] = {map_intern(&firsts, (uintptr_t)function->name, 0, i), i};
        for (size_t at = 0; at < 2 && profile->functions.items[*namesakes].static_in != function->static_in; at++) {
            AUTO_FREE char *name = xprintf("%s %s", function->name, profile->functions.items[namesakes[at]].static_in);
            names[namesakes[at]] = intern_string(&labels->strings, name);
        }
    }
    map_free(&firsts);
    return names;
}

const char *function_full_name(Labels *labels, uint32_t function)
{
    if (!labels->full_names)
        labels->full_names = name_in_full(labels);
    return labels->full_names[function];
}

const uint32_t *labels_first_instances(Labels *labels)
{
    const Profile *profile = labels->profile;
    if (labels->first_instances)
        return labels->first_instances;
    uint32_t *firsts = indices_new(profile->functions.count);
    const char **names = xcalloc(profile->functions.count, sizeof *names);
    AUTO_BUFFER generic = {0};
    Map by_name = {0};
    for (uint32_t i = 0; i < profile->functions.count && !is_cancelled(labels->cancel); i++) {
        const Function *function = &profile->functions.items[i];
        const Dso *dso = &profile->dsos.items[function->dso];
        generic.count = 0;
        generic_name(function->name, &generic);
        /* Rust's older mangling leaves a generic's arguments out, so its instances have one name. */
        bool is_instance = function->is_named && !dso_holds_generated_code(dso) &&
                           (strcmp(buffer_string(&generic), function->name) != 0 || strstr(function->name, "::"));
        names[i] = is_instance ? intern_string(&labels->strings, generic.items) : function_full_name(labels, i);
        const char *const identity[] = {names[i], function->static_in};
        firsts[i] = is_instance ? map_intern(&by_name, hash_bytes(identity, sizeof identity), dso->family, i) : i;
    }
    map_free(&by_name);
    if (is_cancelled(labels->cancel)) {
        free(firsts);
        free((void *)names);
        return NULL;
    }
    labels->generic_names = names;
    return labels->first_instances = firsts;
}

const char *function_generic_name(Labels *labels, uint32_t function)
{
    return labels_first_instances(labels) ? labels->generic_names[function]
                                          : labels->profile->functions.items[function].name;
}

static const char **label_functions(Labels *labels, bool no_inline, bool joins_instances)
{
    const Profile *profile = labels->profile;
    const uint32_t *firsts = joins_instances ? labels_first_instances(labels) : NULL;
    if (is_cancelled(labels->cancel))
        return NULL;
    AUTO_FREE LabelRequest *requests = xcalloc(profile->functions.count, sizeof *requests);
    const char **made = xcalloc(profile->functions.count, sizeof *made);
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        uint32_t index = firsts ? firsts[frame_at(profile, frame)->function] : frame_at(profile, frame)->function;
        const Function *function = &profile->functions.items[index];
        const Dso *dso = &profile->dsos.items[function->dso];
        if (no_inline != frame_is_plain(profile, frame))
            continue;
        /* What a function was known as before must not count as its namesake. */
        if (profile->locations.items[frame_at(profile, frame)->location].is_replaced)
            made[index] = function->name;
        else
            requests[index] =
                (LabelRequest){firsts && !dso_holds_generated_code(dso) ? labels->generic_names[index] : function->name,
                               dso->name, function->static_in, function->is_named, dso_holds_generated_code(dso)};
    }
    labels_make(requests, profile->functions.count, &labels->strings, made, labels->cancel);
    for (size_t i = 0; firsts && i < profile->functions.count; i++)
        made[i] = made[firsts[i]];
    if (!is_cancelled(labels->cancel))
        return made;
    free((void *)made);
    return NULL;
}

const char *function_label(Labels *labels, uint32_t function, bool no_inline, bool joins_instances)
{
    const char ***table = &labels->of_function[no_inline][joins_instances];
    if (!*table)
        *table = label_functions(labels, no_inline, joins_instances);
    return *table ? (*table)[function] : labels->profile->functions.items[function].name;
}

static const char *one_more_component(const char *path, const char *tail)
{
    for (tail -= tail > path; tail > path && tail[-1] != '/';)
        tail--;
    return tail;
}

static const char **label_sources(const Profile *profile)
{
    const char **tails = xcalloc(profile->sources.count, sizeof *tails);
    IndexVec unsettled = {0};
    for (uint32_t i = 0; i < profile->sources.count; i++) {
        tails[i] = strchr(profile->sources.items[i].path, '\0');
        if (profile->sources.items[i].family == i)
            vec_push(&unsettled, i);
    }
    while (unsettled.count) {
        Interner seen = {0};
        IndexVec uses = {0};
        vec_foreach (source, &unsettled) {
            tails[*source] = one_more_component(profile->sources.items[*source].path, tails[*source]);
            uint32_t id = intern(&seen, tails[*source], strlen(tails[*source]));
            if (id == uses.count)
                vec_push(&uses, 0);
            uses.items[id]++;
        }
        size_t kept = 0;
        vec_foreach (source, &unsettled)
            if (tails[*source] > profile->sources.items[*source].path &&
                uses.items[intern_find(&seen, tails[*source], strlen(tails[*source]))] > 1)
                unsettled.items[kept++] = *source;
        unsettled.count = kept;
        interner_free(&seen);
        vec_free(&uses);
    }
    vec_free(&unsettled);
    return tails;
}

const char *source_label(Labels *labels, uint32_t source)
{
    if (!labels->of_source)
        labels->of_source = label_sources(labels->profile);
    return labels->of_source[source];
}

void labels_add_chain(Labels *labels, const IndexVec *functions, Buffer *text)
{
    vec_foreach (function, functions)
        buffer_printf(text, "%s%s", function == functions->items ? "" : " < ",
                      function_label(labels, *function, false, false));
}

/* A symbol table has only the last part of the path that debug information has. */
uint64_t function_identity(const Profile *profile, uint32_t index)
{
    const Function *function = &profile->functions.items[index];
    return hash_mix(hash_mix(hash_text(function->name)) + hash_text(profile->dsos.items[function->dso].path)) +
           hash_text(function->static_in ? path_base(function->static_in) : NULL);
}

void labels_inherit(Labels *labels, const Labels *earlier)
{
    labels->literals = earlier->literals;
    labels->literals.slots = xmemdup(earlier->literals.slots, earlier->literals.capacity * sizeof(MapSlot));
}

void labels_free(Labels *labels)
{
    map_free(&labels->literals);
    for (size_t i = 0; i < 4; i++)
        free((void *)labels->of_function[i / 2][i % 2]);
    free((void *)labels->of_source);
    free((void *)labels->full_names);
    free((void *)labels->generic_names);
    free(labels->first_instances);
    interner_free(&labels->strings);
}
