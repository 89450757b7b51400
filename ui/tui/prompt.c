#include "ui/tui/prompt.h"

#include "base/text.h"
#include "ui/tui/option_prompt.h"

static bool is_palette(const Prompt *prompt)
{
    return prompt->question->action == ACTION_OPTION;
}

/* A text that sets no option is no mistake while it finds something other than itself. */
static void fill_palette(Prompt *prompt, App *app, const char *text)
{
    Buffer *feedback = &prompt->answer.feedback;
    palette_fill(&prompt->palette, app, text, prompt->is_wrong ? NULL : buffer_string(feedback));
    const Offer *chosen = palette_chosen(&prompt->palette);
    if (!*text || !chosen ||
        (prompt->is_wrong && chosen->kind == OFFER_SETTING && !chosen->obstacle && text_equal(chosen->line, text)))
        return;
    prompt->is_wrong = false;
    feedback->count = 0;
    buffer_add(feedback, "Up and Down choose, Enter runs, Tab completes, Esc closes");
}

static void check(Prompt *prompt, App *app, const char *text)
{
    if (prompt->is_checked)
        return;
    prompt->is_wrong = !question_check(prompt->question, app, text, &prompt->answer);
    if (is_palette(prompt))
        fill_palette(prompt, app, text);
    prompt->is_checked = !app_is_cancelled(app);
    if (!prompt->is_checked)
        prompt->answer.feedback.count = prompt->is_wrong = false;
}

bool prompt_open(Prompt *prompt, App *app, Action action)
{
    prompt->question = question_for(action);
    if (!prompt->question)
        return false;
    prompt->answer.dso_mode = app_query(app)->dso_mode;
    prompt->is_checked = false;
    prompt->chosen = prompt->palette.menu = ACTION_NONE;
    prompt->palette.list.cursor = prompt->palette.rows.count = 0;
    if (action == ACTION_DSO_PATTERN && app_query(app)->dso && !prompt->histories[action].count)
        vec_push(&prompt->histories[action], app_query(app)->dso);
    line_editor_start(&prompt->editor, &prompt->histories[action]);
    return true;
}

static void retype(Prompt *prompt, const char *text)
{
    line_editor_start(&prompt->editor, prompt->editor.history);
    line_editor_insert(&prompt->editor, text);
    prompt->is_checked = false;
    prompt->palette.list.cursor = 0;
}

void prompt_open_palette(Prompt *prompt, App *app, Action menu, bool is_only_menu)
{
    prompt_open(prompt, app, ACTION_OPTION);
    prompt->palette.menu = menu;
    if (is_only_menu) {
        AUTO_FREE char *text = xprintf("%s ", menu_option(menu));
        retype(prompt, text);
    }
}

/* Returns what it has run, for the history, or NULL if the prompt stays. */
static const char *take_offer(Prompt *prompt, App *app, const Offer *offer)
{
    const char *line = app_keep(app, offer->line);
    if (offer->obstacle)
        return NULL;
    if (offer->kind == OFFER_ACTION) {
        prompt->chosen = offer->action;
        return line;
    }
    if (offer->kind == OFFER_SETTING && question_check(prompt->question, app, line, &prompt->answer))
        return line;
    retype(prompt, line);
    return NULL;
}

static const Question *accept(Prompt *prompt, App *app)
{
    const Question *question = prompt->question;
    const char *text = app_keep(app, buffer_string(&prompt->editor.text));
    check(prompt, app, text ? text : "");
    if (prompt->is_wrong || !prompt->is_checked)
        return NULL;
    if (is_palette(prompt) && palette_chosen(&prompt->palette)) {
        text = take_offer(prompt, app, palette_chosen(&prompt->palette));
        if (!text)
            return NULL;
    }
    StringVec *history = &prompt->histories[question->action];
    if (text && (!history->count || vec_last(history) != text))
        vec_push(history, text);
    prompt->question = NULL;
    return question;
}

/* As far as all candidates agree; or to the chosen row, if the cursor was moved there. */
static void complete(Prompt *prompt, App *app)
{
    AUTO_BUFFER addition = {0};
    const Offer *offer = prompt->palette.list.cursor ? palette_chosen(&prompt->palette) : NULL;
    if (offer) {
        retype(prompt, offer->line);
        return;
    }
    prompt->editor.cursor = prompt->editor.text.count;
    option_complete(app, buffer_string(&prompt->editor.text), &addition);
    line_editor_insert(&prompt->editor, buffer_string(&addition));
}

