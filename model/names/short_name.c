#include "model/names/short_name.h"

#include "base/text.h"

#include <ctype.h>

/* One of the parts between "::". */
typedef struct {
    const char *start, *end;
} Component;

typedef VEC(Component) Components;

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Steps over "operator" and its sign, whose brackets pair with nothing. Returns `at` if there is none. */
static const char *skip_operator(const char *name, const char *at)
{
    if (!starts_with(at, "operator") || (at > name && is_word_byte(at[-1])) || is_word_byte(at[8]))
        return at;
    at += strlen("operator");
    if (*at == ' ') /* new, delete, or a conversion */
        return at + strcspn(at, "(<");
    /* Template arguments may follow the sign at once, as in operator!=<char>. */
    static const char *const long_signs[] = {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<",
                                             ">>",  "++",  "--",  "&&",  "||", "->"};
    for (size_t i = 0; i < ARRAY_LENGTH(long_signs); i++)
        if (starts_with(at, long_signs[i]))
            return at + strlen(long_signs[i]);
    return *at && strchr("<>=!+-*/%&|^~,", *at) ? at + 1 + (at[1] == '=') : at;
}

/* From an opening bracket to just past the one that closes it. */
static const char *skip_group(const char *name, const char *at)
{
    size_t depth = 0, parentheses = 0;
    do {
        const char *after = skip_operator(name, at);
        if (after > at || starts_with(at, "->")) {
            at = after > at ? after : at + 2;
            continue;
        }
        /* Inside parentheses or just after them, angle brackets may be comparisons. */
        bool counts = (!parentheses && !(*at == '<' && depth && at[-1] == ')')) || (*at != '<' && *at != '>');
        parentheses += (size_t)(*at == '(') - (size_t)(*at == ')' && parentheses);
        depth += counts ? (size_t)(strchr("<({[", *at) != NULL) - (size_t)(strchr(">)}]", *at) != NULL) : 0;
        at++;
    } while (*at && depth);
    return at;
}

static bool is_qualifier(const char *at)
{
    return starts_with(at, " const") || starts_with(at, " volatile") || starts_with(at, " &") ||
           starts_with(at, " [clone") || starts_with(at, " <");
}

/* What comes before a space that starts no qualifier is the return type. */
static void split(const char *name, const char *end, Components *parts)
{
    const char *start = name;
    for (const char *at = name; at < end;) {
        const char *after = skip_operator(name, at);
        if (after > at) {
            at = after;
        } else if (strchr("<({[", *at)) {
            at = skip_group(name, at);
        } else if (starts_with(at, "::")) {
            vec_push(parts, (Component){start, at});
            start = at += 2;
        } else if (*at == ' ' && !is_qualifier(at)) {
            parts->count = 0;
            start = ++at;
        } else {
            at++;
        }
    }
    vec_push(parts, (Component){MIN(start, end), end});
}

static void add_range(Buffer *text, const char *start, const char *end)
{
    vec_append(text, start, (size_t)(end - start));
}

static void add_component(Component part, unsigned flags, Buffer *text)
{
    for (const char *at = part.start; at < part.end;) {
        const char *after = MIN(skip_operator(part.start, at), part.end);
        bool keep = after > at;
        if (!keep && starts_with(at, " [clone ")) {
            after = MIN(skip_group(part.start, at + 1), part.end);
            add_range(text, MIN(at + strlen(" [clone "), after - 1), after - 1);
        } else if (!keep && strchr("<([", *at)) {
            after = MIN(skip_group(part.start, at), part.end);
            keep = flags & (*at == '<' ? KEEP_TEMPLATES : *at == '(' ? KEEP_PARAMETERS : 0);
        } else if (!keep && *at == ' ' && is_qualifier(at)) {
            after = at[1] == '<' ? at + 1 : MIN(at + 1 + strcspn(at + 1, " "), part.end);
            keep = flags & KEEP_PARAMETERS && at[1] != '<';
        } else if (!keep) {
            after = at + 1;
            keep = true;
        }
        if (keep)
            add_range(text, at, after);
        at = after;
    }
}

/* Of Rust's <Type as Trait>, the type says more. */
static Component unwrap_impl(Component part)
{
    if (*part.start != '<' || part.end - part.start < 3)
        return part;
    const char *start = part.start + 1, *at = start;
    while (at < part.end - 1 && !starts_with(at, " as ")) {
        start = starts_with(at, "::") || starts_with(at, "impl ") || starts_with(at, "for ")
                    ? at + strcspn(at, ": ") + 1 + (*at == ':')
                    : start;
        at = strchr("<({[", *at) ? skip_group(part.start, at) : at + 1;
    }
    at = MIN(at, part.end - 1);
    return (Component){MIN(start, at), at};
}

static bool is_closure(Component part)
{
    return *part.start == '{' || *part.start == '$';
}

void short_name(const char *name, unsigned flags, Buffer *text)
{
    Components parts = {0};
    split(name, name + strlen(name), &parts);
    size_t first = parts.count, start = text->count;
    for (size_t named = 0; first && (named < 2 || (flags & KEEP_SCOPES)); first--)
        named += !is_closure(parts.items[first - 1]);
    for (size_t i = first; i < parts.count; i++) {
        size_t before = text->count;
        if (starts_with(parts.items[i].start, "(anonymous namespace)"))
            continue;
        buffer_add(text, before > start ? "::" : "");
        size_t joined = text->count;
        add_component(unwrap_impl(parts.items[i]), i + 1 == parts.count ? flags : flags & ~(unsigned)KEEP_PARAMETERS,
                      text);
        text->count = text->count == joined ? before : text->count;
    }
    if (text->count == start)
        buffer_add(text, name);
    vec_free(&parts);
}
