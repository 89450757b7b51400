#include "ui/text/source_rows.h"

#include "base/file.h"
#include "base/limits.h"
#include "ui/text/words.h"

#include <inttypes.h>

static void add_costly_row(SourceRows *self, SourceRow row)
{
    VEC(SourceRow) pending = {0};
    vec_push(&pending, row);
    while (pending.count) {
        row = pending.items[--pending.count];
        const LineCost *cost = &self->costs.lines.items[row.cost];
        vec_push(&self->rows, row);
        for (uint32_t i = self->is_open[row.cost] ? cost->inlined_count : 0; i--;)
            vec_push(&pending, (SourceRow){row.number, cost->first_inlined + i, row.depth + 1});
    }
    vec_free(&pending);
}

static uint32_t frame_of(const SourceRows *self, uint32_t cost)
{
    return self->costs.lines.items[cost].frame;
}

static int64_t place_in_function(const Profile *profile, uint32_t frame)
{
    return (int64_t)frame_line(profile, frame).number - frame_start_line(profile, frame);
}

/* The costly line of this file that lies most like another build's in the same function, else the outer count. */
static uint32_t nearest_line(const SourceRows *self, uint32_t frame)
{
    const Profile *profile = self->result->profile;
    uint32_t best = self->costs.outer_count;
    int64_t least = INT64_MAX;
    for (uint32_t i = 0; i < self->costs.outer_count; i++) {
        int64_t distance = llabs(place_in_function(profile, frame_of(self, i)) - place_in_function(profile, frame));
        if (frame_at(profile, frame_of(self, i))->function == frame_at(profile, frame)->function && distance <= least) {
            best = i;
            least = distance;
        }
    }
    return best;
}

/* Without the text, the lines that have cost are still worth listing. */
void source_rows_list(SourceRows *self)
{
    const Profile *profile = self->result->profile;
    const SourceText *text = &source_get(&self->result->analysis->sources, self->source)->text;
    uint32_t line = 1, last = (uint32_t)text->starts.count, count = self->costs.outer_count;
    size_t other = 0;
    self->rows.count = 0;
    for (uint32_t i = 0; i <= count; i++) {
        uint32_t costly = i < count ? frame_line(profile, frame_of(self, i)).number : UINT32_MAX;
        for (; line < costly && line <= last; line++)
            vec_push(&self->rows, (SourceRow){line, NONE, 0});
        bool is_whole_function = i < count && costly && frame_at(profile, frame_of(self, i))->line_is_from_name;
        if (is_whole_function)
            vec_push(&self->rows, (SourceRow){costly, NONE, 0});
        if (i < count)
            add_costly_row(self, (SourceRow){costly, i, is_whole_function});
        for (; self->rows.count && other < self->other_lines.count && self->other_lines.items[other].below == i;
             other++)
            add_costly_row(self, (SourceRow){vec_last(&self->rows).number, self->other_lines.items[other].cost, 1});
        line += line == costly;
    }
}

static void add_other_build(SourceRows *self, uint32_t source)
{
    LineCosts costs = {0};
    lines_of_source(self->result, source, &costs);
    uint32_t first = vec_next_index(&self->costs.lines);
    for (uint32_t i = 0; i < costs.lines.count; i++) {
        LineCost cost = costs.lines.items[i];
        cost.first_inlined += first;
        vec_push(&self->costs.lines, cost);
        if (i < costs.outer_count)
            vec_push(&self->other_lines, (OtherLine){nearest_line(self, cost.frame), first + i});
    }
    vec_push(&self->of_other_builds, costs);
}

static int compare_other_lines(const void *left, const void *right)
{
    const OtherLine *a = left, *b = right;
    return a->below != b->below ? COMPARE(a->below, b->below) : COMPARE(a->cost, b->cost);
}

void source_rows_init(SourceRows *self, const Result *result, uint32_t source)
{
    const Profile *profile = result->profile;
    *self = (SourceRows){.result = result, .source = source};
    lines_of_source(result, source, &self->costs);
    for (uint32_t i = 0; source < profile->sources.count && i < profile->sources.count; i++) {
        const Source *own = &profile->sources.items[source], *other = &profile->sources.items[i];
        if (other->family == own->family && i != source && (i == own->family || other->shown_path != other->path))
            add_other_build(self, i);
    }
    vec_sort(&self->other_lines, compare_other_lines);
    self->is_open = xcalloc(self->costs.lines.count, sizeof(bool));
    source_rows_list(self);
}

