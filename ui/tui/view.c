#include "ui/tui/view.h"

#include "ui/text/words.h"
#include "ui/tui/app.h"

static const ViewType *const view_types[] = {&tree_view, &neighbours_view, &flame_view,  &threads_view,
                                             &dsos_view, &samples_view,    &source_view, &assembly_view,
                                             &info_view, &help_view};

const ViewType *view_type_for(Action action)
{
    for (size_t i = 0; i < ARRAY_LENGTH(view_types); i++)
        if (view_types[i]->key == action)
            return view_types[i];
    return NULL;
}

void view_draw(View *view, Canvas *canvas, Area area)
{
    if (view->type->draw) {
        view->type->draw(view, canvas, area);
        return;
    }
    list_fit(&view->list, area.height - 1);
    Pen pen = pen_at(canvas, area, 0);
    pen_text(&pen, STYLE_HEADING, " ");
    view->type->draw_heading(view, &pen);
    for (int y = 1; y < area.height && view->list.top + (size_t)y <= view->list.count; y++) {
        size_t row = view->list.top + (size_t)y - 1;
        pen = pen_at(canvas, area, y);
        pen_text(&pen, STYLE_TEXT, row == view->list.cursor ? ">" : " ");
        view->type->draw_row(view, row, &pen);
    }
}

bool view_find(View *view, Pattern *pattern, bool forward)
{
    enum { SEARCHED_WIDTH = 256 };
    if (view->type->find)
        return view->type->find(view, pattern, forward);
    List *list = &view->list;
    Canvas line = {0};
    AUTO_BUFFER text = {0};
    bool found = false;
    for (size_t tried = 1; tried <= list->count && !found && !is_interrupted(&view->app->profile->interruption, tried);
         tried++) {
        size_t row = (list->cursor + (forward ? tried : list->count - tried)) % list->count;
        canvas_resize(&line, SEARCHED_WIDTH, 1);
        Pen pen = pen_at(&line, (Area){0, 0, SEARCHED_WIDTH, 1}, 0);
        view->type->draw_row(view, row, &pen);
        text.count = 0;
        canvas_to_text(&line, &text);
        found = pattern_matches(pattern, buffer_string(&text));
        if (found)
            list_jump(list, row);
    }
    canvas_free(&line);
    return found;
}

Style view_row_style(const View *view, size_t row, Style usual)
{
    return row == view->list.cursor && view->app->pane == PANE_VIEW ? STYLE_SELECTED : usual;
}

Style frame_style(const Profile *profile, uint32_t frame, bool is_inlined)
{
    return is_inlined ? STYLE_INLINE : dso_is_kernel(frame_dso(profile, frame)) ? STYLE_KERNEL : STYLE_TEXT;
}

void draw_share(Pen *pen, const Cost *cost, const Cost *whole)
{
    double percent = cost ? percent_of(cost->weight, whole->weight) : 0;
    if (cost && cost->count)
        pen_printf(pen, percent >= HOT_PERCENT ? STYLE_HOT : STYLE_TEXT, "%5.1f", percent);
    pen_repeat(pen, STYLE_TEXT, " ", cost && cost->count ? 1 : 6);
}

void draw_self_and_total(Pen *pen, const Result *result, const Cost *self, const Cost *total)
{
    const Cost *whole = result_whole(result);
    if (result->profile->baseline_path)
        draw_share(pen, total ? &(Cost){.weight = total->baseline, .count = total->baseline_count} : NULL,
                   &(Cost){.weight = whole->baseline});
    else
        draw_share(pen, self, whole);
    draw_share(pen, total, whole);
}

void draw_self_and_total_headings(Pen *pen, const Result *result)
{
    if (result->profile->baseline_path)
        pen_text(pen, STYLE_HEADING, " Old%  New% ");
    else
        pen_printf(pen, STYLE_HEADING, "%5s %5s ", self_heading(&result->query, "Self%"),
                   total_heading(&result->query, "Tot%"));
}

void draw_title(Pen *pen, const char *text)
{
    int start = pen->x, room = pen_room(pen), width = MIN(text_width(text), room);
    pen_field(pen, STYLE_HEADING, text, width);
    pen_repeat(pen, STYLE_HEADING, " ", room - (pen->x - start));
}
