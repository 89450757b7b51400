#include "model/load/code/python_lines.h"

#include "base/text.h"
#include "model/code/sources.h"

typedef struct {
    size_t indent, outer_length; /* the length of the qualified name around it */
} PythonBlock;

typedef struct {
    Interner names; /* qualified, without "<locals>" */
    Map lines;      /* by name and source */
} PythonFunctionLines;

/* Returns the quotes of the long string that is open at the end of the line, or NULL. */
static const char *follow_long_strings(const char *line, const char *open)
{
    for (const char *at = line; *at && (open || *at != '#'); at++) {
        if (open ? starts_with(at, open) : starts_with(at, "\"\"\"") || starts_with(at, "'''")) {
            open = open ? NULL : *at == '"' ? "\"\"\"" : "'''";
            at += 2;
        } else if (!open && strchr("\"'", *at) && strchr(at + 1, *at)) {
            at = strchr(at + 1, *at);
        }
    }
    return open;
}

static const char *defined_name(const char *statement)
{
    statement += starts_with(statement, "async ") ? strlen("async ") : 0;
    if (!starts_with(statement, "def ") && !starts_with(statement, "class "))
        return NULL;
    statement = strchr(statement, ' ');
    return statement + strspn(statement, " ");
}

static void find_definitions(const SourceText *text, uint32_t source, PythonFunctionLines *definitions)
{
    VEC(PythonBlock) blocks = {0};
    AUTO_BUFFER qualified = {0};
    const char *open = NULL, *line;
    for (uint32_t number = 1; (line = source_text_line(text, number)); number++) {
        size_t indent = strspn(line, " ");
        bool is_statement = !open && !strchr("#)]}", line[indent]);
        open = follow_long_strings(line, open);
        while (is_statement && blocks.count && vec_last(&blocks).indent >= indent)
            qualified.count = blocks.items[--blocks.count].outer_length;
        const char *name = is_statement ? defined_name(line + indent) : NULL;
        if (!name)
            continue;
        vec_push(&blocks, (PythonBlock){indent, qualified.count});
        buffer_printf(&qualified, "%s%.*s", qualified.count ? "." : "", (int)strcspn(name, " ([:"), name);
        map_intern(&definitions->lines, intern(&definitions->names, qualified.items, qualified.count), source, number);
    }
    vec_free(&blocks);
}

/* A lambda or a generator expression goes by the function around it. 0 if the file has no such function. */
static uint32_t line_of_function(const PythonFunctionLines *definitions, uint32_t source, const char *name)
{
    AUTO_FREE char *copy = xstrdup(name);
    AUTO_BUFFER qualified = {0};
    for (char *rest = copy, *part; (part = strsep(&rest, "."));)
        if (*part != '<')
            buffer_printf(&qualified, "%s%s", qualified.count ? "." : "", part);
    if (!qualified.count)
        return text_equal(name, "<module>");
    uint32_t line =
        map_get(&definitions->lines, intern_find(&definitions->names, qualified.items, qualified.count), source);
    return line == NONE ? 0 : line;
}

void add_python_lines(Profile *draft, uint32_t first_frame, const SearchOptions *search)
{
    Sources sources = {.profile = draft, .search = search};
    PythonFunctionLines definitions = {0};
    AUTO_FREE bool *is_read = xcalloc(draft->sources.count, sizeof(bool));
    for (uint32_t i = first_frame; i < draft->frames.count && (draft->has & NEEDS_LINES); i++) {
        Frame *frame = &draft->frames.items[i];
        uint32_t source = frame->line.source;
        if (!frame->line_is_from_name || frame->line.number || !ends_with(frame_file(draft, i), ".py") ||
            source_get(&sources, source)->status != SOURCE_FOUND)
            continue;
        if (!is_read[source])
            find_definitions(&source_get(&sources, source)->text, source, &definitions);
        is_read[source] = true;
        frame->line.number = line_of_function(&definitions, source, frame_function(draft, i)->name);
    }
    interner_free(&definitions.names);
    map_free(&definitions.lines);
    sources_free(&sources);
}
