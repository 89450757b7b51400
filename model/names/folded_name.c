#include "model/names/folded_name.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/names/jit_name.h"
#include "model/names/slice.h"

#include <ctype.h>

static bool starts_with_escape(Slice text)
{
    return slice_take(&text, "\\x") && slice_length(text) >= 2 && isxdigit((unsigned char)text.start[0]) &&
           isxdigit((unsigned char)text.start[1]);
}

/* \x00 stands for nothing, so that a name can be empty. */
static const char *keep(Slice text, Interner *strings)
{
    AUTO_BUFFER plain = {0};
    for (; slice_length(text); text.start++) {
        char byte = *text.start;
        if (starts_with_escape(text)) {
            byte = (char)strtoul((char[]){text.start[2], text.start[3], '\0'}, NULL, 16);
            text.start += 3;
        }
        if (byte)
            vec_push(&plain, byte);
    }
    return intern_name(strings, buffer_string(&plain));
}

static bool take_suffix(Slice *text, const char *suffix)
{
    bool has_it = slice_length(*text) > strlen(suffix) && slice_ends_with(*text, suffix);
    text->end -= has_it ? strlen(suffix) : 0;
    return has_it;
}

/* async-profiler's: 0 is interpreted, 1 and j are compiled. */
static void take_mark(Slice *text, FoldedName *name)
{
    name->is_kernel = take_suffix(text, "_[k]");
    name->is_inlined = take_suffix(text, "_[i]");
    name->is_generated = take_suffix(text, "_[j]") || take_suffix(text, "_[0]") || take_suffix(text, "_[1]");
}

/* py-spy's "parse (docutils/core.py:26)", where the line may be missing. */
static bool take_python_place(Slice *text, FoldedName *name, Slice *file)
{
    Slice place = {slice_find(*text, " ("), text->end};
    const char *function_end = place.start;
    if (function_end == text->start || !slice_take(&place, " (") || !take_suffix(&place, ")"))
        return false;
    uint32_t line = 0;
    bool has_line = slice_take_last_number(&place, ':', &line);
    bool is_python = slice_ends_with(place, ".py") || (slice_starts_with(place, "<") && slice_ends_with(place, ">"));
    if (!is_python && !(has_line && slice_find_any(place, "./") < place.end))
        return false;
    text->end = function_end;
    *file = place;
    name->is_static = true;
    name->line = line;
    name->is_generated |= is_python;
    return true;
}

/* Our own names of unnamed code have their offset in hexadecimal, and keep it. */
static bool take_offset(Slice *text)
{
    Slice bare = *text;
    if (!slice_take_last_number(&bare, '+', &(uint32_t){0}) || !slice_length(bare))
        return false;
    *text = bare;
    return true;
}

/* bpftrace's "f+18", "f+18@/src/f.c:12" and "[inlined] f@/src/f.h:4". Both a symbol and a path may have an @. */
static void take_bpftrace_place(Slice *text, FoldedName *name, Slice *file)
{
    bool is_inlined = (slice_length(*text) > strlen("[inlined] ") && slice_take(text, "[inlined] ")) ||
                      take_suffix(text, " (inlined)");
    name->is_inlined |= is_inlined;
    Slice rest = *text;
    uint32_t line;
    bool has_line = slice_take_last_number(&rest, ':', &line);
    for (const char *at = rest.start + 1; has_line && at + 1 < rest.end; at++) {
        Slice function = {rest.start, at};
        if (*at == '@' && (take_offset(&function) || is_inlined)) {
            *text = function;
            *file = (Slice){at + 1, rest.end};
            name->line = line;
            return;
        }
    }
    take_offset(text);
}

/* Leaves the function's name. The file is empty if there is none. */
static void take_forms(Slice *text, FoldedName *name, Slice *file)
{
    *file = (Slice){text->end, text->end};
    take_mark(text, name);
    if (!take_python_place(text, name, file))
        take_bpftrace_place(text, name, file);
}

