#include "model/code/source_text.h"

#include "base/text.h"

enum { TAB_WIDTH = 8 };

/* A byte that is no UTF-8 is taken for Latin-1. Lines end as compilers count them: at LF, CRLF or CR. */
bool source_text_set(SourceText *text, const char *bytes, size_t size, Cancel *cancel)
{
    vec_reserve(&text->shown, size + 1);
    const char *at = text_skip_bom((char *)bytes), *end = bytes + size;
    while (at < end) {
        if (is_cancelled(cancel)) {
            source_text_free(text);
            return false;
        }
        vec_push(&text->starts, vec_next_index(&text->shown));
        for (size_t column = 0; at < end && *at != '\n' && *at != '\r';) {
            const char *plain = at;
            while (*at >= ' ' && *at <= '~')
                at++;
            vec_append(&text->shown, plain, (size_t)(at - plain));
            column += (size_t)(at - plain);
            if (at > plain)
                continue;
            int32_t character = utf8_next(&at);
            size_t width = character == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
            if (character == '\t' || character == '\f' || !character)
                buffer_repeat(&text->shown, ' ', width);
            else
                buffer_add_utf8(&text->shown, character < 0 ? (uint8_t)at[-1] : (uint32_t)character);
            column += width;
        }
        vec_push(&text->shown, '\0');
        at += at < end && at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
    return true;
}

const char *source_text_line(const SourceText *text, uint32_t line)
{
    return line && line <= text->starts.count ? text->shown.items + text->starts.items[line - 1] : NULL;
}

void source_text_free(SourceText *text)
{
    vec_free(&text->shown);
    vec_free(&text->starts);
}
