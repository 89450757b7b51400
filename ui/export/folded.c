/* One line a stack: comm;root;...;leaf VALUE. The root that --split-by adds takes the comm's place. The text can be
 * far bigger than the profile, so lines are added up and sorted as the numbers of their fields. */
#include "ui/export/export.h"

#include "base/decimal.h"
#include "base/text.h"
#include "model/names/folded_name.h"
#include "ui/text/script.h"
#include "ui/text/words.h"

typedef struct {
    const uint32_t *items;
    size_t count;
} FieldIds;

typedef struct {
    FieldIds fields;
    uint64_t value;
} FoldedLine;

typedef struct {
    const Result *result;
    Interner fields; /* as they are written */
    Map field_of_frame;
    PathFrames frames; /* of the current path */
    Interner stacks;   /* of fields */
    VEC(FoldedLine) lines;
} FoldedWriter;

static uint32_t field_of_thread(FoldedWriter *folding, const Thread *thread)
{
    AUTO_BUFFER name = {0};
    AUTO_BUFFER field = {0};
    add_thread_name(thread, &name);
    folded_name_spell(buffer_string(&name), &field);
    return intern(&folding->fields, field.items, field.count);
}

static void spell_frame(const Result *result, uint32_t frame, Key key, Buffer *field)
{
    const Dso *dso = frame_dso(result->profile, frame);
    if (result->query.group_by != GROUP_FUNCTION || (result->query.joins_instances && !dso_is_unmapped(dso))) {
        AUTO_BUFFER title = {0};
        add_key_title(result, key, true, &title);
        folded_name_spell(buffer_string(&title), field);
    } else if (text_equal(dso->path, FOLDED_DSO) && profile_run_without(result->profile, RUN_EVENT_NAMES) &&
               frame_at(result->profile, frame)->name) {
        folded_name_respell(frame_at(result->profile, frame)->name, field);
    } else {
        folded_name_spell(script_frame_name(result->profile, frame), field);
    }
}

static uint32_t field_of_frame(FoldedWriter *folding, uint32_t frame, Key key, bool is_inferred)
{
    uint64_t which = (uint64_t)frame << 1 | is_inferred;
    uint32_t id = map_get(&folding->field_of_frame, which, key);
    if (id != NONE)
        return id;
    AUTO_BUFFER field = {0};
    spell_frame(folding->result, frame, key, &field);
    buffer_add(&field, is_inferred ? " (inferred)" : "");
    id = intern(&folding->fields, field.items, field.count);
    map_set(&folding->field_of_frame, which, key, id);
    return id;
}

static void list_fields(FoldedWriter *folding, const ThreadPath *spent, IndexVec *fields)
{
    const Result *result = folding->result;
    const Thread *thread = &result->profile->threads.items[spent->thread];
    fields->count = 0;
    if (!result->query.split_by && run_has(&result->profile->runs.items[thread->run], RUN_THREADS))
        vec_push(fields, field_of_thread(folding, thread));
    path_list(&result->paths, spent->path, &folding->frames);
    for (size_t depth = folding->frames.count; depth--;) {
        const PathFrame at = folding->frames.items[depth];
        vec_push(fields,
                 field_of_frame(folding, at.frame, key_at(result, at), path_frame_is_inferred(&result->paths, at)));
    }
}

static void guard_root(FoldedWriter *folding, IndexVec *fields)
{
    AUTO_BUFFER root = {0};
    buffer_add(&root, interned(&folding->fields, *fields->items));
    folded_name_guard_root(&root, fields->count == 1);
    *fields->items = intern(&folding->fields, root.items, root.count);
}

static void guard_leaf(FoldedWriter *folding, IndexVec *fields)
{
    AUTO_BUFFER leaf = {0};
    buffer_add(&leaf, interned(&folding->fields, vec_last(fields)));
    folded_name_hide_end(&leaf);
    vec_last(fields) = intern(&folding->fields, leaf.items, leaf.count);
}

static void gather_lines(FoldedWriter *folding, WeightKind weight, bool guards_leaves)
{
    folding->lines.count = 0;
    interner_free(&folding->stacks);
    ThreadPaths list = {0};
    IndexVec fields = {0};
    export_by_thread(folding->result, &list);
    vec_foreach (spent, &list) {
        list_fields(folding, spent, &fields);
        if (fields.count)
            guard_root(folding, &fields);
        if (guards_leaves && fields.count > 1)
            guard_leaf(folding, &fields);
        uint32_t id = intern(&folding->stacks, fields.items, fields.count * sizeof *fields.items);
        if (id == folding->lines.count)
            vec_push(&folding->lines, (FoldedLine){{interned(&folding->stacks, id), fields.count}, 0});
        folding->lines.items[id].value += export_value(&spent->cost, weight);
    }
    vec_free(&fields);
    vec_free(&list);
}

/* As strcmp would compare their texts. No field has a semicolon, so the first that differs decides. */
static int compare_lines(const void *left, const void *right, void *texts)
{
    const FieldIds *a = &((const FoldedLine *)left)->fields, *b = &((const FoldedLine *)right)->fields;
    size_t i = 0;
    while (i < a->count && i < b->count && a->items[i] == b->items[i])
        i++;
    if (i == a->count || i == b->count)
        return COMPARE(a->count, b->count);
    const uint8_t *first = interned(texts, a->items[i]), *second = interned(texts, b->items[i]);
    for (; *first == *second; second++)
        first++;
    return (*first ? *first : i + 1 < a->count ? ';' : 0) - (*second ? *second : i + 1 < b->count ? ';' : 0);
}

/* Then it would be refused as the output of difffolded.pl. */
static bool seems_to_have_two_values(const FoldedWriter *folding)
{
    size_t count = 0;
    vec_foreach (line, &folding->lines) {
        if (line->fields.count > 1 && !folded_name_ends_in_number(interned(&folding->fields, vec_last(&line->fields))))
            return false;
        count += line->fields.count > 1;
    }
    return count > 1;
}

void export_folded(const Result *result, WeightKind weight, Output *output)
{
    FoldedWriter folding = {.result = result};
    gather_lines(&folding, weight, false);
    if (seems_to_have_two_values(&folding))
        gather_lines(&folding, weight, true);
    vec_sort_with(&folding.lines, compare_lines, &folding.fields);
    for (size_t i = 0; i < folding.lines.count && output_drain(output); i++) {
        const FoldedLine *line = &folding.lines.items[i];
        for (size_t at = 0; at < line->fields.count; at++) {
            buffer_add(&output->text, at ? ";" : "");
            buffer_add(&output->text, interned(&folding.fields, line->fields.items[at]));
        }
        buffer_add(&output->text, " ");
        buffer_add_fixed(&output->text, line->value, result->series.items->decimals);
        buffer_add(&output->text, "\n");
    }
    vec_free(&folding.lines);
    map_free(&folding.field_of_frame);
    vec_free(&folding.frames);
    interner_free(&folding.fields);
    interner_free(&folding.stacks);
}