/* Without marks, a package's slashes tell Java's methods. Go's paths have a dot in their first part, or no class. */
static bool is_java_method(Slice text)
{
    const char *slash = memrchr(text.start, '/', slice_length(text));
    return slash && slash > text.start && slice_find_any(text, ". (") > slash && is_capital(slash[1]) &&
           slice_find_any(text, ".") < text.end;
}

FoldedName folded_name_parse(const char *frame, Interner *strings)
{
    Slice text = slice_of(frame), file;
    FoldedName name = {.is_inferred = take_suffix(&text, " (inferred)")};
    if (slice_length(text) <= LIMIT_NAME_LENGTH)
        name.written = intern_bytes(strings, text.start, slice_length(text));
    take_forms(&text, &name, &file);
    name.file = slice_length(file) ? keep(file, strings) : NULL;
    name.function = keep(text, strings);
    name.is_generated |= is_java_method(text);
    JitName jit = name.file || name.is_kernel ? (JitName){0} : jit_name_parse(name.function, strings);
    if (jit.runtime != RUNTIME_UNKNOWN && !jit.is_runtime_code) {
        name.function = jit.function;
        name.file = jit.file;
        name.line = jit.line;
        name.line_is_start = jit.file;
        name.is_generated = name.is_static = true;
    }
    return name;
}

bool folded_name_may_be_class(const char *function)
{
    const char *dot = strrchr(function, '.');
    return !strpbrk(function, " :(<") && (ends_with(function, "[]") || (dot && is_capital(dot[1])));
}

/* Spells one byte of the text as \xNN. */
static void escape_at(Buffer *text, size_t place)
{
    AUTO_FREE char *rest = xstrdup(buffer_string(text) + place);
    text->count = place;
    buffer_printf(text, "\\x%02x%s", (uint8_t)*rest, *rest ? rest + 1 : "");
}

void folded_name_hide_end(Buffer *text)
{
    escape_at(text, text->count - 1);
}

/* All forms but two end in a byte that tells them, so they are hidden by spelling that. */
void folded_name_spell(const char *name, Buffer *text)
{
    AUTO_BUFFER plain = {0};
    for (Slice rest = slice_of(name); slice_length(rest); rest.start++) {
        if (starts_with_escape(rest))
            buffer_add(&plain, "\\x5c");
        else
            vec_push(&plain, *rest.start == ';' ? ':' : *rest.start);
    }
    Slice bare = slice_of(buffer_string(&plain)), file;
    bool hides_start = slice_starts_with(bare, "[inlined] ") || slice_starts_with(bare, " ") ||
                       (slice_starts_with(bare, "process ") && slice_find(bare, ":\"") < bare.end);
    if (hides_start || !plain.count)
        escape_at(&plain, 0);
    bare = slice_of(buffer_string(&plain));
    take_suffix(&bare, " (inferred)");
    take_forms(&bare, &(FoldedName){0}, &file);
    if (slice_length(bare) < plain.count || vec_last(&plain) == ' ')
        folded_name_hide_end(&plain);
    buffer_add_safe(text, buffer_string(&plain));
}

/* bpftrace's keys may have semicolons. */
void folded_name_respell(const char *written, Buffer *text)
{
    AUTO_BUFFER frame = {0};
    buffer_add(&frame, written);
    vec_foreach (byte, &frame)
        *byte = (char)(*byte == ';' ? ':' : *byte);
    buffer_add_safe(text, buffer_string(&frame));
}

/* It could start a comment, a map of bpftrace, a byte-order mark or the magic number of a recording. */
void folded_name_guard_root(Buffer *frame, bool is_alone)
{
    const char *text = buffer_string(frame);
    if ((*text == '#' && (is_alone || text[1] == ' ' || text[1] == '#')) || (*text == '@' && is_alone) ||
        starts_with(text, "PERFILE") || (*text && *text != '\\' && starts_with(text + 1, "ELIFREP"))) {
        escape_at(frame, 0);
    } else if (starts_with(text, "\xef\xbb\xbf")) {
        for (size_t place = 3; place--;)
            escape_at(frame, place);
    }
}

bool folded_name_ends_in_number(const char *frame)
{
    const char *space = strrchr(frame, ' ');
    return space && space[1] && !space[1 + strspn(space + 1, "0123456789")];
}
