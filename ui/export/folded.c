/* One line a stack: comm;root;...;leaf VALUE. The root that --split-by adds takes the comm's place. The text can be
 * far bigger than the profile, so lines are added up and sorted as the numbers of their fields. */
#include "ui/export/export.h"

#include "base/decimal.h"
#include "base/text.h"
#include "model/names/folded_name.h"
#include "ui/text/script.h"
#include "ui/text/words.h"

#include <endian.h>

/* Its fields are numbers of the writer's, until they are ranked. */
typedef struct {
    uint32_t *fields;
    size_t count;
    uint64_t value;
} FoldedLine;

typedef struct {
    const Result *result;
    Interner fields;           /* as they are written */
    uint32_t *field_of_frame;  /* two for each: the second is for an inferred one */
    uint32_t *field_of_thread; /* like the others, NONE until it is needed */
    Map guarded_roots;         /* by a field, and whether it is alone */
    PathFrames frames;         /* of the current path */
    VEC(FoldedLine) lines;
    Arena memory;     /* of their fields */
    IndexVec by_rank; /* twice a field, plus 1 if it ends its line */
} FoldedWriter;

static uint32_t field_of_thread(FoldedWriter *folding, uint32_t thread)
{
    uint32_t *id = &folding->field_of_thread[thread];
    if (*id != NONE)
        return *id;
    AUTO_BUFFER name = {0};
    AUTO_BUFFER field = {0};
    add_thread_name(&folding->result->profile->threads.items[thread], &name);
    folded_name_spell(buffer_string(&name), &field);
    return *id = intern(&folding->fields, field.items, field.count);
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

static uint32_t field_of_frame(FoldedWriter *folding, PathFrame at)
{
    const bool is_inferred = path_frame_is_inferred(&folding->result->paths, at);
    uint32_t *id = &folding->field_of_frame[2 * (size_t)at.frame + is_inferred];
    if (*id != NONE)
        return *id;
    AUTO_BUFFER field = {0};
    spell_frame(folding->result, at.frame, key_at(folding->result, at), &field);
    buffer_add(&field, is_inferred ? " (inferred)" : "");
    return *id = intern(&folding->fields, field.items, field.count);
}

static uint32_t guarded_root(FoldedWriter *folding, uint32_t field, bool is_alone)
{
    uint32_t id = map_get(&folding->guarded_roots, field, is_alone);
    if (id != NONE)
        return id;
    AUTO_BUFFER root = {0};
    buffer_add(&root, interned(&folding->fields, field));
    folded_name_guard_root(&root, is_alone);
    id = intern(&folding->fields, root.items, root.count);
    map_set(&folding->guarded_roots, field, is_alone, id);
    return id;
}

static void add_line(FoldedWriter *folding, const ThreadPath *spent, WeightKind weight)
{
    const Result *result = folding->result;
    const Run *run = &result->profile->runs.items[result->profile->threads.items[spent->thread].run];
    path_list(&result->paths, (uint32_t)spent->path, &folding->frames);
    FoldedLine line = {arena_alloc(&folding->memory, (folding->frames.count + 1) * sizeof *line.fields), 0,
                       weight == WEIGHT_SAMPLES ? spent->count : spent->weight};
    if (!result->query.split_by && run_has(run, RUN_THREADS))
        line.fields[line.count++] = field_of_thread(folding, spent->thread);
    for (size_t depth = folding->frames.count; depth--;)
        line.fields[line.count++] = field_of_frame(folding, folding->frames.items[depth]);
    *line.fields = guarded_root(folding, *line.fields, line.count == 1);
    vec_push(&folding->lines, line);
}

static void gather_lines(FoldedWriter *folding, WeightKind weight)
{
    ThreadPaths list = {0};
    export_by_thread(folding->result, &list);
    vec_reserve(&folding->lines, list.count);
    vec_foreach (spent, &list)
        add_line(folding, spent, weight);
    vec_free(&list);
}

/* Then it would be refused as the output of difffolded.pl. That takes two different lines. */
static bool seems_to_have_two_values(const FoldedWriter *folding)
{
    const FoldedLine *first = NULL;
    bool has_second = false;
    vec_foreach (line, &folding->lines) {
        if (line->count == 1)
            continue;
        if (!folded_name_ends_in_number(interned(&folding->fields, line->fields[line->count - 1])))
            return false;
        first = first ? first : line;
        has_second |=
            line->count != first->count || memcmp(line->fields, first->fields, line->count * sizeof(uint32_t)) != 0;
    }
    return has_second;
}

static void guard_leaf(FoldedWriter *folding, uint32_t *field)
{
    AUTO_BUFFER leaf = {0};
    buffer_add(&leaf, interned(&folding->fields, *field));
    folded_name_hide_end(&leaf);
    *field = intern(&folding->fields, leaf.items, leaf.count);
}

/* As strcmp would compare them with what follows them: a semicolon, which no field has, or the end. */
static int compare_fields(const void *left, const void *right, void *texts)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const Interned *entries = ((const Interner *)texts)->entries.items;
    const size_t common = MIN(entries[a / 2].size, entries[b / 2].size);
    const uint8_t *first = entries[a / 2].data, *second = entries[b / 2].data;
    const int order = memcmp(first, second, common);
    return order ? order
                 : (first[common] ? first[common]
                    : a % 2       ? 0
                                  : ';') -
                       (second[common] ? second[common]
                        : b % 2        ? 0
                                       : ';');
}

