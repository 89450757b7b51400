#include "ui/text/annotate.h"

#include "base/text.h"
#include "ui/text/assembly_rows.h"
#include "ui/text/columns.h"
#include "ui/text/outline.h"
#include "ui/text/source_rows.h"
#include "ui/text/words.h"

typedef struct {
    const Result *result;
    const Options *options;
    Tree *functions;
    Columns columns;
    Disassembler disassembler;
    SourceRows file; /* the latest, as the next function is often in it too */
    Buffer *text;
    size_t printed;
} Annotator;

typedef struct {
    size_t first, last;
} LineRange;

/* Empties `line`. */
static void print_row(const Annotator *self, const LineCost *cost, Buffer *line)
{
    RowCosts costs = row_costs_of_line(self->result, cost);
    buffer_add(self->text, " ");
    for (const Column *column = self->columns.items; column < self->columns.items + self->columns.count; column++)
        add_cell(&self->columns, column, cell_has_samples(column, &costs) ? &costs : &(RowCosts){0}, self->text);
    buffer_add_safe(self->text, buffer_string(line));
    while (vec_last(self->text) == ' ')
        self->text->count--;
    buffer_add(self->text, "\n");
    line->count = 0;
}

static void print_title(Annotator *self, const Node *node, uint32_t frame)
{
    const Result *result = self->result;
    Buffer *text = self->text;
    buffer_add(text, self->printed++ ? "\n# " : "# ");
    buffer_add_safe(text, key_name(result, node->key, true));
    buffer_add(text, " in ");
    buffer_add_safe(text, frame_dso(result->profile, frame)->name);
    buffer_add(text, ": Self ");
    add_shares(result, node->self, result_whole(result), 2, text);
    buffer_add(text, ", Total ");
    add_shares(result, node->total, result_whole(result), 2, text);
    buffer_add(text, " of ");
    for (uint32_t i = 0; i < series_event_count(&result->series); i++) {
        buffer_add(text, i ? ", " : "");
        buffer_add_safe(text, series_event(result, i)->name);
    }
    buffer_add(text, "\n");
}

static void print_headings(const Annotator *self, const char *lead, const char *title)
{
    add_commented_headings(&self->columns, self->text);
    buffer_add(self->text, lead);
    buffer_add_safe(self->text, title);
    buffer_add(self->text, "\n");
}

/* The first and the last of the file's lines at which the function has cost. */
static LineRange costly_lines(const Result *result, Key key, SourceLine hottest)
{
    LineRange lines = {hottest.number, hottest.number};
    for (uint32_t frame = 0; frame < result->profile->frames.count; frame++) {
        if (!result->is_on_a_path[frame] || result->key_of_frame[frame] != key)
            continue;
        SourceLine line = frame_line(result->profile, frame);
        if (line.source == hottest.source && line.number)
            lines = (LineRange){MIN(lines.first, line.number), MAX(lines.last, line.number)};
    }
    return lines;
}

/* Where a function starts and ends is not known. It is taken to stop at another's cost, or at an empty line before one
 * that is indented no more than its heading. */
static bool lies_outside(const SourceRows *file, size_t index, size_t heading_indent)
{
    Sources *sources = &file->result->analysis->sources;
    const SourceRow *row = &file->rows.items[index];
    const char *text = source_line_text(sources, (SourceLine){file->source, row->number}),
               *next = source_line_text(sources, (SourceLine){file->source, row->number + 1});
    bool has_rows_below = index + 1 < file->rows.count && row[1].depth;
    return row->cost != NONE || has_rows_below || !text ||
           (!text[strspn(text, " ")] && next && next[strspn(next, " ")] && strspn(next, " ") <= heading_indent);
}

static LineRange rows_around(const SourceRows *file, LineRange lines, bool starts_at_heading)
{
    enum { MOST_CONTEXT = 20 };
    const char *heading =
        source_line_text(&file->result->analysis->sources, (SourceLine){file->source, (uint32_t)lines.first});
    size_t indent = starts_at_heading && heading ? strspn(heading, " ") : 0,
           first = source_row_of_line(file, (uint32_t)lines.first),
           last = source_row_of_line(file, (uint32_t)lines.last);
    while (last + 1 < file->rows.count && file->rows.items[last + 1].depth)
        last++;
    for (int i = 0; i < MOST_CONTEXT && !starts_at_heading && first && !lies_outside(file, first - 1, indent); i++)
        first--;
    for (int i = 0; i < MOST_CONTEXT && last + 1 < file->rows.count && !lies_outside(file, last + 1, indent); i++)
        last++;
    return (LineRange){first, last};
}

/* Nobody can open a line of a printout, so those that matter are open. */
static void read_file(Annotator *self, uint32_t source)
{
    const Result *result = self->result;
    SourceRows *file = &self->file;
    if (file->result && file->source == source)
        return;
    source_rows_free(file);
    source_rows_init(file, result, source);
    for (size_t i = 0; i < file->costs.lines.count; i++)
        file->is_open[i] = cost_percent(&result->series, file->costs.lines.items[i].total, result_whole(result)) >=
                           self->options->chain_threshold;
    source_rows_list(file);
    AUTO_BUFFER warning = {0};
    add_source_warning(source_get(&result->analysis->sources, source), &warning);
    if (warning.count)
        tell_user("warning: ", buffer_string(&warning));
}

