#include "model/names/labels.h"

#include "base/sort.h"
#include "model/names/brief_type.h"
#include "model/names/difference.h"
#include "model/names/name_style.h"

/* What may be added to a label, from the easiest to read. Each is added only where it tells some namesakes apart. */
typedef enum {
    BY_ROLE,
    BY_ONE_SCOPE,
    BY_TWO_SCOPES,
    BY_ALL_SCOPES,
    BY_TRAIT,
    BY_FIRST_ARGUMENT,
    BY_ARGUMENTS,
    BY_NESTED_ARGUMENTS,
    BY_IMPL,
    BY_PARAMETERS,
    BY_NESTED_PARAMETERS,
    BY_DIFFERENCE,
    BY_SECOND_DIFFERENCE,
    BY_SCOPED_DIFFERENCE,
    BY_THIRD_DIFFERENCE,
    BY_BINARY,
    BY_PLACE,
    BY_DIRECTORY,
    BY_COLUMN,
    BY_PROCESS,
    STEP_COUNT
} Step;

enum { LONGEST_HELPFUL_ADDITION = 48, LONGEST_DSO_NAME = 24, MOST_DIFFERENCES = 4 };

/* What a label says. */
typedef struct {
    NameStyle style;
    bool has_role, has_trait, has_impl, has_dso, has_place, has_directory, has_column;
    uint8_t difference_count;
    Difference differences[MOST_DIFFERENCES];
} Detail;

typedef struct {
    const LabelRequest *function;
    NameParts name;
    Detail detail, trial;
} Namesake;

/* An index to sort by a key. */
typedef struct {
    uint64_t key;
    size_t index;
} Entry;

typedef VEC(Entry) Entries;

typedef struct {
    Cancel *cancel;
    Interner drafts;
    Buffer text;
    VEC(Namesake) namesakes;
    Entries ties; /* of the namesakes; those that are not yet told apart lie together, with one key */
    size_t plain_length;
} Labeller;

static NameParts parts_of(const LabelRequest *function)
{
    Slice name = slice_of(function->name);
    if (function->is_named)
        return name_parts(name);
    NameParts parts = {.body = name};
    name_parts_add(&parts, (NamePart){.separator = "", .word = name});
    return parts;
}

static Detail plain_detail(const NameParts *name)
{
    return (Detail){.style.named_parts = USUAL_NAMED_PARTS, .has_place = name_is_nameless(name)};
}

static const char *after_last_slash(Slice path)
{
    const char *slash = memrchr(path.start, '/', slice_length(path));
    return slash ? slash + 1 : path.start;
}

static void add_place(const char *place, const Detail *detail, Buffer *text)
{
    Slice file = slice_of(place), shown = file;
    uint32_t number;
    if (slice_take_last_number(&file, ':', &number)) {
        const char *line_end = file.end;
        if (slice_take_last_number(&file, ':', &number) && !detail->has_column)
            shown.end = line_end;
    }
    shown.start = after_last_slash(file);
    bool is_common = slice_starts_with(shown, "__init__.py") || slice_starts_with(shown, "index.js");
    for (int more = detail->has_directory + is_common; more && shown.start > file.start; more--)
        shown.start = after_last_slash((Slice){file.start, shown.start - 1});
    buffer_add_slice(text, shown);
}

static void start_note(Buffer *text, size_t name_length, const char *words)
{
    buffer_add(text, text->count == name_length ? " (" : ", ");
    buffer_add(text, words);
}

/* False if the label is too long to help. */
static bool spell(Labeller *labeller, const LabelRequest *function, const NameParts *name, const Detail *detail)
{
    Buffer *text = &labeller->text;
    text->count = 0;
    bool is_brief = name_spell(name, detail->style, text);
    size_t name_length = text->count;
    if (detail->has_role && name->role)
        start_note(text, name_length, name->role->note);
    if (detail->has_impl && slice_length(name->impl)) {
        start_note(text, name_length, "");
        is_brief &= brief_type(name->impl, (Brevity){.depth = 1}, text);
    } else if (detail->has_trait && slice_length(name->trait)) {
        start_note(text, name_length, "as ");
        is_brief &= brief_type(name->trait, (Brevity){0}, text);
    }
    for (size_t i = 0; i < detail->difference_count; i++) {
        start_note(text, name_length, i ? "" : "with ");
        is_brief &= brief_type(detail->differences[i].type, detail->differences[i].brevity, text);
    }
    is_brief &= text->count <= labeller->plain_length + LONGEST_HELPFUL_ADDITION;
    if (detail->has_dso) {
        Slice dso = slice_of(function->dso);
        if (slice_length(dso) > LONGEST_DSO_NAME) /* without the platform tag of a Python module */
            dso.end = slice_find_any(dso, ".");
        start_note(text, name_length, "");
        buffer_add_slice(text, dso);
    }
    if (detail->has_place && function->static_in) {
        start_note(text, name_length, "");
        add_place(function->static_in, detail, text);
    }
    buffer_add(text, text->count > name_length ? ")" : "");
    return is_brief;
}

