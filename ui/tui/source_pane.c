#include "ui/tui/source_pane.h"

#include "base/file.h"
#include "ui/text/source_rows.h"
#include "ui/text/weights.h"
#include "ui/text/words.h"
#include "ui/tui/rows.h"

#include <inttypes.h>

static bool has_text(App *app, SourceLine line)
{
    return line.source != NONE && source_get(&app->analysis->sources, line.source)->status == SOURCE_FOUND;
}

uint32_t caller_with_source(App *app, const Selection *selection)
{
    enum { FURTHEST = 64 };
    PathFrame at;
    if (!selection_find(selection, app->result, &at))
        return NONE;
    for (int distance = 1;
         distance < FURTHEST && (at = path_next(&app->result->paths, at, TOWARDS_CALLERS)).path != NONE; distance++) {
        SourceLine line = frame_line(app->result->profile, at.frame);
        if (line.number && has_text(app, line))
            return at.frame;
    }
    return NONE;
}

static const LineCosts *cursor_line_costs(App *app)
{
    View *view = app->view;
    Panes *panes = &app->panes;
    if (!panes->has_line_costs && view->list.count) {
        const TreePlace place = view->type->place(view);
        line_costs_free(&panes->line_costs);
        const Node *node = place.node == NONE ? NULL : tree_node(place.tree, place.node);
        if (node && node->is_listed)
            lines_of_key(app->result, node->key, &panes->line_costs);
        else if (node && !key_is_marker(node->key))
            lines_of_subtrees(app->result, tree_subtrees(place.tree, place.node), &panes->line_costs);
        panes->has_line_costs = !app_is_cancelled(app);
    }
    return &panes->line_costs;
}

static void draw_lines(App *app, SourceLine pointed, const LineCosts *costs, Canvas *canvas, Area area)
{
    const SourceText *text = &source_get(&app->analysis->sources, pointed.source)->text;
    int *scroll = &app->panes.source_scroll;
    int64_t last = (int64_t)text->starts.count, centred = (int64_t)pointed.number - area.height / 2;
    int64_t first = CLAMP(centred + *scroll, 1, MAX(last + 1 - area.height, 1));
    *scroll = *scroll ? (int)(first - centred) : 0;
    if (pointed.number > last) {
        canvas_wrap(canvas, area, 0, STYLE_WARNING, "The file has no such line: it is not the one that was compiled.");
        return;
    }
    /* Indentation that all lines share would only push their text off a narrow screen. */
    size_t indent = SIZE_MAX;
    for (int64_t line = first; line < first + area.height && line <= last; line++) {
        const char *start = source_text_line(text, (uint32_t)line);
        indent = start[strspn(start, " ")] ? MIN(indent, strspn(start, " ")) : indent;
    }
    const Columns columns = columns_of_share(OF_TOTAL, 0, "");
    for (int row = 0; row < area.height && first + row <= last; row++) {
        uint32_t line = (uint32_t)(first + row);
        const LineCost *cost = lines_find(app->view->profile, costs, (SourceLine){pointed.source, line});
        cost = cost && frame_costly_line(app->view->profile, cost->frame) ? cost : NULL;
        Pen pen = pen_at(canvas, area, row);
        pen_text(&pen, STYLE_TEXT, line == pointed.number ? ">" : " ");
        draw_cells(&pen, &columns, &(RowCosts){{NULL, cost ? cost->total : NULL}, result_whole(app->result)});
        pen_printf(&pen, STYLE_TEXT, "%*" PRIu32 "  ", last > 9999 ? 6 : 4, line);
        pen.skip = indent == SIZE_MAX ? 0 : (int)indent;
        pen_text(&pen, STYLE_TEXT, source_text_line(text, line));
    }
}

static void add_lack_of_source(App *app, Buffer *title)
{
    const CursorTarget *pointed = &app->view->pointed;
    const Dso *dso = frame_dso(app->view->profile, pointed->frame);
    if (has_text(app, pointed->line))
        buffer_add(title, "no line is known for this code");
    else if (pointed->line.source != NONE)
        add_missing_source(source_get(&app->analysis->sources, pointed->line.source), title);
    else if (dso->is_made_up || dso_is_unmapped(dso))
        buffer_add(title, "no source");
    else if (profile_imported_run(app->analysis->profile) && !dso->has_file && !dso->problem)
        buffer_add(title, "no source: the input names no file for this frame");
    else
        buffer_printf(title, "no source: %s %s", dso->name,
                      dso->problem                                      ? "is not usable (i says why)"
                      : dso->has_dwarf || dso_holds_generated_code(dso) ? "has no line for this code"
                                                                        : "has no debug information");
}

