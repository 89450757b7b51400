/* The list above the `:` prompt: the actions and options that match what is typed, those that apply here first. */
#pragma once

#include "ui/tui/catalogue.h"

typedef struct {
    Catalogue catalogue;
    IndexVec rows; /* of its offers */
    List list;
    size_t top_line; /* a row takes more lines if it has an obstacle */
    Action menu;     /* whose choices come first until something is typed */
} Palette;

/* `effect` says what the text does if it sets an option as it stands, and is NULL otherwise. The cursor stays. */
void palette_fill(Palette *palette, App *app, const char *text, const char *effect);
void palette_free(Palette *palette);

/* NULL if nothing matches. */
const Offer *palette_chosen(const Palette *palette);

/* At the bottom of the area, as high as it needs. */
void palette_draw(Palette *palette, const App *app, Canvas *canvas, Area area);
