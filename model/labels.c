#include "model/labels.h"

#include "base/file.h"
#include "base/text.h"
#include "model/short_name.h"

#include <ctype.h>

typedef struct {
    const char *label;
    uint32_t function;
} Candidate;

/* The ways to tell functions of one short name apart, from the easiest to read. */
typedef enum { PLAIN, BY_PARAMETERS, BY_TEMPLATES, BY_SCOPES, BY_DSO, BY_FILE, BY_DIFFERENCE, BY_NUMBER } Scheme;

enum { LONGEST_HELPFUL_ADDITION = 32, LONGEST_DSO_NAME = 24 };

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* The word in which a long name last parts from the others. They are sorted, so its neighbours are the most alike. */
static void add_difference(const Profile *profile, const Candidate *group, size_t count, size_t member, Buffer *text)
{
    const Function *functions = profile->functions.items;
    const char *name = functions[group[member].function].name;
    size_t start = MAX(member ? shared_length(name, functions[group[member - 1].function].name) : 0,
                       member + 1 < count ? shared_length(name, functions[group[member + 1].function].name) : 0);
    while (start && is_in_word(name[start - 1]) && is_in_word(name[start]))
        start--;
    while (name[start] && !is_in_word(name[start]))
        start++;
    size_t end = start;
    while (is_in_word(name[end]))
        end++;
    if (end > start)
        buffer_printf(text, " (..%.*s..)", (int)(end - start), name + start);
}

static const char *label_by(Profile *profile, const Candidate *group, size_t count, size_t member, Scheme scheme)
{
    static const unsigned flags[BY_NUMBER + 1] = {
        [BY_PARAMETERS] = KEEP_PARAMETERS, [BY_TEMPLATES] = KEEP_TEMPLATES, [BY_SCOPES] = KEEP_SCOPES};
    const Function *function = &profile->functions.items[group[member].function];
    const Dso *dso = &profile->dsos.items[function->dso];
    AUTO_BUFFER text = {0};
    if (function->is_named && dso->kind != DSO_JIT && strpbrk(function->name, ":<("))
        short_name(function->name, flags[scheme], &text);
    else
        buffer_add(&text, function->name);
    if (scheme == BY_DSO) /* without the platform tag of a Python module */
        buffer_printf(&text, " (%.*s)",
                      (int)(strlen(dso->name) > LONGEST_DSO_NAME ? strcspn(dso->name, ".") : strlen(dso->name)),
                      dso->name);
    if (scheme == BY_FILE && function->static_in)
        buffer_printf(&text, " (%s)", path_base(function->static_in));
    if (scheme == BY_DIFFERENCE)
        add_difference(profile, group, count, member, &text);
    if (scheme == BY_NUMBER)
        buffer_printf(&text, " #%zu", member + 1);
    return intern_string(&profile->strings, buffer_string(&text));
}

/* `taken` has every plain label, and those given out since. */
static bool try_scheme(Profile *profile, const Candidate *group, size_t count, Scheme scheme, Map *taken,
                       const char **labels)
{
    Map given = {0};
    bool good = true;
    for (size_t i = 0; i < count && good; i++) {
        const char *label = labels[group[i].function] = label_by(profile, group, count, i, scheme);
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
        labels[function] = label_by(profile, &(Candidate){.function = function}, 1, 0, PLAIN);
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
