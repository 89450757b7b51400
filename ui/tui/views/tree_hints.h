/* What the tree's first rows suggest for the bottom line. */
#pragma once

#include "ui/tui/views/tree_drawing.h"

/* Its text is NULL if they suggest nothing. */
Hint tree_first_hint(const TreeView *self);
bool tree_starts_with_lines(const TreeView *self);
