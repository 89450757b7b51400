/* The settings that are chosen from a list: the event, and what to group, split and sort by. Each has only the choices
 * that suit the recording. Its key takes the next one, and the palette any. */
#pragma once

#include "ui/tui/app.h"

typedef struct {
    const char *value, *help, *words;
} Choice;

typedef struct {
    const char *option;
    VEC(Choice) choices;
    size_t current; /* beyond the last if the setting is none of them */
} Menu;

#define AUTO_MENU __attribute__((cleanup(menu_free))) Menu

/* The option that the action chooses a value for, or NULL; and the other way round, or ACTION_NONE. */
const char *menu_option(Action action);
Action menu_action(const char *option);

Menu menu_of(App *app, Action action);
void menu_free(Menu *menu);

/* NULL if there is no other. */
const Choice *menu_next(const Menu *menu);

/* On one line, with the current choice in brackets. */
void menu_draw(App *app, Action action, Pen pen);