uint32_t frame_in_first_version(const Result *result, uint32_t frame)
{
    const Profile *profile = result->profile;
    uint32_t source = frame_line(profile, frame).source, best = frame;
    if (source == NONE || profile->sources.items[source].family == source)
        return frame;
    LineCosts costs = {0};
    lines_of_source(result, profile->sources.items[source].family, &costs);
    uint64_t most = 0;
    for (uint32_t i = 0; i < costs.outer_count; i++) {
        const LineCost *cost = &costs.lines.items[i];
        if (result->key_of_frame[cost->frame] == result->key_of_frame[frame] &&
            cost_size(&result->series, cost->total) >= most) {
            best = cost->frame;
            most = cost_size(&result->series, cost->total);
        }
    }
    line_costs_free(&costs);
    return best;
}

void source_rows_free(SourceRows *self)
{
    line_costs_free(&self->costs);
    vec_foreach (costs, &self->of_other_builds)
        line_costs_free(costs);
    vec_free(&self->of_other_builds);
    vec_free(&self->other_lines);
    free(self->is_open);
    vec_free(&self->rows);
}

SourceLine source_row_line(const SourceRows *self, const SourceRow *row)
{
    return row->depth ? frame_line(self->result->profile, self->costs.lines.items[row->cost].frame)
                      : (SourceLine){self->source, row->number};
}

size_t source_row_of_line(const SourceRows *self, uint32_t number)
{
    size_t row = MAX(vec_count_up_to(&self->rows, number, number), 1) - 1;
    while (row && self->rows.items[row].depth)
        row--;
    return row;
}

static bool is_outer_line(const SourceRows *self, uint32_t cost)
{
    vec_foreach (other, &self->other_lines)
        if (other->cost == cost)
            return true;
    return cost < self->costs.outer_count;
}

void source_row_text(const SourceRows *self, const SourceRow *row, bool is_full, SourceRowText *parts)
{
    const LineCost *cost = source_row_cost(self, row);
    const char *text = source_line_text(&self->result->analysis->sources, source_row_line(self, row));
    *parts = (SourceRowText){.text = text ? text : ""};
    if (!row->depth)
        buffer_printf(&parts->number, "%5" PRIu32, row->number);
    buffer_repeat(&parts->margin, ' ', row->depth ? 6 + 2 * (size_t)row->depth : 1);
    buffer_add(&parts->margin, !cost || !cost->inlined_count ? "  " : self->is_open[row->cost] ? "- " : "+ ");
    if (!cost || (text && !row->depth))
        return;
    const Profile *profile = self->result->profile;
    bool is_inlined = row->depth && !is_outer_line(self, row->cost);
    buffer_printf(&parts->function, "%s%s", is_inlined ? "~" : "in ", frame_name(self->result, cost->frame, is_full));
    if (row->depth && frame_at(profile, cost->frame)->line_is_from_name) {
        buffer_printf(&parts->where, ", on any line: %s", why_no_line(profile, cost->frame));
        parts->text = "";
        return;
    }
    buffer_add(&parts->where, " ");
    if (row->depth)
        add_where(profile, cost->frame, &parts->where);
    buffer_add(&parts->where, row->depth && !is_inlined ? " of another build" : "");
    buffer_add(&parts->where, "  ");
    parts->text += strspn(parts->text, " ");
}

void source_row_text_free(SourceRowText *parts)
{
    vec_free(&parts->number);
    vec_free(&parts->margin);
    vec_free(&parts->function);
    vec_free(&parts->where);
}

void add_private_source(const char *path, Buffer *text)
{
    buffer_printf(text,
                  "%s is left out: it is private or no source file, and nothing ties it to the build "
                  "(--source-map DIR=DIR allows the source files in DIR)",
                  path);
}

void add_missing_source(const SourceEntry *entry, Buffer *text)
{
    if (entry->status == SOURCE_TOO_BIG)
        buffer_printf(text, "%s is bigger than the limit of %llu MB", entry->path, LIMIT_SOURCE_SIZE >> 20);
    else if (entry->status == SOURCE_UNREADABLE)
        buffer_printf(text, "%s: %s", entry->path, strerror(entry->problem));
    else if (entry->status == SOURCE_OUTDATED)
        buffer_printf(text, "%s has changed since this build; an archive keeps a build's sources",
                      path_base(entry->source.path));
    else if (entry->status == SOURCE_PRIVATE)
        add_private_source(entry->path, text);
    else if (entry->status == SOURCE_MISSING)
        buffer_printf(text, "not found (see --source-map): %s", entry->tried);
    else
        buffer_printf(text, "%s was not read", entry->source.path);
}

void add_source_warning(const SourceEntry *entry, Buffer *text)
{
    if (entry->status != SOURCE_FOUND)
        add_missing_source(entry, text);
    else if (entry->doubt)
        buffer_printf(text, "%s: %s", path_base(entry->source.path), entry->doubt);
}

const char *why_no_line(const Profile *profile, uint32_t frame)
{
    if (profile_imported_run(profile) && !frame_dso(profile, frame)->has_file)
        return "the input names none";
    return dso_holds_generated_code(frame_dso(profile, frame)) ? "its runtime recorded none"
                                                               : "it has no debug information";
}
