#include "model/labels.h"

#include "base/file.h"
#include "base/text.h"
#include "model/short_name.h"

typedef struct {
    const char *label;
    uint32_t function;
} Candidate;

/* The ways to tell functions of one short name apart, from the easiest to read. */
typedef enum { PLAIN, BY_PARAMETERS, BY_TEMPLATES, BY_SCOPES, BY_DSO, BY_FILE, BY_NUMBER } Scheme;

enum { LONGEST_HELPFUL_ADDITION = 32 };

static const char *label_by(Profile *profile, uint32_t index, Scheme scheme, size_t number)
{
    static const unsigned flags[BY_NUMBER + 1] = {
        [BY_PARAMETERS] = KEEP_PARAMETERS, [BY_TEMPLATES] = KEEP_TEMPLATES, [BY_SCOPES] = KEEP_SCOPES};
    const Function *function = &profile->functions.items[index];
    const Dso *dso = &profile->dsos.items[function->dso];
    AUTO_BUFFER text = {0};
    if (function->is_named && dso->kind != BINARY_JIT && strpbrk(function->name, ":<("))
        short_name(function->name, flags[scheme], &text);
    else
        buffer_add(&text, function->name);
    if (scheme == BY_DSO || (scheme == BY_FILE && function->static_in))
        buffer_printf(&text, " (%s)", scheme == BY_DSO ? dso->name : path_base(function->static_in));
    if (scheme == BY_NUMBER)
        buffer_printf(&text, " #%zu", number);
    return intern_string(&profile->strings, buffer_string(&text));
}

/* `taken` has every plain label, and those given out since. */
static bool try_scheme(Profile *profile, const Candidate *group, size_t count, Scheme scheme, Map *taken,
                       const char **labels)
{
    Map given = {0};
    bool good = true;
    for (size_t i = 0; i < count && good; i++) {
        const char *label = labels[group[i].function] = label_by(profile, group[i].function, scheme, i + 1);
        good = scheme == BY_NUMBER || (map_intern(&given, (uintptr_t)label, 0, (uint32_t)i) == i &&
                                       strlen(label) <= strlen(group->label) + LONGEST_HELPFUL_ADDITION &&
                                       label != group->label && map_get(taken, (uintptr_t)label, 0) == NONE);
    }
    for (size_t i = 0; i < count && good; i++)
        map_set(taken, (uintptr_t)labels[group[i].function], 0, 0);
    map_free(&given);
    return good;
}

static int compare_candidates(const void *left, const void *right, void *context)
{
    const Candidate *a = left, *b = right;
    const Function *functions = ((const Profile *)context)->functions.items;
    int order = text_compare(a->label, b->label);
    order = order ? order : text_compare(functions[a->function].name, functions[b->function].name);
    return order ? order : COMPARE(a->function, b->function);
}

static const char **make_labels(Profile *profile, bool no_inline)
{
    const char **labels = xcalloc(profile->functions.count, sizeof(char *));
    VEC(Candidate) candidates = {0};
    Map taken = {0};
    for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
        uint32_t function = frame_at(profile, frame)->function;
        if (labels[function] || no_inline != (frame == location_plain_frame(frame_location(profile, frame))))
            continue;
        labels[function] = label_by(profile, function, PLAIN, 0);
        map_set(&taken, (uintptr_t)labels[function], 0, 0);
        vec_push(&candidates, (Candidate){labels[function], function});
    }
    vec_sort_with(&candidates, compare_candidates, profile);
    for (size_t first = 0, count; first < candidates.count; first += count) {
        const Candidate *group = &candidates.items[first];
        for (count = 1; first + count < candidates.count && group[count].label == group->label;)
            count++;
        for (Scheme scheme = BY_PARAMETERS; count > 1 && !try_scheme(profile, group, count, scheme, &taken, labels);)
            scheme++;
    }
    vec_free(&candidates);
    map_free(&taken);
    return labels;
}

const char *function_label(Profile *profile, uint32_t function, bool no_inline)
{
    if (!profile->labels[no_inline])
        profile->labels[no_inline] = make_labels(profile, no_inline);
    return profile->labels[no_inline][function];
}
