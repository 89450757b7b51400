#include "ui/tui/palette.h"

#include "base/text.h"
#include "ui/tui/hints.h"
#include "ui/tui/option_prompt.h"
#include "ui/tui/rows.h"
#include "ui/tui/word_search.h"

/* The higher comes first. Offers of one rank stay in the order of the catalogue. */
enum { RANK_LEFT_OUT, RANK_BLOCKED, RANK_USABLE = 1000, RANK_VALUE = 2000, RANK_NAMED, RANK_TYPED };

static const Offer *offer_at(const Palette *palette, size_t row)
{
    return &palette->catalogue.offers.items[palette->rows.items[row]];
}

static int usual_rank(const Offer *offer)
{
    return offer->obstacle ? RANK_BLOCKED : RANK_USABLE;
}

static bool only_moves(const Offer *offer)
{
    return offer->kind == OFFER_ACTION && offer->action <= ACTION_NEXT_PANE;
}

/* With nothing typed: the keys of the bottom line, those of the view, the others, and last those that only move. */
static int rank_unasked(const Palette *palette, const Hints *hints, const Offer *offer)
{
    enum { OF_OPTION, OF_MOVE, OF_ANY_VIEW, OF_THIS_VIEW, OF_HINT };
    if (offer->kind == OFFER_SETTING && offer->action)
        return offer->action == palette->menu ? RANK_VALUE : RANK_LEFT_OUT;
    if (offer->kind != OFFER_ACTION)
        return usual_rank(offer) + OF_OPTION;
    for (size_t i = 0; i < hints->count; i++)
        if (hints->items[i].action == offer->action)
            return usual_rank(offer) + OF_HINT + (int)(hints->count - i);
    return usual_rank(offer) + (only_moves(offer)                   ? OF_MOVE
                                : action_info(offer->action)->views ? OF_THIS_VIEW
                                                                    : OF_ANY_VIEW);
}

static bool is_named(const App *app, const Offer *offer, const char *text)
{
    size_t length = strlen(text);
    return (offer->kind == OFFER_ACTION && config_action(app->config, press_by_name(text)) == offer->action) ||
           (starts_with(offer->line, text) && text_equal(offer->line + length, offer->kind == OFFER_OPTION ? " " : ""));
}

/* If no offer has all the words, those with the most will do; but not in place of an option with a wrong value. */
static void rank_by_words(const Catalogue *catalogue, const App *app, const char *text, bool needs_all, int *ranks)
{
    int most = 1;
    vec_foreach (offer, &catalogue->offers)
        most = MAX(most, match_words(offer, text).found);
    for (size_t i = 0; i < catalogue->offers.count; i++) {
        const Offer *offer = &catalogue->offers.items[i];
        WordMatch match = match_words(offer, text);
        if (is_named(app, offer, text))
            ranks[i] = RANK_NAMED;
        else if (match.found == most && !(needs_all && match.missed))
            ranks[i] = usual_rank(offer) + MIN(2 * match.closeness, RANK_USABLE / 2) -
                       (offer->is_current || only_moves(offer));
    }
}

static void add_values(Catalogue *catalogue, const App *app, const char *text)
{
    enum { MOST_VALUES = 200 };
    Interner lines = {0};
    option_list_lines(app, text, MOST_VALUES, &lines);
    for (uint32_t i = 0; i < lines.entries.count; i++)
        catalogue_add(catalogue, (Offer){OFFER_SETTING, ACTION_NONE, interned(&lines, i), .help = ""});
    interner_free(&lines);
}

static bool is_plain_words(const char *text)
{
    return !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ -")];
}

/* What is typed is run as it stands if it sets an option, even if it also starts a longer value. A name alone resets
 * its option, which is worth a row only if that is set; a menu's first choice is its default. */
static bool runs_as_typed(const App *app, const char *text)
{
    const QueryField *field = option_named_in(text);
    const char *value = option_value_in(text);
    if (!field || !field->argument || (value && *value))
        return true;
    return value ? !menu_action(field->name) : !query_is_default(app_query(app), field);
}

static void rank_for_value(const Catalogue *catalogue, const QueryField *field, const char *value, size_t first_value,
                           int *ranks)
{
    AUTO_FREE char *start = xprintf("%s %s", field->name, value);
    for (size_t i = 0; i < catalogue->offers.count; i++) {
        const Offer *offer = &catalogue->offers.items[i];
        if (i >= first_value || (offer->kind == OFFER_SETTING && starts_with(offer->line, start)))
            ranks[i] = offer->obstacle ? RANK_BLOCKED : RANK_VALUE;
    }
}

static void rank_typed_first(Catalogue *catalogue, const char *line, const char *effect, int *ranks)
{
    size_t index = 0;
    while (index < catalogue->offers.count && (catalogue->offers.items[index].kind != OFFER_SETTING ||
                                               !text_equal(catalogue->offers.items[index].line, line)))
        index++;
    if (index == catalogue->offers.count)
        catalogue_add(catalogue, (Offer){OFFER_SETTING, ACTION_NONE, line, .help = effect});
    Offer *offer = &catalogue->offers.items[index];
    offer->help = *offer->help ? offer->help : arena_strdup(&catalogue->strings, effect);
    offer->obstacle = NULL;
    ranks[index] = RANK_TYPED;
}

static int compare_ranks(const void *left, const void *right, void *context)
{
    const int *ranks = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return ranks[a] != ranks[b] ? COMPARE(ranks[b], ranks[a]) : COMPARE(a, b);
}

