/* The names of Go, Java, JavaScript and Python. */
#include "base/clone_suffix.h"
#include "model/names/name_parts.h"

static bool is_number(Slice word)
{
    const char *at = word.start;
    while (at < word.end && is_digit(*at))
        at++;
    return at > word.start && (at == word.end || *at == '-');
}

static bool is_numbered(Slice word, const char *prefix)
{
    return slice_take(&word, prefix) && is_number(word);
}

static PartKind kind_of(Slice word)
{
    if (slice_is(word, "<locals>") || slice_is(word, "prototype"))
        return PART_NOISE;
    return !slice_length(word) || *word.start == '<' || is_number(word) || is_numbered(word, "func") ||
                   is_numbered(word, "gowrap") || is_numbered(word, "deferwrap") || slice_is(word, "abi0") ||
                   slice_is(word, "abiinternal")
               ? PART_NAMELESS
               : PART_NAMED;
}

/* C has dots in what compilers add to a name, and rows may also be files, DSOs or addresses in them. */
static bool is_plain(Slice text)
{
    static const char *const endings[] = {".c",  ".h",  ".cc", ".cpp", ".cxx", ".hpp",  ".tcc", ".rs",
                                          ".py", ".js", ".ts", ".so",  ".ko",  ".java", ".S"};
    Slice head = {text.start, slice_find_any(text, "[(")};
    if (*text.start == '.' || slice_starts_with(text, "__x86.") || slice_find_any(head, "@") < head.end ||
        slice_find(head, "+0x") < head.end)
        return true;
    const char *version = slice_find(head, ".so.");
    if (length_before_suffix(head.start, slice_length(head), SUFFIX_ANY) < slice_length(head) ||
        (head.end - version > 4 && is_digit(version[4])))
        return true;
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++)
        if (slice_ends_with(text, endings[i]) && slice_find_any(text, "/(") == text.end)
            return true;
    return false;
}

/* Returns the separator for the part after it. */
static const char *take_import_path(Slice *text, NameParts *name)
{
    Slice head = {text->start, slice_find_any(*text, "[(< ")};
    const char *separator = "";
    for (const char *slash; (slash = slice_find_any(head, "/")) < head.end; separator = "/") {
        Slice directory = {head.start, slash}, rest = {slash + 1, head.end};
        if (slice_starts_with(rest, "0x") || name->parts.count == MOST_PARTS)
            break;
        /* The package of rand/v2 is rand. */
        bool has_version = is_numbered((Slice){rest.start, slice_find_any(rest, "./")}, "v");
        if (has_version && slice_find_any(rest, "/") == rest.end)
            break;
        vec_push(&name->parts, (NamePart){.separator = separator, .word = directory, .kind = PART_NOISE});
        text->start = head.start = rest.start;
    }
    return separator;
}

/* Not the index in wasm-function[1], or the key in JavaScript's table["a"]. */
static bool starts_with_type_arguments(Slice text)
{
    return slice_take(&text, "[") && slice_length(text) && !is_digit(*text.start) && !strchr("]\"'", *text.start);
}

static NamePart take_part(Slice *text, bool is_first)
{
    NamePart part = {.is_pointer = slice_take(text, "(*")};
    const char *start = text->start;
    while (slice_length(*text) && !strchr(part.is_pointer ? "()" : ".()", *text->start) &&
           !slice_starts_with(*text, "::") && !slice_starts_with(*text, "/0x") &&
           !((part.is_pointer || !is_first) && text->start > start && starts_with_type_arguments(*text)) &&
           !(text->start > start && slice_starts_with(*text, "<")))
        text->start = is_opening(*text->start) ? skip_group(*text) : text->start + 1;
    part.word = (Slice){start, text->start};
    part.kind = kind_of(part.word);
    if (slice_take(text, "/0x")) /* the address of a hidden Java class */
        text->start = skip_word(*text);
    if (slice_starts_with(*text, "[") || slice_starts_with(*text, "<")) {
        part.arguments = (Slice){text->start, skip_group(*text)};
        text->start = part.arguments.end;
    }
    if (part.is_pointer) {
        slice_take(text, ")");
    } else if (slice_starts_with(*text, "(")) {
        part.parameters = (Slice){text->start, skip_group(*text)};
        text->start = part.parameters.end;
    }
    return part;
}

bool read_dotted_name(Slice text, NameParts *name)
{
    if (is_plain(text))
        return false;
    Slice head = {text.start, slice_find_any(text, "(")};
    const char *space = slice_find_any(head, " ");
    if (space < head.end && slice_ends_with(text, ")") && slice_find_any((Slice){space, head.end}, ".") < head.end)
        name->body.start = text.start = space + 1; /* after Java's return type */
    const char *separator = take_import_path(&text, name);
    for (bool is_first = true;; is_first = false) {
        NamePart part = take_part(&text, is_first);
        part.separator = separator;
        vec_push(&name->parts, part);
        separator = slice_take(&text, ".") ? "." : slice_take(&text, "::") ? "::" : NULL;
        if (!separator || name->parts.count >= MOST_PARTS)
            break;
    }
    name->suffix = text; /* Go's -fm and -range1 after type arguments */
    return !slice_length(text) || *text.start == '-';
}
