#include "ui/tui/line_editor.h"

#include "base/text.h"

enum { LONGEST_LINE = 4096 };

void line_editor_start(LineEditor *editor, const StringVec *history)
{
    editor->text.count = editor->cursor = editor->recalled = 0;
    editor->history = history;
    buffer_string(&editor->text);
}

/* The start of the character before or after the cursor's. */
static size_t beside(const LineEditor *editor, bool forward)
{
    size_t at = editor->cursor, end = forward ? editor->text.count : 0;
    while (at != end && (at = forward ? at + 1 : at - 1) != end && (editor->text.items[at] & 0xc0) == 0x80) {
    }
    return at;
}

static size_t word_start(const LineEditor *editor)
{
    size_t at = editor->cursor;
    while (at && strchr(" |", editor->text.items[at - 1]))
        at--;
    while (at && !strchr(" |", editor->text.items[at - 1]))
        at--;
    return at;
}

static void replace(LineEditor *editor, size_t start, size_t end, const char *text)
{
    AUTO_FREE char *tail = xstrdup(buffer_string(&editor->text) + end);
    editor->text.count = start;
    buffer_add(&editor->text, text);
    editor->cursor = editor->text.count;
    buffer_add(&editor->text, tail);
    buffer_string(&editor->text);
}

static void recall(LineEditor *editor, size_t back)
{
    if (back > editor->history->count)
        return;
    editor->recalled = back;
    replace(editor, 0, editor->text.count, back ? editor->history->items[editor->history->count - back] : "");
}

bool line_editor_insert(LineEditor *editor, const char *text)
{
    AUTO_BUFFER typed = {0};
    while (*text && editor->text.count + typed.count < LONGEST_LINE) {
        int32_t character = utf8_next(&text);
        if (character == '\t' || !is_control(character))
            buffer_add_utf8(&typed, character == '\t' ? ' ' : (uint32_t)character);
    }
    replace(editor, editor->cursor, editor->cursor, buffer_string(&typed));
    return !*text;
}

void line_editor_press(LineEditor *editor, Press press)
{
    if (press == PRESS_LEFT || press == PRESS_CONTROL('B') || press == PRESS_RIGHT || press == PRESS_CONTROL('F')) {
        editor->cursor = beside(editor, press == PRESS_RIGHT || press == PRESS_CONTROL('F'));
    } else if (press == PRESS_HOME || press == PRESS_CONTROL('A')) {
        editor->cursor = 0;
    } else if (press == PRESS_END || press == PRESS_CONTROL('E')) {
        editor->cursor = editor->text.count;
    } else if (press == PRESS_UP || press == PRESS_DOWN) {
        recall(editor, press == PRESS_UP ? editor->recalled + 1 : editor->recalled - 1);
    } else if (press == PRESS_BACKSPACE || press == PRESS_CONTROL('W') || press == PRESS_CONTROL('U')) {
        replace(editor,
                press == PRESS_BACKSPACE      ? beside(editor, false)
                : press == PRESS_CONTROL('W') ? word_start(editor)
                                              : 0,
                editor->cursor, "");
    } else if (press == PRESS_DELETE || press == PRESS_CONTROL('D') || press == PRESS_CONTROL('K')) {
        replace(editor, editor->cursor, press == PRESS_CONTROL('K') ? editor->text.count : beside(editor, true), "");
    } else if (press < PRESS_UP && !is_control(press) && editor->text.count < LONGEST_LINE) {
        AUTO_BUFFER typed = {0};
        buffer_add_utf8(&typed, (uint32_t)press);
        replace(editor, editor->cursor, editor->cursor, buffer_string(&typed));
    }
}
