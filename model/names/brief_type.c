#include "model/names/brief_type.h"

enum { LONGEST_OUTPUT = 96, MOST_WORDS = 6, DEEPEST = 16 };

/* The innermost words of a qualified name, and the arguments of the last. */
typedef struct {
    Slice words[MOST_WORDS];
    size_t count;
    const char *separator;
    Slice arguments;
    const char *end;
} TypePath;

void brief_word(Slice word, Buffer *text)
{
    Slice rest = word;
    slice_take(&rest, "~");
    if (slice_take(&rest, "{lambda(") || slice_take(&rest, "<lambda(")) {
        buffer_add_slice(text, (Slice){word.start, rest.start - 1});
        word.start = skip_group((Slice){rest.start - 1, word.end});
    }
    buffer_add_slice(text, word);
}

static bool is_closure(Slice word)
{
    return slice_starts_with(word, "{lambda") || slice_starts_with(word, "<lambda") || slice_starts_with(word, "{{") ||
           slice_starts_with(word, "{closure") || slice_starts_with(word, "{unnamed") || slice_starts_with(word, "$_");
}

/* Rust's <Type as Trait>::name and C++'s (anonymous namespace)::name start with a group. */
static bool starts_path(Slice text)
{
    if (is_word_byte(*text.start) || is_closure(text) || slice_starts_with(text, "(anonymous namespace)"))
        return true;
    return *text.start == '<' && slice_starts_with((Slice){skip_group(text), text.end}, "::");
}

static void add_word(TypePath *path, Slice word)
{
    if (path->count == MOST_WORDS)
        memmove(path->words, path->words + 1, --path->count * sizeof word);
    path->words[path->count++] = word;
}

static TypePath read_path(Slice text)
{
    TypePath path = {.separator = "::"};
    for (;;) {
        Slice word = {text.start, skip_token(text)};
        if ((!is_opening(*word.start) || is_closure(word)) && !(path.count && slice_is(word, "operator()")))
            add_word(&path, word);
        text.start = word.end;
        if (slice_starts_with(text, "::<") && !slice_starts_with(text, "::<lambda"))
            text.start += strlen("::");
        path.arguments = (Slice){0};
        if (slice_starts_with(text, "<") ||
            (slice_starts_with(text, "[") && !slice_starts_with(text, "[]") && *path.separator == '.')) {
            path.arguments = (Slice){text.start, skip_group(text)};
            text.start = path.arguments.end;
        }
        path.end = text.start;
        if (slice_starts_with(text, "[abi:"))
            text.start = skip_group(text);
        if (slice_starts_with(text, "(")) /* of a function that the type lies in */
            text.start = skip_qualifiers((Slice){skip_group(text), text.end});
        bool is_dotted =
            text.start == path.end && !is_digit(*word.start) && (slice_take(&text, ".") || slice_take(&text, "/"));
        if ((!is_dotted && !slice_take(&text, "::")) || !slice_length(text) ||
            !(is_word_byte(*text.start) || is_opening(*text.start)))
            return path;
        path.separator = is_dotted ? "." : "::";
        if (slice_starts_with((Slice){word.start, text.end}, "go.shape."))
            path.count = 0;
    }
}

static void add_path(TypePath *path, TypeNameLimits brevity, Buffer *text)
{
    if (path->count && slice_is(path->words[path->count - 1], "basic_string") &&
        slice_starts_with(path->arguments, "<char,")) {
        path->words[path->count - 1] = slice_of("string");
        path->arguments = (Slice){0};
    }
    size_t first = path->count;
    for (size_t wanted = 1U + brevity.scopes; first && wanted;)
        wanted -= !is_closure(path->words[--first]);
    for (size_t i = first; i < path->count; i++) {
        buffer_add(text, i > first ? path->separator : "");
        brief_word(path->words[i], text);
    }
}

bool is_default_argument(Slice text)
{
    static const char *const defaults[] = {" std::allocator<",     " std::char_traits<", " std::less<",
                                           " std::hash<",          " std::equal_to<",    " std::default_delete<",
                                           " alloc::alloc::Global"};
    for (size_t i = 0; i < ARRAY_LENGTH(defaults); i++)
        if (slice_starts_with(text, defaults[i]))
            return true;
    return false;
}

/* 1ul is 1. */
static Slice without_type_suffix(Slice number)
{
    while (slice_ends_with(number, "u") || slice_ends_with(number, "l"))
        number.end--;
    return number;
}

bool brief_type(Slice type, TypeNameLimits brevity, Buffer *text)
{
    if (slice_length(type) > LONGEST_BRIEF_INPUT)
        return false;
    const char *list_ends[DEEPEST]; /* of the lists of arguments that are being spelt */
    size_t depth = 0, limit = text->count + LONGEST_OUTPUT;
    while (slice_length(type) && text->count <= limit) {
        while (depth && type.start >= list_ends[depth - 1])
            depth--;
        if (slice_take(&type, "go.shape."))
            continue;
        if (depth && *type.start == ',' && is_default_argument((Slice){type.start + 1, type.end})) {
            type.start = skip_item((Slice){type.start + 1, type.end});
        } else if (slice_starts_with(type, " >") || slice_is(type, " ")) {
            type.start++;
        } else if (slice_starts_with(type, "struct { ") || slice_starts_with(type, "interface { ")) {
            Slice keyword = {type.start, skip_word(type)};
            buffer_add_slice(text, keyword);
            buffer_add(text, "{..}");
            type.start = skip_group((Slice){keyword.end + 1, type.end});
        } else if (is_digit(*type.start)) {
            Slice number = {type.start, skip_word(type)};
            buffer_add_slice(text, without_type_suffix(number));
            type.start = number.end;
        } else if (starts_path(type)) {
            TypePath path = read_path(type);
            add_path(&path, brevity, text);
            type.start = path.end;
            if (slice_length(path.arguments) && depth < MIN(brevity.depth, DEEPEST)) {
                list_ends[depth++] = path.end;
                vec_push(text, *path.arguments.start);
                type.start = path.arguments.start + 1;
            }
        } else {
            vec_push(text, *type.start++);
        }
    }
    return text->count <= limit;
}
