/* The machine code around the selected frame with cost per instruction, among the source lines that it came from. */
#include "model/code/assembly.h"
#include "base/file.h"
#include "model/code/sources.h"
#include "model/query/lines.h"
#include "ui/text/words.h"
#include "ui/tui/app.h"
#include "ui/tui/views/hot_rows.h"

#include <inttypes.h>

typedef enum { ROW_INLINED, ROW_SOURCE, ROW_INSTRUCTION } RowKind;

typedef struct {
    RowKind kind;
    const Instruction *instruction; /* the one that follows, in the other kinds */
    LineCost cost;                  /* its frame is NONE if it has no cost */
    bool is_target;                 /* of a jump */
} Row;

typedef struct {
    View view;
    uint32_t frame; /* the plain frame of the place that it was opened at */
    Error problem;
    Instructions instructions;
    VEC(Row) rows;
} AssemblyView;

/* A caller's address is the last byte of its call, so an instruction owns all that is before the next one. */
static LineCost take_cost(const Profile *profile, const LineCosts *costs, size_t *next, uint64_t end)
{
    LineCost sum = {.frame = NONE};
    for (; *next < costs->count && frame_location(profile, costs->items[*next].frame)->address < end; ++*next) {
        sum.frame = frame_location(profile, costs->items[*next].frame)->first_frame;
        cost_add(&sum.self, &costs->items[*next].self);
        cost_add(&sum.total, &costs->items[*next].total);
    }
    return sum;
}

static void add_rows(AssemblyView *self, const Location *location, const LineCosts *costs)
{
    const Profile *profile = self->view.app->profile;
    Map targets = {0};
    vec_foreach (instruction, &self->instructions)
        map_set(&targets, instruction->target, 0, 0);
    const Instruction *before = &(Instruction){.source = NONE};
    size_t next = 0;
    vec_foreach (instruction, &self->instructions) {
        uint64_t end = instruction == &vec_last(&self->instructions) ? location->end : instruction[1].address;
        if (instruction->inlined != before->inlined)
            vec_push(&self->rows, (Row){ROW_INLINED, instruction, {.frame = NONE}, false});
        if (instruction->source != NONE && (instruction->source != before->source || instruction->line != before->line))
            vec_push(&self->rows, (Row){ROW_SOURCE, instruction, {.frame = NONE}, false});
        if (instruction->address <= location->address)
            self->view.list.cursor = self->rows.count;
        vec_push(&self->rows, (Row){ROW_INSTRUCTION, instruction, take_cost(profile, costs, &next, end),
                                    map_get(&targets, instruction->address, 0) != NONE});
        before = instruction;
    }
    map_free(&targets);
}

static void open_assembly(View *view)
{
    AssemblyView *self = (AssemblyView *)view;
    App *app = view->app;
    error_set(&self->problem, "no function is selected");
    if (app->pointed.frame == NONE)
        return;
    const Location *location = frame_location(app->profile, app->pointed.frame);
    self->frame = location_plain_frame(location);
    if (!assembly_of(app->profile, location, &self->instructions, &self->problem))
        return;
    IndexVec frames = {0};
    LineCosts costs = {0};
    frames_in_symbol(app->profile, location, &frames);
    lines_of_frames(app->result, &frames, true, &costs);
    add_rows(self, location, &costs);
    vec_free(&frames);
    vec_free(&costs);
    view->list.count = self->rows.count;
    list_jump(&view->list, view->list.cursor);
}

static void close_assembly(View *view)
{
    vec_free(&((AssemblyView *)view)->instructions);
    vec_free(&((AssemblyView *)view)->rows);
}

static void draw_heading(View *view, Pen *pen)
{
    const AssemblyView *self = (AssemblyView *)view;
    const App *app = view->app;
    if (!view->list.count) {
        pen_printf(pen, STYLE_WARNING, "No assembly: %s", self->problem.text);
        return;
    }
    AUTO_FREE char *title = xprintf(" Address  %s in %s", frame_name(app->result, self->frame, app->shows_full_names),
                                    frame_dso(app->profile, self->frame)->name);
    draw_self_and_total_headings(pen, app->result);
    draw_title(pen, title);
}

static void draw_row(View *view, size_t index, Pen *pen)
{
    const AssemblyView *self = (AssemblyView *)view;
    const Row *row = &self->rows.items[index];
    const Instruction *instruction = row->instruction;
    App *app = view->app;
    draw_self_and_total(pen, app->result, &row->cost.self, &row->cost.total);
    pen->skip = view->list.shift;
    if (row->kind == ROW_INSTRUCTION) {
        pen_printf(pen, view_row_style(view, index, STYLE_TEXT), "%8" PRIx64, instruction->address);
        pen_printf(pen, STYLE_TEXT, "%c   %s", row->is_target ? ':' : ' ', instruction->text);
    } else if (row->kind == ROW_INLINED) {
        pen_text(pen, view_row_style(view, index, STYLE_INLINE),
                 instruction->inlined ? instruction->inlined : frame_name(app->result, self->frame, false));
    } else {
        const char *text = source_text_line(source_get(app->profile, instruction->source), instruction->line);
        pen_printf(pen, view_row_style(view, index, STYLE_HEADER), "%s:%" PRIu32,
                   path_base(app->profile->sources.items[instruction->source].path), instruction->line);
        pen_printf(pen, STYLE_HEADER, "  %s", text ? text + strspn(text, " ") : "");
    }
}

static void moved(View *view)
{
    const Row *row = &((AssemblyView *)view)->rows.items[view->list.cursor];
    App *app = view->app;
    if (row->cost.frame != NONE)
        app_point_at_frame(app, row->cost.frame);
    app->pointed.source = row->instruction->source;
    app->pointed.line = row->instruction->line;
}

static uint64_t heat(const View *view, size_t row)
{
    return cost_size(&((const AssemblyView *)view)->rows.items[row].cost.total);
}

static bool act(View *view, Action action)
{
    const AssemblyView *self = (AssemblyView *)view;
    if (action != ACTION_ENTER || !view->list.count)
        return hot_rows_act(view, action, heat);
    uint64_t target = self->rows.items[view->list.cursor].instruction->target;
    for (size_t i = 0; i < self->rows.count; i++)
        if (self->rows.items[i].kind == ROW_INSTRUCTION && self->rows.items[i].instruction->address == target)
            list_jump(&view->list, i);
    moved(view);
    return true;
}

const ViewType assembly_view = {
    .key = ACTION_VIEW_ASSEMBLY,
    .size = sizeof(AssemblyView),
    .is_aside = true,
    .outlasts_filters = true,
    .hints = {{ACTION_NEXT_HOT, "next hot"},
              {ACTION_ENTER, "follow the jump"},
              {ACTION_VIEW_SOURCE, "source"},
              {ACTION_EDIT, "edit"},
              {ACTION_FIND, "find"}},
    .open = open_assembly,
    .close = close_assembly,
    .draw_heading = draw_heading,
    .draw_row = draw_row,
    .act = act,
    .moved = moved,
};
