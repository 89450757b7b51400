/* The help, whose rows can be run. */
#pragma once

#include "ui/tui/catalogue.h"

/* What the cursor is on, or NULL on a row of plain text. */
const Offer *help_chosen(const View *view);
