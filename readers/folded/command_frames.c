#include "readers/folded/command_frames.h"

#include "base/text.h"

/* Up to and with the opening quote, or 0. */
static size_t opening_length(const char *frame)
{
    static const char word[] = "process ";
    size_t digits = starts_with(frame, word) ? strspn(frame + strlen(word), "0123456789") : 0;
    return digits && starts_with(frame + strlen(word) + digits, ":\"") ? strlen(word) + digits + 2 : 0;
}

bool starts_command_frame(const char *frame)
{
    return opening_length(frame);
}

/* Whether only blanks and a number are left. */
static bool is_value(const char *text)
{
    const char *number = text + strspn(text, " \t");
    size_t length = strspn(number, "0123456789.eE+-");
    return number > text && length && !number[length + strspn(number + length, " \t")];
}

/* Python code may have `";` too. After a command come another, a thread, or frames that lead to the value, of which
 * the first is `f (file)` or, as no statement is, free of quotes, brackets and assignments. */
static bool follows_command(const char *text)
{
    if (*text != ';')
        return is_value(text);
    text++;
    if (opening_length(text) || starts_with(text, "thread ("))
        return true;
    const char *end = text + strcspn(text, "\"'=(;"), *value = text + strlen(text);
    if (*end && *end != ';' && !(*end == '(' && end > text && end[-1] == ' '))
        return false;
    while (value > text && strchr(" \t", value[-1]))
        value--;
    while (value > text && !strchr(" \t", value[-1]))
        value--;
    return value > text && is_value(value - 1);
}

char *join_command_frames(CommandJoiner *joiner, char *line)
{
    if (!joiner->is_open && !strstr(line, ":\""))
        return line;
    joiner->text.count = joiner->is_open ? joiner->text.count : 0;
    for (const char *at = line; *at;) {
        size_t length = 1;
        if (joiner->is_open && *at == ';') {
            buffer_add(&joiner->text, "\\x3b");
            at++;
            continue;
        }
        if (joiner->is_open) {
            joiner->is_open = *at != '"' || !follows_command(at + 1);
        } else if ((at == line || at[-1] == ';') && opening_length(at)) {
            length = opening_length(at);
            joiner->is_open = true;
        }
        vec_append(&joiner->text, at, length);
        at += length;
    }
    buffer_add(&joiner->text, joiner->is_open ? "\\x0a" : "");
    return joiner->is_open ? NULL : buffer_string(&joiner->text);
}
