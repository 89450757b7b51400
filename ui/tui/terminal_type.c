#include "ui/tui/terminal_type.h"

#include "base/text.h"

#include <ctype.h>
#include <curses.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

/* Terminfo calls these generic, which ncurses does not tell from a type that it lacks. Few machines have them at all.
 */
static const char line_terminals[] = "dumb,unknown,network,dialup,ibm327x";

bool terminal_has_screen(void)
{
    enum { IS_HARDCOPY = 1 };
    const char *type = getenv("TERM");
    int problem = 0;
    if (!type || !*type || list_contains(line_terminals, type))
        return false;
    if (setupterm(NULL, STDOUT_FILENO, &problem) != OK)
        return problem != IS_HARDCOPY; /* for a type that is not known here, another stands in */
    bool can_move_cursor = cursor_address != NULL;
    del_curterm(cur_term);
    return can_move_cursor;
}

bool terminal_is_ascii_only(void)
{
    const char *type = getenv("TERM");
    return type && ((starts_with(type, "vt") && isdigit((unsigned char)type[2])) || text_equal(type, "ansi"));
}