static void add_title(App *app, uint32_t frame, bool is_caller, const LineCosts *costs, bool names_function,
                      Buffer *title)
{
    const Profile *profile = app->view->profile;
    SourceLine line = frame_line(profile, frame);
    const LineCost *own = lines_find(profile, costs, line);
    const char *doubt = line.source == NONE ? NULL : source_get(&app->analysis->sources, line.source)->doubt;
    buffer_add(title, !is_caller                               ? ""
                      : has_text(app, app->view->pointed.line) ? "no line; called from "
                                                               : "no source; called from ");
    add_where(profile, frame, title);
    if (names_function || is_caller)
        buffer_printf(title, "  %s", frame_name(app->result, frame, false));
    if (doubt) {
        buffer_printf(title, "  ! %s", doubt);
    } else if (frame_at(profile, frame)->line_is_from_name) {
        buffer_add(title, "  starts here; no cost per line");
    } else if (own) {
        buffer_add(title, "  ");
        add_amount(&app->result->series, own->total, title);
        buffer_add(title, " on this path");
    }
}

/* The pointed frame, or the heaviest line that the cursor's row has in a build whose text is at hand; else NONE. */
static uint32_t frame_with_text(App *app)
{
    const CursorTarget *pointed = &app->view->pointed;
    if (app->shows_full_names || (pointed->line.number && has_text(app, pointed->line)))
        return pointed->frame;
    const Result *result = app->result;
    const SourceEntry *file =
        pointed->line.source == NONE ? NULL : source_get(&app->analysis->sources, pointed->line.source);
    if (!file || file->status != SOURCE_OUTDATED)
        return NONE;
    const LineCost *best = NULL;
    const LineCosts *costs = cursor_line_costs(app);
    vec_foreach (cost, &costs->lines)
        if (frame_line(result->profile, cost->frame).source == file->source.family &&
            file->source.family != pointed->line.source &&
            result->key_of_frame[cost->frame] == result->key_of_frame[pointed->frame] &&
            (!best || cost_size(&result->series, cost->total) > cost_size(&result->series, best->total)))
            best = cost;
    return best && has_text(app, frame_line(result->profile, best->frame)) ? best->frame : NONE;
}

uint32_t source_pane_file(App *app)
{
    if (app->view->pointed.frame == NONE)
        return NONE;
    uint32_t frame = frame_with_text(app);
    frame = frame != NONE ? frame : caller_with_source(app, &app->view->selection);
    return frame == NONE ? NONE : frame_line(app->view->profile, frame).source;
}

void source_pane_draw(App *app, Canvas *canvas, Area *area, int rows, bool names_function)
{
    const CursorTarget *pointed = &app->view->pointed;
    if (pointed->frame == NONE)
        return;
    uint32_t own = frame_with_text(app);
    uint32_t frame = own != NONE ? own : caller_with_source(app, &app->view->selection);
    Area pane = area_take_bottom(area, frame == NONE ? 1 : rows),
         body = {pane.x, pane.y + 1, pane.width, pane.height - 1};
    Pen rule = pen_at(canvas, pane, 0);
    const LineCosts *costs = frame == own ? cursor_line_costs(app) : &(LineCosts){0};
    AUTO_BUFFER title = {0};
    if (frame == NONE)
        add_lack_of_source(app, &title);
    else
        add_title(app, frame, frame != own, costs, names_function, &title);
    draw_rule(&rule, app->panes.focus == PANE_SOURCE, buffer_string(&title));
    if (app->shows_full_names)
        canvas_wrap(canvas, body, 0, STYLE_TEXT, frame_name(app->result, frame, true));
    else if (frame != NONE)
        draw_lines(app, frame_line(app->view->profile, frame), costs, canvas, body);
}

bool source_pane_move(App *app, Action action)
{
    enum { FAR = 1 << 24 };
    List lines = {
        .count = 2 * (size_t)FAR, .cursor = (size_t)(FAR + app->panes.source_scroll), .height = app->height / 2 - 2};
    bool is_movement = list_move(&lines, action);
    app->panes.source_scroll = (int)lines.cursor - FAR;
    return is_movement;
}