void palette_fill(Palette *palette, App *app, const char *text, const char *effect)
{
    Catalogue *catalogue = &palette->catalogue;
    AUTO_FREE char *copy = xstrdup(text);
    const char *trimmed = text_trim(copy);
    const QueryField *field = option_named_in(text);
    const char *value = field ? option_value_in(text) : NULL;
    catalogue_free(catalogue);
    catalogue_add_all(catalogue, app);
    const size_t first_value = catalogue->offers.count;
    if (value && !menu_action(field->name))
        add_values(catalogue, app, text);

    AUTO_FREE int *ranks = xcalloc(catalogue->offers.count + 1, sizeof *ranks);
    if (!*trimmed) {
        const Hints hints = hints_for(app);
        for (size_t i = 0; i < catalogue->offers.count; i++)
            ranks[i] = rank_unasked(palette, &hints, &catalogue->offers.items[i]);
    } else if (!value || (*value && is_plain_words(value))) {
        rank_by_words(catalogue, app, trimmed, value, ranks);
    }
    if (value)
        rank_for_value(catalogue, field, value, first_value, ranks);
    if (*trimmed && effect && runs_as_typed(app, text))
        rank_typed_first(catalogue, trimmed, effect, ranks);

    palette->rows.count = 0;
    for (uint32_t i = 0; i < catalogue->offers.count; i++)
        if (ranks[i] != RANK_LEFT_OUT)
            vec_push(&palette->rows, i);
    vec_sort_with(&palette->rows, compare_ranks, ranks);
    palette->list.count = palette->rows.count;
    list_fit(&palette->list, palette->list.height);
}

void palette_free(Palette *palette)
{
    catalogue_free(&palette->catalogue);
    vec_free(&palette->rows);
}

const Offer *palette_chosen(const Palette *palette)
{
    return palette->rows.count ? offer_at(palette, palette->list.cursor) : NULL;
}

enum { KEY_WIDTH = 5, NAME_WIDTH = 18, REASON_INDENT = 1 + KEY_WIDTH };

typedef struct {
    size_t row;
    const char *reason; /* a part of it, or NULL in the row's first line */
    int length;
} PaletteLine;

typedef VEC(PaletteLine) PaletteLines;

/* Neighbours that have one obstacle say it once, below the last of them, or below the chosen one. */
static void list_lines(const Palette *palette, int width, PaletteLines *lines)
{
    for (size_t row = 0; row < palette->rows.count; row++) {
        const char *reason = offer_at(palette, row)->obstacle;
        vec_push(lines, (PaletteLine){row, NULL, 0});
        if (!reason || (row != palette->list.cursor && row + 1 < palette->rows.count &&
                        text_equal(offer_at(palette, row + 1)->obstacle, reason)))
            continue;
        while (*reason) {
            size_t length = fitting_length(reason, MAX(width - REASON_INDENT, 1));
            vec_push(lines, (PaletteLine){row, reason, (int)length});
            reason += length + (reason[length] == ' ');
        }
    }
}

static void draw_offer(const App *app, const Offer *offer, bool is_chosen, Pen *pen)
{
    AUTO_BUFFER text = {0};
    if (offer->action)
        config_add_keys(app->config, offer->action, 1, &text);
    buffer_repeat(&text, ' ', (size_t)MAX(KEY_WIDTH - text_width(buffer_string(&text)), 1));
    buffer_add(&text, offer->name);
    buffer_repeat(&text, ' ', (size_t)MAX(KEY_WIDTH + NAME_WIDTH - text_width(buffer_string(&text)), 1));
    pen_text(pen, STYLE_TEXT, is_chosen ? ">" : " ");
    pen_text(pen, is_chosen ? STYLE_SELECTED : STYLE_TEXT, buffer_string(&text));
    pen_printf(pen, STYLE_TEXT, " %s%s", offer->help, offer->is_current ? " (now)" : "");
}

static void scroll_to_cursor(Palette *palette, const PaletteLines *lines, size_t height)
{
    size_t first = 0, end;
    while (lines->items[first].row < palette->list.cursor)
        first++;
    for (end = first; end < lines->count && lines->items[end].row == palette->list.cursor; end++) {
    }
    palette->top_line = MIN(MAX(palette->top_line, end - MIN(end, height)), MIN(first, lines->count - height));
}

void palette_draw(Palette *palette, const App *app, Canvas *canvas, Area area)
{
    enum { LEAST_LINES = 12 };
    PaletteLines lines = {0};
    list_lines(palette, area.width, &lines);
    int height = MIN((int)lines.count, MIN(MAX(LEAST_LINES, area.height / 2), area.height - 1));
    if (height > 0) {
        Area box = area_take_bottom(&area, height + 1);
        canvas_blank(canvas, box);
        palette->list.height = height;
        scroll_to_cursor(palette, &lines, (size_t)height);
        AUTO_FREE char *title = xprintf("%zu of %zu", palette->list.cursor + 1, palette->rows.count);
        Pen pen = pen_at(canvas, box, 0);
        draw_rule(&pen, false, title);
        for (int y = 0; y < height; y++) {
            const PaletteLine *line = &lines.items[palette->top_line + (size_t)y];
            pen = pen_at(canvas, box, y + 1);
            if (line->reason)
                pen_printf(&pen, STYLE_WARNING, "%*s%.*s", REASON_INDENT, "", line->length, line->reason);
            else
                draw_offer(app, offer_at(palette, line->row), line->row == palette->list.cursor, &pen);
        }
    }
    vec_free(&lines);
}
