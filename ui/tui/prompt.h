/* The questions that are asked on the bottom line. Each answer is checked before it is drawn. */
#pragma once

#include "ui/tui/line_editor.h"
#include "ui/tui/questions.h"

typedef struct {
    const Question *question; /* NULL when none is being asked */
    LineEditor editor;
    StringVec histories[ACTION_COUNT];
    Answer answer;
    bool is_checked, is_wrong;
} Prompt;

/* False if the action asks nothing. */
bool prompt_open(Prompt *prompt, App *app, Action action);
/* Returns the question that the press has answered, or NULL. The prompt's answer then outlives it. */
const Question *prompt_press(Prompt *prompt, App *app, Press press);
/* Takes the first line. */
void prompt_paste(Prompt *prompt, const char *text);
/* Takes two rows: what the answer would do, and the answer. */
void prompt_draw(Prompt *prompt, App *app, Canvas *canvas, Area area);
void prompt_free(Prompt *prompt);
