#include "ui/text/json.h"

#include "base/text.h"

void json_add_string(Buffer *text, const char *value)
{
    if (!value) {
        buffer_add(text, "null");
        return;
    }
    vec_push(text, '"');
    while (*value) {
        const char *plain = value;
        while (*value >= ' ' && *value <= '~' && *value != '"' && *value != '\\')
            value++;
        vec_append(text, plain, (size_t)(value - plain));
        if (!*value)
            break;
        int32_t character = utf8_next(&value);
        if (character == '"' || character == '\\')
            buffer_printf(text, "\\%c", character);
        else if (is_control(character))
            buffer_printf(text, "\\u%04x", character < 0 ? 0xfffd : character);
        else
            buffer_add_utf8(text, (uint32_t)character);
    }
    vec_push(text, '"');
}