/* The history lies above the first row. Keys may come faster than the rows are drawn. */
static bool move_in_palette(Prompt *prompt, App *app, Press press)
{
    Action move = press == PRESS_UP && prompt->palette.list.cursor  ? ACTION_UP
                  : press == PRESS_DOWN && !prompt->editor.recalled ? ACTION_DOWN
                  : press == PRESS_PAGE_UP                          ? ACTION_PAGE_UP
                  : press == PRESS_PAGE_DOWN                        ? ACTION_PAGE_DOWN
                                                                    : ACTION_NONE;
    if (move)
        check(prompt, app, buffer_string(&prompt->editor.text));
    return list_move(&prompt->palette.list, move);
}

const Question *prompt_press(Prompt *prompt, App *app, Press press)
{
    Action action = prompt->question->action;
    if (is_palette(prompt) && move_in_palette(prompt, app, press))
        return NULL;
    prompt->is_checked = false;
    if (press == PRESS_ENTER)
        return accept(prompt, app);
    if (press == PRESS_ESCAPE || press == PRESS_CONTROL('G'))
        prompt->question = NULL;
    else if (press == PRESS_TAB && action == ACTION_DSO_PATTERN)
        prompt->answer.dso_mode = (prompt->answer.dso_mode + 1) % DSO_MODES;
    else if (press == PRESS_TAB && action == ACTION_OPTION)
        complete(prompt, app);
    else
        line_editor_press(&prompt->editor, press);
    prompt->palette.list.cursor = 0;
    return NULL;
}

void prompt_paste(Prompt *prompt, const char *text)
{
    text += strspn(text, "\r\n");
    size_t length = strcspn(text, "\r\n");
    AUTO_FREE char *line = xstrndup(text, length);
    bool fits = line_editor_insert(&prompt->editor, line), has_more = text[length + strspn(text + length, "\r\n")];
    prompt->is_checked = prompt->is_wrong = !fits || has_more;
    prompt->palette.list.cursor = prompt->palette.rows.count = 0;
    prompt->answer.problem.offset = SIZE_MAX;
    prompt->answer.feedback.count = 0;
    buffer_add(&prompt->answer.feedback,
               fits ? "only the first pasted line was taken" : "the pasted text is too long, and its end was left out");
}

static int column_of(const LineEditor *editor, size_t offset)
{
    AUTO_FREE char *before = xstrndup(editor->text.items, offset);
    return text_width(before);
}

void prompt_draw(Prompt *prompt, App *app, Canvas *canvas, Area area)
{
    check(prompt, app, buffer_string(&prompt->editor.text));
    Area above = area;
    area = area_take_bottom(&above, 2);
    canvas_blank(canvas, area);
    if (is_palette(prompt))
        palette_draw(&prompt->palette, app, canvas, above);
    Pen answer = pen_at(canvas, area, area.height - 1), feedback = pen_at(canvas, area, area.height - 2);
    pen_printf(&answer, STYLE_HEADER, " %s", prompt->question->label);
    if (prompt->question->action == ACTION_DSO_PATTERN)
        pen_printf(&answer, STYLE_HEADER, " (%s)", dso_mode_names[prompt->answer.dso_mode]);
    pen_text(&answer, STYLE_HEADER, *prompt->question->label ? ": " : ":");
    int cursor = column_of(&prompt->editor, prompt->editor.cursor), hidden = MAX(cursor + 1 - pen_room(&answer), 0),
        start = answer.x - hidden;
    answer.skip = hidden;
    pen_text(&answer, STYLE_TEXT, prompt->editor.text.items);
    canvas->cursor_x = CLAMP(start + cursor, 0, canvas->width - 1);
    canvas->cursor_y = answer.y;

    const char *text = buffer_string(&prompt->answer.feedback);
    if (!prompt->is_wrong || prompt->answer.problem.offset == SIZE_MAX) {
        pen_printf(&feedback, prompt->is_wrong ? STYLE_WARNING : STYLE_TEXT, " %s", text);
        return;
    }
    /* An arrow points down at the mistake, with the message on whichever side has more room. */
    int place = CLAMP(start + column_of(&prompt->editor, prompt->answer.problem.offset), 0, area.width - 1);
    bool is_left = place + 2 + text_width(text) > area.width && place > area.width / 2;
    pen_repeat(&feedback, STYLE_TEXT, " ", is_left ? place - 1 - text_width(text) : place);
    pen_printf(&feedback, STYLE_WARNING, is_left ? "%s v" : "v %s", text);
}

void prompt_free(Prompt *prompt)
{
    vec_free(&prompt->editor.text);
    vec_free(&prompt->answer.feedback);
    palette_free(&prompt->palette);
    for (size_t i = 0; i < ACTION_COUNT; i++)
        vec_free(&prompt->histories[i]);
}
