/* The keys that the bottom line offers: those that help on this data and in this view, the most useful first. */
#pragma once

#include "ui/tui/app.h"

typedef struct {
    Hint items[3 * MOST_HINTS];
    size_t count;
} Hints;

Hints hints_for(App *app);
/* As many as fit, between the ways to find more and the way out. */
void hints_draw(App *app, Pen pen);
