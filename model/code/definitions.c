#include "model/code/definitions.h"

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>

SourceFunctions source_functions_new(const Profile *profile)
{
    SourceFunctions functions = {xcalloc(profile->sources.count, sizeof(IndexVec)), profile->sources.count};
    Map seen = {0};
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        const Frame *frame = frame_at(profile, i);
        if (frame->line.source != NONE && !frame_is_plain(profile, i) &&
            map_intern(&seen, frame->function, frame->line.source, i) == i)
            vec_push(&functions.of_source[frame->line.source], i);
    }
    map_free(&seen);
    return functions;
}

void source_functions_free(SourceFunctions *functions)
{
    for (size_t i = 0; i < functions->count; i++)
        vec_free(&functions->of_source[i]);
    free(functions->of_source);
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

/* The last word outside brackets, in new memory: "run" of `void a::B<int>::run(int) const` and of `main.(*B).run`.
 * NULL if the text would not have that word, as for an operator or a lambda. */
static char *defined_word(const char *name)
{
    const char *word = NULL, *end = NULL;
    int depth = 0;
    for (const char *at = name; *at && !(*at == '(' && !depth && at > name && at[-1] != '.' && at[-1] != ':'); at++) {
        depth += (strchr("(<[{", *at) != NULL) - (strchr(")>]}", *at) != NULL);
        if (!depth && is_in_word(*at)) {
            word = end == at ? word : at;
            end = at + 1;
        }
    }
    if (!word || strstr(name, "operator") || strchr(name, '{') || strstr(name, ".<") || strstr(name, ".func"))
        return NULL;
    return xstrndup(word, (size_t)(end - word));
}

static bool line_defines(const char *line, const char *word)
{
    for (const char *at = line; at && (at = strstr(at, word)); at++) {
        const char *next = at + strlen(word);
        next += strspn(next, " ");
        if ((at == line || !is_in_word(at[-1])) && *next && strchr("(<[", *next))
            return true;
    }
    return false;
}

Definition find_definition(const Profile *profile, uint32_t frame, const SourceText *text)
{
    uint32_t start = frame_start_line(profile, frame);
    AUTO_FREE char *word = start ? defined_word(frame_function(profile, frame)->name) : NULL;
    return !word                                               ? DEFINITION_UNKNOWN
           : line_defines(source_text_line(text, start), word) ? DEFINITION_FOUND
                                                               : DEFINITION_MISSED;
}
