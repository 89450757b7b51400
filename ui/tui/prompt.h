/* The questions that are asked on the bottom line. Each is checked as it is typed. */
#pragma once

#include "model/query/query.h"
#include "ui/tui/actions.h"
#include "ui/tui/canvas.h"
#include "ui/tui/line_editor.h"

typedef struct App App;

typedef struct {
    const struct Question *question; /* NULL when none is being asked */
    LineEditor editor;
    StringVec histories[ACTION_COUNT];
    DsoMode dso_mode;
    Buffer feedback;
    bool is_wrong;
    size_t wrong_at; /* in bytes; SIZE_MAX if the mistake has no one place */
} Prompt;

/* False if the action asks nothing. */
bool prompt_open(App *app, Action action);
void prompt_press(App *app, Press press);

/* Takes two rows: what the answer would do, and the answer. */
void prompt_draw(const Prompt *prompt, Canvas *canvas, Area area);
void prompt_free(Prompt *prompt);
