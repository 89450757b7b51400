/* One line of text being typed, with the usual keys and a history. */
#pragma once

#include "ui/tui/keys.h"

typedef struct {
    Buffer text;
    size_t cursor; /* in bytes */
    const StringVec *history;
    size_t recalled; /* how far back in the history the text is from */
} LineEditor;

void line_editor_start(LineEditor *editor, const StringVec *history);
/* At the cursor, without its control characters. False if some of it does not fit. */
bool line_editor_insert(LineEditor *editor, const char *text);
void line_editor_press(LineEditor *editor, Press press);