/* Ranks are stored with their highest byte first, so that memcmp compares lines as their texts. */
static void rank_fields(FoldedWriter *folding)
{
    IndexVec *by_rank = &folding->by_rank;
    while (by_rank->count < 2 * folding->fields.entries.count)
        vec_push(by_rank, vec_next_index(by_rank));
    vec_sort_with(by_rank, compare_fields, &folding->fields);
    AUTO_FREE uint32_t *ranks = indices_new(by_rank->count);
    for (uint32_t rank = 0; rank < by_rank->count; rank++)
        ranks[by_rank->items[rank]] = htobe32(rank);
    vec_foreach (line, &folding->lines)
        for (size_t i = 0; i < line->count; i++)
            line->fields[i] = ranks[2 * line->fields[i] + (i + 1 == line->count)];
}

static int compare_lines(const void *left, const void *right)
{
    const FoldedLine *a = left, *b = right;
    return memcmp(a->fields, b->fields, MIN(a->count, b->count) * sizeof *a->fields);
}

static void write_lines(const FoldedWriter *folding, Output *output)
{
    const FoldedLine *end = folding->lines.items + folding->lines.count;
    for (const FoldedLine *line = folding->lines.items, *next = line; line < end && output_drain(output); line = next) {
        uint64_t value = next++->value;
        while (next < end && !compare_lines(line, next))
            value += next++->value;
        for (size_t i = 0; i < line->count; i++) {
            const Interned field = folding->fields.entries.items[folding->by_rank.items[be32toh(line->fields[i])] / 2];
            vec_append(&output->text, field.data, field.size);
            vec_push(&output->text, i + 1 < line->count ? ';' : ' ');
        }
        buffer_add_fixed(&output->text, value, folding->result->series.items->decimals);
        buffer_add(&output->text, "\n");
    }
}

void export_folded(const Result *result, WeightKind weight, Output *output)
{
    FoldedWriter folding = {result, .field_of_frame = indices_new(2 * result->profile->frames.count),
                            .field_of_thread = indices_new(result->profile->threads.count)};
    gather_lines(&folding, weight);
    const bool guards_leaves = seems_to_have_two_values(&folding);
    vec_foreach (line, &folding.lines)
        if (guards_leaves && line->count > 1)
            guard_leaf(&folding, &line->fields[line->count - 1]);
    rank_fields(&folding);
    vec_sort(&folding.lines, compare_lines);
    write_lines(&folding, output);
    interner_free(&folding.fields);
    free(folding.field_of_frame);
    free(folding.field_of_thread);
    map_free(&folding.guarded_roots);
    vec_free(&folding.frames);
    vec_free(&folding.lines);
    arena_free(&folding.memory);
    vec_free(&folding.by_rank);
}
