/* What the terminal that TERM names can do, before anything is drawn on it. */
#pragma once

#include <stdbool.h>

/* False for one that works line by line, such as a mainframe's console, and if TERM says nothing. */
bool terminal_has_screen(void);
/* Whatever the locale says. */
bool terminal_is_ascii_only(void);
