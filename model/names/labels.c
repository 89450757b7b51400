#include "model/names/labels.h"

#include "base/sort.h"

typedef enum {
    BY_ROLE,
    BY_SCOPES,
    BY_TRAIT,
    BY_ARGUMENTS,
    BY_IMPL,
    BY_PARAMETERS,
    BY_TYPE_SCOPES,
    BY_DIFFERENCE,
    BY_BINARY,
    BY_FILE,
    BY_DIRECTORY,
    BY_COLUMN,
    BY_PROCESS
} QualifierKind;

typedef struct {
    QualifierKind kind;
    uint8_t level;
} Qualifier;

/* What may be added to a label, from the easiest to read. Each is added only where it tells some namesakes apart. */
static const Qualifier qualifiers[] = {
    {BY_ROLE, 0},
    {BY_SCOPES, USUAL_NAMED_PARTS + 1},
    {BY_SCOPES, USUAL_NAMED_PARTS + 2},
    {BY_SCOPES, ALL_PARTS},
    {BY_TRAIT, 0},
    {BY_ARGUMENTS, LIST_FIRST},
    {BY_ARGUMENTS, LIST_BRIEF},
    {BY_ARGUMENTS, LIST_NESTED},
    {BY_IMPL, 0},
    {BY_PARAMETERS, LIST_BRIEF},
    {BY_PARAMETERS, LIST_NESTED},
    {BY_TYPE_SCOPES, 1},
    {BY_TYPE_SCOPES, 2},
    {BY_DIFFERENCE, 0},
    {BY_BINARY, 0},
    {BY_FILE, 0},
    {BY_DIRECTORY, 0},
    {BY_COLUMN, 0},
    {BY_PROCESS, 0},
};

/* The ways to spell the type in which names differ, as the levels of BY_DIFFERENCE. */
static const TypeNameLimits difference_levels[] = {{0}, {.scopes = 1}, {.depth = 1}, {.scopes = 3}};

enum { LONGEST_EASY_ADDITION = 48, LONGEST_ADDITION = 112, MOST_DIFFERENCE_ROUNDS = 12 };

typedef struct {
    const LabelRequest *function;
    NameParts name;
    LabelDetail detail, trial;
    size_t shared; /* how many bytes of its name's body all that it is tied with start with */
    bool has_no_difference;
} SameNamedFunction;

/* An index to sort by a key. */
typedef struct {
    uint64_t key;
    size_t index;
} SortEntry;

typedef VEC(SortEntry) Entries;

typedef struct {
    Cancel *cancel;
    Interner drafts;
    Buffer text;
    VEC(SameNamedFunction) namesakes;
    Entries ties; /* of the namesakes; those that are not yet told apart lie together, with one key */
    size_t plain_length;
} Labeller;

static NameParts parts_of(const LabelRequest *function)
{
    Slice name = slice_of(function->name);
    if (function->is_named)
        return name_parts(name);
    NameParts parts = {.body = name};
    vec_push(&parts.parts, (NamePart){.separator = "", .word = name});
    return parts;
}

static LabelDetail plain_detail(const NameParts *name)
{
    return (LabelDetail){.style.named_parts = USUAL_NAMED_PARTS, .has_place = name_is_nameless(name)};
}

static LabelDetail detail_after(const SameNamedFunction *namesake, Qualifier qualifier)
{
    LabelDetail detail = namesake->detail;
    detail.style.named_parts = qualifier.kind == BY_SCOPES ? qualifier.level : detail.style.named_parts;
    detail.style.arguments = qualifier.kind == BY_ARGUMENTS ? qualifier.level : detail.style.arguments;
    detail.style.parameters = qualifier.kind == BY_PARAMETERS ? qualifier.level : detail.style.parameters;
    detail.style.type_scopes = qualifier.kind == BY_TYPE_SCOPES ? qualifier.level : detail.style.type_scopes;
    if (qualifier.kind == BY_TYPE_SCOPES && !detail.style.arguments)
        detail.style.arguments = LIST_BRIEF;
    detail.has_role |= qualifier.kind == BY_ROLE;
    detail.has_trait |= qualifier.kind == BY_TRAIT;
    detail.has_impl |= qualifier.kind == BY_IMPL;
    detail.has_dso |= qualifier.kind == (namesake->function->is_generated ? BY_PROCESS : BY_BINARY);
    detail.has_place |= qualifier.kind == BY_FILE || qualifier.kind == BY_DIRECTORY || qualifier.kind == BY_COLUMN;
    detail.has_directory |= qualifier.kind == BY_DIRECTORY;
    detail.has_column |= qualifier.kind == BY_COLUMN;
    if (qualifier.kind == BY_DIFFERENCE && detail.difference_count < MOST_DIFFERENCES) {
        Difference difference = difference_at(&namesake->name, namesake->shared, difference_levels[qualifier.level]);
        if (slice_length(difference.type))
            detail.differences[detail.difference_count++] = difference;
    }
    return detail;
}

