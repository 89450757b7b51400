#include "ui/tui/keys.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

static const struct {
    const char *name;
    Press press;
} names[] = {
    {"Up", PRESS_UP},
    {"Down", PRESS_DOWN},
    {"Left", PRESS_LEFT},
    {"Right", PRESS_RIGHT},
    {"Home", PRESS_HOME},
    {"End", PRESS_END},
    {"PgUp", PRESS_PAGE_UP},
    {"PgDn", PRESS_PAGE_DOWN},
    {"Insert", PRESS_INSERT},
    {"Delete", PRESS_DELETE},
    {"Enter", PRESS_ENTER},
    {"Tab", PRESS_TAB},
    {"Space", ' '},
    {"Esc", PRESS_ESCAPE},
    {"Backspace", PRESS_BACKSPACE},
    {"PageUp", PRESS_PAGE_UP},
    {"PageDown", PRESS_PAGE_DOWN},
    {"Escape", PRESS_ESCAPE},
    {"Return", PRESS_ENTER},
};

Press press_by_name(const char *name)
{
    const char *rest = name;
    int32_t character = *name ? utf8_next(&rest) : PRESS_NONE;
    if (!*rest)
        return character;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (strcasecmp(names[i].name, name) == 0)
            return names[i].press;
    uint64_t number;
    if (tolower((unsigned char)*name) == 'f' && parse_unsigned(name + 1, 12, &number) && number)
        return PRESS_F1 + (Press)number - 1;
    bool is_control_key = strncasecmp(name, "Ctrl-", 5) == 0 && isalpha((unsigned char)name[5]) && !name[6];
    return is_control_key ? PRESS_CONTROL(name[5]) : PRESS_NONE;
}

void add_press_name(Buffer *text, Press press)
{
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        if (names[i].press == press) {
            buffer_add(text, names[i].name);
            return;
        }
    }
    if (press >= PRESS_F1)
        buffer_printf(text, "F%d", press - PRESS_F1 + 1);
    else if (press < ' ')
        buffer_printf(text, "Ctrl-%c", '@' + press);
    else
        buffer_add_utf8(text, (uint32_t)press);
}