/* `shared` is how many bytes all the tied names start with. */
static Detail detail_after(const Namesake *namesake, Step step, size_t shared)
{
    Detail detail = namesake->detail;
    bool is_generated = namesake->function->is_generated;
    if (step == BY_ONE_SCOPE || step == BY_TWO_SCOPES || step == BY_ALL_SCOPES)
        detail.style.named_parts =
            step == BY_ALL_SCOPES ? ALL_PARTS : USUAL_NAMED_PARTS + (step == BY_ONE_SCOPE ? 1 : 2);
    if (step >= BY_FIRST_ARGUMENT && step <= BY_NESTED_ARGUMENTS)
        detail.style.arguments = step == BY_FIRST_ARGUMENT ? LIST_FIRST
                                 : step == BY_ARGUMENTS    ? LIST_BRIEF
                                                           : LIST_NESTED;
    if (step == BY_PARAMETERS || step == BY_NESTED_PARAMETERS)
        detail.style.parameters = step == BY_PARAMETERS ? LIST_BRIEF : LIST_NESTED;
    if (step >= BY_DIFFERENCE && step <= BY_THIRD_DIFFERENCE) {
        Difference difference = difference_at(namesake->name.body, shared);
        difference.brevity.scopes = step == BY_SCOPED_DIFFERENCE;
        if (slice_length(difference.type))
            detail.differences[detail.difference_count++] = difference;
    }
    detail.has_role |= step == BY_ROLE;
    detail.has_trait |= step == BY_TRAIT;
    detail.has_impl |= step == BY_IMPL;
    detail.has_dso |= step == (is_generated ? BY_PROCESS : BY_BINARY);
    detail.has_place |= step >= BY_PLACE && step <= BY_COLUMN;
    detail.has_directory |= step == BY_DIRECTORY;
    detail.has_column |= step == BY_COLUMN;
    return detail;
}

static size_t run_length(const Entries *entries, size_t first)
{
    size_t end = first + 1;
    while (end < entries->count && entries->items[end].key == entries->items[first].key)
        end++;
    return end - first;
}

static uint32_t keep_draft(Labeller *labeller)
{
    return intern(&labeller->drafts, buffer_string(&labeller->text), labeller->text.count);
}

static size_t shared_length(Labeller *labeller, const Entry *tied, size_t count)
{
    Slice shared = labeller->namesakes.items[tied->index].name.body;
    for (size_t i = 1; i < count && !is_cancelled(labeller->cancel); i++)
        shared = shared_start(shared, labeller->namesakes.items[tied[i].index].name.body);
    return slice_length(shared);
}

static void try_step(Labeller *labeller, Entry *tied, size_t count, Step step)
{
    size_t shared = step >= BY_DIFFERENCE && step <= BY_THIRD_DIFFERENCE ? shared_length(labeller, tied, count) : 0;
    uint64_t old_key = tied->key;
    bool is_telling = false;
    for (size_t i = 0; i < count; i++) {
        if (is_cancelled(labeller->cancel))
            return;
        Namesake *namesake = &labeller->namesakes.items[tied[i].index];
        namesake->trial = detail_after(namesake, step, shared);
        if (spell(labeller, namesake->function, &namesake->name, &namesake->trial))
            tied[i].key = keep_draft(labeller);
        else
            namesake->trial = namesake->detail;
        is_telling |= tied[i].key != tied->key;
    }
    for (size_t i = 0; i < count; i++) {
        Namesake *namesake = &labeller->namesakes.items[tied[i].index];
        if (is_telling)
            namesake->detail = namesake->trial;
        else
            tied[i].key = old_key;
    }
    sort_by_leading_key(tied, count, sizeof *tied);
}

/* Sets each function's key to its draft. All of them have had the same one. */
static void tell_apart(Labeller *labeller, const LabelRequest *functions, Entry *group, size_t count)
{
    labeller->plain_length = labeller->drafts.entries.items[group->key].size;
    for (size_t i = 0; i < count && !is_cancelled(labeller->cancel); i++) {
        Namesake namesake = {.function = &functions[group[i].index], .name = parts_of(&functions[group[i].index])};
        namesake.detail = plain_detail(&namesake.name);
        vec_push(&labeller->namesakes, namesake);
        vec_push(&labeller->ties, (Entry){group->key, i});
    }
    for (Step step = 0; step < STEP_COUNT; step++)
        for (size_t first = 0, size; first < labeller->ties.count && !is_cancelled(labeller->cancel); first += size)
            if ((size = run_length(&labeller->ties, first)) > 1)
                try_step(labeller, &labeller->ties.items[first], size, step);
    vec_foreach (tie, &labeller->ties)
        group[tie->index].key = tie->key;
    vec_foreach (namesake, &labeller->namesakes)
        vec_free(&namesake->name.parts);
    labeller->namesakes.count = labeller->ties.count = 0;
}

/* The numbers go by the names, so that they do not depend on which function was sampled first. */
static void number_twins(Labeller *labeller, const LabelRequest *functions, Entry *twins, size_t count)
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
                         void (*settle)(Labeller *, const LabelRequest *, Entry *, size_t))
{
    if (entries->count && !is_cancelled(labeller->cancel))
        sort_by_leading_key(entries->items, entries->count, sizeof(Entry));
    for (size_t first = 0, size; first < entries->count && !is_cancelled(labeller->cancel); first += size)
        if ((size = run_length(entries, first)) > 1)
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
        Detail detail = plain_detail(&name);
        spell(&labeller, &functions[i], &name, &detail);
        vec_push(&entries, (Entry){keep_draft(&labeller), i});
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
