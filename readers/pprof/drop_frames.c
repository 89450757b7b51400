#include "readers/pprof/drop_frames.h"

#include "base/text.h"
#include "model/names/pattern.h"

static Pattern *compile(const PprofMessage *message, uint64_t number, Warnings *warnings)
{
    const char *text = pprof_string(message, number);
    if (!text || !*text)
        return NULL;
    AUTO_FREE char *whole = xprintf("^(%s)$", text);
    PatternError error;
    Pattern *pattern = pattern_compile(whole, false, &error);
    if (!pattern)
        warnings_add(warnings, "a pattern of the frames to drop is not used: %s", error.message.text);
    return pattern;
}

/* The patterns know a function without its parameters. */
static char *name_to_match(const char *name)
{
    const char *end = name += *name == '.';
    while (*(end = strchrnul(end, '(')) &&
           (starts_with(end, "(anonymous namespace)") ||
            (end - name >= (ptrdiff_t)strlen("operator") && starts_with(end - strlen("operator"), "operator()"))))
        end++;
    return xstrndup(name, (size_t)(end - name));
}

static bool is_unwanted(Pattern *drop, Pattern *keep, const char *function)
{
    AUTO_FREE char *name = function ? name_to_match(function) : NULL;
    return name && pattern_matches(drop, name) && !(keep && pattern_matches(keep, name));
}

static size_t *count_lines(const PprofMessage *message, const bool *is_dropped)
{
    size_t *counts = xcalloc(message->locations.count, sizeof *counts);
    vec_foreach (row, &message->locations) {
        for (size_t i = 0; i < row->line_count; i++) {
            uint32_t function = pprof_find_function(message, message->lines.items[row->first_line + i].function);
            if (function != NONE && is_dropped[function])
                counts[row - message->locations.items] = i + 1;
        }
    }
    return counts;
}

size_t *pprof_dropped_lines(const PprofMessage *message, const StringVec *names, const char *const *symbols,
                            Warnings *warnings)
{
    Pattern *drop = compile(message, message->drop_frames, warnings);
    if (!drop)
        return NULL;
    Pattern *keep = compile(message, message->keep_frames, warnings);
    AUTO_FREE bool *is_dropped = xcalloc(names->count, sizeof *is_dropped);
    for (size_t i = 0; i < names->count; i++)
        is_dropped[i] = is_unwanted(drop, keep, names->items[i]);
    size_t *counts = count_lines(message, is_dropped);
    for (size_t row = 0; row < message->locations.count; row++)
        counts[row] = is_unwanted(drop, keep, symbols[row]) ? SIZE_MAX : counts[row];
    bool gave_up = pattern_gave_up(drop) || pattern_gave_up(keep);
    if (gave_up)
        warnings_add(warnings, "the pattern of the frames to drop takes more work than the limit allows: all are kept");
    pattern_free(drop);
    pattern_free(keep);
    if (!gave_up)
        return counts;
    free(counts);
    return NULL;
}

size_t pprof_dropped_depth(const PprofMessage *message, const size_t *dropped_lines, const WordVec *ids)
{
    bool has_wanted = false;
    for (size_t depth = ids->count; dropped_lines && depth--;) {
        uint32_t row = pprof_find_location(message, ids->items[depth]);
        if (row == NONE || !dropped_lines[row])
            has_wanted = true;
        else if (has_wanted)
            return depth + (dropped_lines[row] >= message->locations.items[row].line_count);
    }
    return 0;
}