static size_t run_length(const SortEntry *entries, size_t count)
{
    size_t length = 1;
    while (length < count && entries[length].key == entries->key)
        length++;
    return length;
}

static uint32_t keep_draft(Labeller *labeller)
{
    return intern(&labeller->drafts, buffer_string(&labeller->text), labeller->text.count);
}

static SameNamedFunction *namesake_of(const Labeller *labeller, const SortEntry *tie)
{
    return &labeller->namesakes.items[tie->index];
}

/* The key of over half of the sorted entries, if they are several. Otherwise one that none has. */
static uint64_t majority_key(const SortEntry *entries, size_t count)
{
    size_t holders = 0;
    for (size_t i = 0; i < count; i++)
        holders += entries[i].key == entries[count / 2].key;
    return holders > count / 2 ? entries[count / 2].key : UINT64_MAX;
}

/* Returns whether the qualifier tells any of them apart, and so has been taken. */
static bool try_qualifier(Labeller *labeller, SortEntry *tied, size_t count, Qualifier qualifier)
{
    size_t longest =
        labeller->plain_length + (qualifier.kind < BY_PARAMETERS ? LONGEST_EASY_ADDITION : LONGEST_ADDITION);
    uint64_t old_key = tied->key;
    bool is_telling = false;
    for (size_t i = 0; i < count; i++) {
        if (is_cancelled(labeller->cancel))
            return false;
        SameNamedFunction *namesake = namesake_of(labeller, &tied[i]);
        namesake->trial = detail_after(namesake, qualifier);
        if (label_spell(namesake->function, &namesake->name, &namesake->trial, longest, &labeller->text))
            tied[i].key = keep_draft(labeller);
        else
            namesake->trial = namesake->detail;
        is_telling |= tied[i].key != tied->key;
    }
    sort_by_leading_key(tied, count, sizeof *tied);
    /* A note that most would share, and that would leave them tied, is only for the others. */
    bool is_for_few = qualifier.kind == BY_DIFFERENCE || qualifier.kind == BY_IMPL || qualifier.kind == BY_TYPE_SCOPES;
    bool has_kept_key = false;
    for (size_t i = 0; i < count; i++)
        has_kept_key |= tied[i].key == old_key;
    uint64_t spared = !is_telling || (is_for_few && !has_kept_key) ? majority_key(tied, count) : UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        SameNamedFunction *namesake = namesake_of(labeller, &tied[i]);
        if (tied[i].key == spared)
            tied[i].key = old_key;
        else
            namesake->detail = namesake->trial;
    }
    return is_telling;
}

static void try_difference(Labeller *labeller, SortEntry *tied, size_t count)
{
    const SameNamedFunction *first = namesake_of(labeller, tied);
    if (first->has_no_difference)
        return;
    size_t known = first->shared;
    for (size_t i = 1; i < count; i++)
        known = MIN(known, namesake_of(labeller, &tied[i])->shared);
    Slice shared = {first->name.body.start + known, first->name.body.end};
    for (size_t i = 1; i < count && !is_cancelled(labeller->cancel); i++) {
        Slice body = namesake_of(labeller, &tied[i])->name.body;
        shared = shared_start(shared, (Slice){body.start + known, body.end});
    }
    for (size_t i = 0; i < count; i++)
        namesake_of(labeller, &tied[i])->shared = known + slice_length(shared);
    for (size_t level = 0; level < ARRAY_LENGTH(difference_levels); level++)
        if (try_qualifier(labeller, tied, count, (Qualifier){BY_DIFFERENCE, (uint8_t)level}))
            return;
    for (size_t i = 0; i < count; i++)
        namesake_of(labeller, &tied[i])->has_no_difference = true;
}

/* Only to save work, so it is enough that interned names are seen to be equal. */
static bool have_one_name(const Labeller *labeller, const SortEntry *tied, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (namesake_of(labeller, &tied[i])->function->name != namesake_of(labeller, tied)->function->name)
            return false;
    return true;
}