static bool print_source(Annotator *self, const Node *node, uint32_t frame, Error *error)
{
    const Result *result = self->result;
    frame = frame_in_first_version(result, frame);
    SourceLine hottest = frame_line(result->profile, frame);
    if (hottest.source == NONE)
        return fail(error, "no source line is known for %s: %s%s", key_name(result, node->key, false),
                    why_no_line(result->profile, frame),
                    frame_dso(result->profile, frame)->has_file ? "; try --assembly" : "");
    read_file(self, hottest.source);
    print_title(self, node, frame);
    print_headings(self, " Line   ", frame_file(result->profile, frame));
    LineRange rows = rows_around(&self->file, costly_lines(result, node->key, hottest),
                                 frame_at(result->profile, frame)->line_is_from_name);
    AUTO_BUFFER line = {0};
    for (size_t i = rows.first; i <= rows.last && i < self->file.rows.count; i++) {
        const SourceRow *row = &self->file.rows.items[i];
        SourceRowText parts;
        source_row_text(&self->file, row, false, &parts);
        buffer_printf(&line, "%s%s%s%s%s", buffer_string(&parts.number), buffer_string(&parts.margin),
                      buffer_string(&parts.function), buffer_string(&parts.where), parts.text);
        print_row(self, source_row_cost(&self->file, row), &line);
        source_row_text_free(&parts);
    }
    return true;
}

static void print_listing(Annotator *self, const Listing *listing, const char *name)
{
    AssemblyRows code;
    AUTO_BUFFER line = {0};
    AUTO_FREE char *lead = xprintf(" Address%*s", ARROW_WIDTH + 2, "");
    assembly_rows_init(&code, self->result, listing);
    print_headings(self, lead, listing->name ? listing->name : name);
    for (size_t i = 0; i < code.rows.count; i++) {
        const AssemblyRow *row = &code.rows.items[i];
        add_assembly_address(row, &line);
        buffer_printf(&line, " %s ", code.arrows[i].text);
        if (row->kind == ROW_INSTRUCTION) {
            buffer_printf(&line, "  %s", row->instruction->text);
        } else if (row->kind == ROW_INLINED) {
            buffer_add(&line, row->instruction->inlined ? row->instruction->inlined : name);
        } else {
            const char *source = add_assembly_line(&code, row, &line);
            buffer_printf(&line, "  %s", source);
        }
        print_row(self, row->cost, &line);
    }
    assembly_rows_free(&code);
}

/* The code with its hottest line, which may be that of a function that it is inlined into; and then its other symbols,
 * such as clones and a .cold part. */
static IndexVec frames_in_each_symbol(const Result *result, Key key, uint32_t hottest)
{
    IndexVec frames = {0};
    Map seen = {0};
    const Profile *profile = result->profile;
    for (uint32_t i = 0; i <= profile->frames.count; i++) {
        uint32_t frame = i ? i - 1 : hottest;
        if (!result->is_on_a_path[frame] || result->key_of_frame[frame] != key)
            continue;
        const Location *location = frame_location(profile, frame);
        if ((!i || !frame_shows_as_inlined(profile, frame)) &&
            map_intern(&seen, location->start, location->dso, vec_next_index(&frames)) == frames.count)
            vec_push(&frames, frame);
    }
    map_free(&seen);
    return frames;
}

static bool print_assembly(Annotator *self, const Node *node, uint32_t hottest, Error *error)
{
    const Result *result = self->result;
    IndexVec frames = frames_in_each_symbol(result, node->key, hottest);
    size_t printed = 0;
    vec_foreach (frame, &frames) {
        const Location *location = frame_location(result->profile, *frame);
        size_t known = self->disassembler.listings.count;
        const Listing *listing = disassemble(&self->disassembler, location->dso, location->start, location->end, error);
        if (listing && !printed++)
            print_title(self, node, hottest);
        const char *name = frame_name(result, location_plain_frame(location), false);
        if (listing && self->disassembler.listings.count > known) {
            print_listing(self, listing, name);
        } else if (listing) {
            buffer_add(self->text, "# See above for the code of ");
            buffer_add_safe(self->text, name);
            buffer_add(self->text, "\n");
        }
    }
    vec_free(&frames);
    return printed || fail(error, "no assembly for %s: %s", key_name(result, node->key, false), error->text);
}

static void print_functions(Annotator *self, const bool *is_wanted, Output *output, Error *error)
{
    Tree *tree = self->functions;
    Warnings failures = {0};
    for (NodeId id = 1; id <= tree_node(tree, TREE_ROOT)->child_count && output_drain(output); id++) {
        const Node *node = tree_node(tree, id);
        if (!is_wanted[node->key] || !node_is_shown(tree, node, 0))
            continue;
        uint32_t frame = tree_witness(tree, id).frame;
        if (!(self->options->assembly ? print_assembly : print_source)(self, node, frame, error))
            warnings_add(&failures, "%s", error->text);
    }
    if (failures.count)
        error_set(error, failures.count == 1 ? "%s" : "%s (and %zu more cannot be shown)", failures.items[0],
                  failures.count - 1);
    if (failures.count && self->printed)
        tell_user("warning: ", error->text);
    warnings_free(&failures);
}

int annotate_print(const Result *result, const Binaries *binaries, const Options *options, Output *output, Error *error)
{
    AUTO_FREE bool *is_wanted = keys_of_functions(result, "--symbol", options->query.symbol, error);
    if (!is_wanted)
        return EXIT_USAGE;
    result->analysis->sources.hides_private_files = true;
    Annotator self = {.result = result, .options = options, .text = &output->text};
    self.functions = tree_of_functions(result, query_ranks_by_total(&result->query));
    self.columns = columns_of_lines(result, OF_TOTAL, ANY_ROOM);
    self.disassembler = (Disassembler){&result->analysis->sources, binaries, .workers = options->load.workers};
    error_set(error, "--symbol '%s' matches no function that has samples%s", options->query.symbol,
              result->query.percent_limit > 0 ? " and reaches --percent-limit" : "");
    print_functions(&self, is_wanted, output, error);
    source_rows_free(&self.file);
    disassembler_free(&self.disassembler);
    tree_free(self.functions);
    return self.printed ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
