#include "ui/tui/views/flame_box.h"

#include "model/names/fit.h"
#include "ui/text/states.h"
#include "ui/text/words.h"
#include "ui/tui/app.h"

static Style style_of(const Result *result, const FlameBox *box)
{
    static const Style trends[] = {
        [TREND_NOISE] = STYLE_FLAME_NEUTRAL, [TREND_WORSE] = STYLE_FLAME_WORSE, [TREND_BETTER] = STYLE_FLAME_BETTER};
    if (box->is_cursor)
        return STYLE_SELECTED;
    if (box->trend)
        return trends[box->trend];
    if (box->wait || key_is_marker(box->key) || frame_is_made_up(result, result->entries[box->key].frame))
        return STYLE_FLAME_NEUTRAL;
    return dso_is_kernel(frame_dso(result->profile, result->entries[box->key].frame)) ? STYLE_FLAME_KERNEL
           : box->marks & MARK_INLINED                                                ? STYLE_FLAME_INLINE
                                                                                      : STYLE_FLAME;
}

static void add_box_name(const View *view, const FlameBox *box, int room, Buffer *name)
{
    const bool is_full = view->app->shows_full_names;
    if (box->wait) {
        buffer_add(name, room >= text_width(state_word(box->wait)) ? state_word(box->wait) : "");
        return;
    }
    add_frame_marks(box->marks, name);
    const size_t marks = name->count;
    add_key_title(view->result, box->key, is_full, name);
    if (text_width(buffer_string(name)) > room) {
        name->count = marks;
        buffer_add(name, key_name(view->result, box->key, is_full));
    }
}

void flame_box_draw(const View *view, const FlameBox *box, Pen pen)
{
    enum { FIGURE_WIDTH = 6 };
    pen.end = MIN(pen.end, pen.x + box->end);
    pen.x += box->start;
    if (!pen_room(&pen))
        return;
    const Style style = style_of(view->result, box);
    const char *filling = box->wait ? "." : " ";
    pen_text(&pen, style, box->is_cursor ? ">" : pen_room(&pen) > 1 ? "[" : box->wait ? filling : "|");
    Pen inside = pen;
    inside.end--;
    pen_text(&inside, style, box->trend == TREND_WORSE ? "+" : box->trend == TREND_BETTER ? "-" : "");

    AUTO_BUFFER name = {0};
    AUTO_BUFFER label = {0};
    add_box_name(view, box, pen_room(&inside), &name);
    if (pen_room(&inside) && name.count)
        name_fit(buffer_string(&name), pen_room(&inside), &label);
    if (box->figure && text_width(buffer_string(&name)) + FIGURE_WIDTH <= pen_room(&inside))
        buffer_printf(&label, " %s", box->figure);
    pen_text(&inside, style, buffer_string(&label));
    pen_repeat(&inside, style, filling, pen_room(&inside));
    pen.x = MAX(pen.x, inside.end);
    pen_text(&pen, style, "]");
}