static void take_qualifier(Labeller *labeller, Qualifier qualifier)
{
    Entries *ties = &labeller->ties;
    for (size_t first = 0, size; first < ties->count && !is_cancelled(labeller->cancel); first += size) {
        size = run_length(&ties->items[first], ties->count - first);
        if (size == 1 || (qualifier.kind < BY_BINARY && have_one_name(labeller, &ties->items[first], size)))
            continue;
        if (qualifier.kind == BY_DIFFERENCE)
            try_difference(labeller, &ties->items[first], size);
        else
            try_qualifier(labeller, &ties->items[first], size, qualifier);
    }
}

/* The group's keys are the number of one draft. Each becomes that of the function's own. */
static void tell_apart(Labeller *labeller, const LabelRequest *functions, SortEntry *group, size_t count)
{
    labeller->plain_length = labeller->drafts.entries.items[group->key].size;
    for (size_t i = 0; i < count && !is_cancelled(labeller->cancel); i++) {
        SameNamedFunction namesake = {.function = &functions[group[i].index],
                                      .name = parts_of(&functions[group[i].index])};
        namesake.detail = plain_detail(&namesake.name);
        vec_push(&labeller->namesakes, namesake);
        vec_push(&labeller->ties, (SortEntry){group->key, i});
    }
    for (size_t i = 0; i < ARRAY_LENGTH(qualifiers); i++)
        for (int round = qualifiers[i].kind == BY_DIFFERENCE ? MOST_DIFFERENCE_ROUNDS : 1; round; round--)
            take_qualifier(labeller, qualifiers[i]);
    vec_foreach (tie, &labeller->ties)
        group[tie->index].key = tie->key;
    vec_foreach (namesake, &labeller->namesakes)
        vec_free(&namesake->name.parts);
    labeller->namesakes.count = labeller->ties.count = 0;
}

/* The numbers go by the names, so that they do not depend on which function was sampled first. */
static void number_twins(Labeller *labeller, const LabelRequest *functions, SortEntry *twins, size_t count)
{
    Slice label = slice_of(interned(&labeller->drafts, (uint32_t)twins->key));
    for (size_t i = 0; i < count; i++) {
        if (is_cancelled(labeller->cancel))
            return;
        twins[i].key = hash_bytes(functions[twins[i].index].name, strlen(functions[twins[i].index].name));
    }
    sort_by_leading_key(twins, count, sizeof *twins);
    bool has_note = note_start(label) < label.end;
    size_t number = 0;
    for (size_t i = 0; i < count && !is_cancelled(labeller->cancel); i++) {
        size_t known = labeller->drafts.entries.count;
        do { /* some function may be called just that */
            labeller->text.count = 0;
            buffer_add_slice(&labeller->text, (Slice){label.start, label.end - has_note});
            buffer_printf(&labeller->text, "%s%zu of %zu)", has_note ? ", " : " (", ++number, count);
            twins[i].key = keep_draft(labeller);
        } while (twins[i].key < known);
    }
}

static void for_each_tie(Labeller *labeller, const LabelRequest *functions, Entries *entries,
                         void (*settle)(Labeller *, const LabelRequest *, SortEntry *, size_t))
{
    if (entries->count && !is_cancelled(labeller->cancel))
        sort_by_leading_key(entries->items, entries->count, sizeof(SortEntry));
    for (size_t first = 0, size; first < entries->count && !is_cancelled(labeller->cancel); first += size)
        if ((size = run_length(&entries->items[first], entries->count - first)) > 1)
            settle(labeller, functions, &entries->items[first], size);
}

void labels_make(const LabelRequest *functions, size_t count, Interner *strings, const char **labels, Cancel *cancel)
{
    Labeller labeller = {.cancel = cancel};
    Entries entries = {0};
    for (size_t i = 0; i < count && !is_cancelled(cancel); i++) {
        if (!functions[i].name)
            continue;
        NameParts name = parts_of(&functions[i]);
        LabelDetail detail = plain_detail(&name);
        label_spell(&functions[i], &name, &detail, SIZE_MAX, &labeller.text);
        vec_push(&entries, (SortEntry){keep_draft(&labeller), i});
        vec_free(&name.parts);
    }
    for_each_tie(&labeller, functions, &entries, tell_apart);
    for_each_tie(&labeller, functions, &entries, number_twins);
    for (size_t i = 0; i < entries.count && !is_cancelled(cancel); i++)
        labels[entries.items[i].index] =
            intern_string(strings, interned(&labeller.drafts, (uint32_t)entries.items[i].key));
    vec_free(&entries);
    vec_free(&labeller.namesakes);
    vec_free(&labeller.ties);
    vec_free(&labeller.text);
    interner_free(&labeller.drafts);
}
