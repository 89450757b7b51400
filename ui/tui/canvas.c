#include "ui/tui/canvas.h"

#include "base/text.h"
#include "model/names/fit.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void canvas_resize(Canvas *canvas, int width, int height)
{
    size_t count = (size_t)MAX(width, 0) * (size_t)MAX(height, 0);
    if (!canvas->cells || width != canvas->width || height != canvas->height)
        canvas->cells = xreallocarray(canvas->cells, count, sizeof(Cell));
    *canvas = (Canvas){MAX(width, 0), MAX(height, 0), canvas->cells, -1, -1};
    for (size_t i = 0; i < count; i++)
        canvas->cells[i] = (Cell){L" ", STYLE_TEXT};
}

void canvas_blank(Canvas *canvas, Area area)
{
    for (int row = 0; row < area.height; row++) {
        Pen pen = pen_at(canvas, area, row);
        pen_repeat(&pen, STYLE_TEXT, " ", area.width);
    }
}

void canvas_free(Canvas *canvas)
{
    free(canvas->cells);
    *canvas = (Canvas){0};
}

void canvas_to_text(const Canvas *canvas, Buffer *text)
{
    for (const Cell *cell = canvas->cells, *row = cell;
         row < canvas->cells + (size_t)canvas->width * (size_t)canvas->height; row = cell) {
        for (; cell < row + canvas->width; cell++)
            for (const wchar_t *character = cell->text; *character; character++)
                buffer_add_utf8(text, (uint32_t)*character);
        while (text->count && vec_last(text) == ' ')
            text->count--;
        buffer_add(text, "\n");
    }
}

Pen pen_at(Canvas *canvas, Area area, int row)
{
    int y = area.y + row;
    bool is_inside = row >= 0 && row < area.height && y >= 0 && y < canvas->height && area.x >= 0;
    return (Pen){canvas, area.x, y, is_inside ? MIN(area.x + area.width, canvas->width) : area.x, 0};
}

/* What the locale cannot show becomes a question mark. */
static wchar_t next_character(const char **text, int *width)
{
    int32_t character = utf8_next(text);
    *width = is_control(character) ? -1 : character < 0x80 ? 1 : wcwidth((wchar_t)character);
    if (*width >= 0)
        return (wchar_t)character;
    *width = 1;
    return L'?';
}

int text_width(const char *text)
{
    int total = 0;
    for (int width; *text; total += width)
        next_character(&text, &width);
    return total;
}

static Cell *cell_at(const Pen *pen)
{
    return &pen->canvas->cells[(size_t)pen->y * (size_t)pen->canvas->width + (size_t)pen->x];
}

void pen_text(Pen *pen, Style style, const char *text)
{
    Cell *base = NULL;
    for (int width; *text && (pen_room(pen) || base);) {
        wchar_t character = next_character(&text, &width);
        if (!width) {
            if (base && wcslen(base->text) < CELL_CHARACTERS)
                base->text[wcslen(base->text)] = character;
            continue;
        }
        int skipped = MIN(pen->skip, width), shown = MIN(width - skipped, pen_room(pen));
        pen->skip -= skipped;
        base = shown == width ? cell_at(pen) : NULL;
        for (int i = 0; i < shown; i++, pen->x++)
            *cell_at(pen) = (Cell){{!base ? L' ' : i ? L'\0' : character}, (uint8_t)style};
    }
}

void pen_printf(Pen *pen, Style style, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();
    pen_text(pen, style, text);
}

void pen_repeat(Pen *pen, Style style, const char *text, int count)
{
    for (; count > 0 && pen_room(pen); count--)
        pen_text(pen, style, text);
}

void pen_field(Pen *pen, Style style, const char *text, int width)
{
    enum { DOTS = 2 };
    Pen field = *pen;
    field.end = MIN(pen->end, pen->x + MAX(width, 0));
    int room = pen_room(&field), length = text_width(text);
    if (length > room && room > 2 * DOTS && !pen->skip) {
        int tail = (room - DOTS) / 2;
        Pen head = field;
        head.end -= tail + DOTS;
        pen_text(&head, style, text);
        field.x = head.end;
        pen_text(&field, style, "..");
        field.skip = length - tail;
    }
    pen_text(&field, style, text);
    pen->x = MAX(field.end, pen->x);
    pen->skip = 0;
}

void pen_label(Pen *pen, Style style, const char *label, int width)
{
    AUTO_BUFFER fitted = {0};
    width = CLAMP(width, 0, pen_room(pen));
    if (width && !pen->skip)
        name_fit(label, width, &fitted);
    pen_field(pen, style, pen->skip ? label : buffer_string(&fitted), width);
}

int wrapped_rows(const char *text, int width)
{
    return width > 1 ? (text_width(text) + width - 2) / (width - 1) : 0;
}

void pad_for_wrapping(const char *text, int width, Buffer *padded)
{
    const int row = MAX(width - 1, 1);
    AUTO_FREE char *copy = xstrdup(text);
    int used = 0;
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        const int length = text_width(word), blanks = !used ? 0 : used + 1 + length > row ? row - used : 1;
        buffer_repeat(padded, ' ', (size_t)blanks);
        buffer_add(padded, word);
        used = (used + blanks + length) % row;
    }
}

int canvas_wrap(Canvas *canvas, Area area, int row, Style style, const char *text)
{
    for (int i = 0, rows = wrapped_rows(text, area.width); i < rows && row < area.height; i++) {
        Pen pen = pen_at(canvas, area, row++);
        pen_text(&pen, STYLE_TEXT, " ");
        pen.skip = i * (area.width - 1);
        pen_text(&pen, style, text);
    }
    return row;
}

bool canvas_has_blocks(void)
{
    return wcwidth(0x2588) == 1;
}

void pen_bar(Pen *pen, double share, int width)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int filled = (int)lround(fmin(fmax(share, 0), 1) * width * 8);
    for (int column = 0; column < width; column++, filled -= 8) {
        int part = CLAMP(filled, 0, 8);
        pen_text(pen, part ? STYLE_BAR : STYLE_TEXT, canvas_has_blocks() ? eighths[part] : part >= 4 ? "#" : " ");
    }
}

void pen_level(Pen *pen, Style style, double share)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", ".", ".", ":", ":", "+", "+", "#", "#"};
    pen_text(pen, style, (canvas_has_blocks() ? blocks : plain)[(int)ceil(fmin(fmax(share, 0), 1) * 8)]);
}
