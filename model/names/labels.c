#include "model/names/labels.h"

#include "base/file.h"
#include "base/text.h"
#include "model/names/short_name.h"

#include <ctype.h>

typedef struct {
    const char *label;
    const LabelRequest *function;
    size_t index;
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
static void add_difference(const Candidate *group, size_t count, size_t member, Buffer *text)
{
    const char *name = group[member].function->name;
    size_t start = MAX(member ? shared_length(name, group[member - 1].function->name) : 0,
                       member + 1 < count ? shared_length(name, group[member + 1].function->name) : 0);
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

static const char *label_by(Interner *strings, const Candidate *group, size_t count, size_t member, Scheme scheme)
{
    static const unsigned flags[BY_NUMBER + 1] = {
        [BY_PARAMETERS] = KEEP_PARAMETERS, [BY_TEMPLATES] = KEEP_TEMPLATES, [BY_SCOPES] = KEEP_SCOPES};
    const LabelRequest *function = group[member].function;
    AUTO_BUFFER text = {0};
    if (function->is_named && !function->is_generated && strpbrk(function->name, ":<("))
        short_name(function->name, flags[scheme], &text);
    else
        buffer_add(&text, function->name);
    if (scheme == BY_DSO) /* without the platform tag of a Python module */
        buffer_printf(
            &text, " (%.*s)",
            (int)(strlen(function->dso) > LONGEST_DSO_NAME ? strcspn(function->dso, ".") : strlen(function->dso)),
            function->dso);
    if (scheme == BY_FILE && function->static_in)
        buffer_printf(&text, " (%s)", path_base(function->static_in));
    if (scheme == BY_DIFFERENCE)
        add_difference(group, count, member, &text);
    if (scheme == BY_NUMBER)
        buffer_printf(&text, " #%zu", member + 1);
    return intern_string(strings, buffer_string(&text));
}

/* `taken` has every plain label, and those given out since. */
static bool try_scheme(Interner *strings, const Candidate *group, size_t count, Scheme scheme, Map *taken,
                       const char **labels)
{
    Map given = {0};
    bool good = true;
    for (size_t i = 0; i < count && good; i++) {
        const char *label = labels[group[i].index] = label_by(strings, group, count, i, scheme);
        good = scheme == BY_NUMBER || (map_intern(&given, (uintptr_t)label, 0, (uint32_t)i) == i &&
                                       strlen(label) <= strlen(group->label) + LONGEST_HELPFUL_ADDITION &&
                                       label != group->label && map_get(taken, (uintptr_t)label, 0) == NONE);
    }
    for (size_t i = 0; i < count && good; i++)
        map_set(taken, (uintptr_t)labels[group[i].index], 0, 0);
    map_free(&given);
    return good;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    int order = text_compare(a->label, b->label);
    order = order ? order : text_compare(a->function->name, b->function->name);
    return order ? order : COMPARE(a->index, b->index);
}

void labels_make(const LabelRequest *functions, size_t count, Interner *strings, const char **labels, Cancel *cancel)
{
    VEC(Candidate) candidates = {0};
    Map taken = {0};
    for (size_t i = 0; i < count && !is_cancelled(cancel); i++) {
        if (!functions[i].name)
            continue;
        labels[i] = label_by(strings, &(Candidate){.function = &functions[i]}, 1, 0, PLAIN);
        map_set(&taken, (uintptr_t)labels[i], 0, 0);
        vec_push(&candidates, (Candidate){labels[i], &functions[i], i});
    }
    vec_sort(&candidates, compare_candidates);
    for (size_t first = 0, size; first < candidates.count && !is_cancelled(cancel); first += size) {
        const Candidate *group = &candidates.items[first];
        for (size = 1; first + size < candidates.count && group[size].label == group->label;)
            size++;
        for (Scheme scheme = BY_PARAMETERS; size > 1 && !try_scheme(strings, group, size, scheme, &taken, labels);)
            scheme++;
    }
    vec_free(&candidates);
    map_free(&taken);
}
