/* The questions that are asked on the bottom line. Each answer is checked before it is drawn. */
#pragma once

#include "ui/tui/line_editor.h"
#include "ui/tui/palette.h"
#include "ui/tui/questions.h"

typedef struct {
    const Question *question; /* NULL when none is being asked */
    LineEditor editor;
    StringVec histories[ACTION_COUNT];
    Answer answer;
    bool is_checked, is_wrong;
    Palette palette;
    Action chosen; /* in the palette; ACTION_NONE if the answer is a query */
} Prompt;

/* False if the action asks nothing. */
bool prompt_open(Prompt *prompt, App *app, Action action);
/* With the choices of that action's menu first, if it has one; or with nothing else, as after its option's name. */
void prompt_open_palette(Prompt *prompt, App *app, Action menu, bool is_only_menu);
/* Returns the question that the press has answered, or NULL. The prompt's answer then outlives it. */
const Question *prompt_press(Prompt *prompt, App *app, Press press);
/* Takes the first line. */
void prompt_paste(Prompt *prompt, const char *text);
/* Takes the two rows at the bottom: what the answer would do, and the answer. The palette takes more above them. */
void prompt_draw(Prompt *prompt, App *app, Canvas *canvas, Area area);
void prompt_free(Prompt *prompt);
