/* A screenful of cells that the views draw on. The terminal shows it, and tests and saved views read it as text.
 * Whatever bytes go in, only printable characters come out. */
#pragma once

#include "base/buffer.h"

#include <wchar.h>

// clang-format off
#define STYLES(STYLE) \
    STYLE(TEXT, "text") \
    STYLE(HEADER, "header") \
    STYLE(HEADING, "heading") \
    STYLE(SELECTED, "selected") \
    STYLE(HOT, "hot") \
    STYLE(INLINE, "inline") \
    STYLE(KERNEL, "kernel") \
    STYLE(WHERE, "where") \
    STYLE(BAR, "bar") \
    STYLE(WARNING, "warning") \
    STYLE(BETTER, "better") \
    STYLE(FLAME, "flame") \
    STYLE(FLAME_INLINE, "flame-inline") \
    STYLE(FLAME_KERNEL, "flame-kernel") \
    STYLE(FLAME_NEUTRAL, "flame-neutral") \
    STYLE(FLAME_WORSE, "flame-worse") \
    STYLE(FLAME_BETTER, "flame-better")
// clang-format on
#define STYLE_CONSTANT(constant, name) STYLE_##constant,

typedef enum { STYLES(STYLE_CONSTANT) STYLE_COUNT } Style;

enum { CELL_CHARACTERS = 3 };

typedef struct {
    wchar_t text[CELL_CHARACTERS + 1]; /* a character and its accents; empty in the right half of a wide one */
    uint8_t style;
} Cell;

typedef struct {
    int width, height;
    Cell *cells;
    int cursor_x, cursor_y; /* where typing goes, or -1 */
} Canvas;

typedef struct {
    int x, y, width, height;
} Area;

/* Cuts at most so many rows off the bottom of an area. */
static inline Area area_take_bottom(Area *area, int rows)
{
    rows = CLAMP(rows, 0, area->height);
    area->height -= rows;
    return (Area){area->x, area->y + area->height, area->width, rows};
}

/* Writes along one row, and drops what does not fit. */
typedef struct {
    Canvas *canvas;
    int x, y, end;
    int skip; /* columns still to be scrolled out on the left */
} Pen;

/* Blanks it too. */
void canvas_resize(Canvas *canvas, int width, int height);
void canvas_blank(Canvas *canvas, Area area);
void canvas_free(Canvas *canvas);

/* UTF-8, a line a row, without trailing spaces. */
void canvas_to_text(const Canvas *canvas, Buffer *text);

/* A row outside the area gives a pen that writes nothing. */
Pen pen_at(Canvas *canvas, Area area, int row);

static inline int pen_room(const Pen *pen)
{
    return MAX(pen->end - pen->x, 0);
}

void pen_text(Pen *pen, Style style, const char *text);
void pen_printf(Pen *pen, Style style, const char *format, ...) PRINTF_LIKE(3);
void pen_repeat(Pen *pen, Style style, const char *text, int count);

/* Takes exactly `width` columns. Text that is too long loses its middle. */
void pen_field(Pen *pen, Style style, const char *text, int width);

/* The same for a function's label, which loses what matters least. */
void pen_label(Pen *pen, Style style, const char *label, int width);
/* Whether the locale can show block characters. */
bool canvas_has_blocks(void);
/* A bar of `width` columns, filled to `share` of 1. */
void pen_bar(Pen *pen, double share, int width);

/* One column, as high as `share` of 1. Anything above 0 shows. */
void pen_level(Pen *pen, Style style, double share);

int text_width(const char *text);

/* Writes from `row` on, behind a margin of one column, on as many rows as it takes. Returns the next free row. */
int canvas_wrap(Canvas *canvas, Area area, int row, Style style, const char *text);
int wrapped_rows(const char *text, int width);
/* Appends a text with the blanks that keep canvas_wrap from cutting its words. */
void pad_for_wrapping(const char *text, int width, Buffer *padded);
