/* The names of C++ and Rust, as demanglers and DWARF spell them. */
#include "model/names/name_parts.h"

static const FunctionRole *take_role(Slice *text)
{
    static const FunctionRole roles[] = {
        {"non-virtual thunk to ", "thunk"},
        {"virtual thunk to ", "virtual thunk"},
        {"covariant return thunk to ", "covariant thunk"},
        {"TLS init function for ", "TLS init"},
        {"TLS wrapper function for ", "TLS wrapper"},
        {"transaction clone for ", "transaction clone"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(roles); i++)
        if (slice_take(text, roles[i].words))
            return &roles[i];
    return NULL;
}

static PartKind kind_of(Slice word)
{
    static const char *const noise[] = {"(anonymous namespace)", "__cxx11", "__1", "_V2"};
    for (size_t i = 0; i < ARRAY_LENGTH(noise); i++)
        if (slice_is(word, noise[i]))
            return PART_NOISE;
    if (slice_starts_with(word, "{impl#"))
        return PART_NOISE;
    return slice_starts_with(word, "{") || slice_starts_with(word, "$_") || slice_starts_with(word, "<") ||
                   slice_is(word, "_FUN") || slice_is(word, "__invoke")
               ? PART_NAMELESS
               : PART_NAMED;
}

/* The type of a conversion may have scopes, spaces and brackets. It runs up to the parameters, which are empty. */
static const char *skip_worded_operator(Slice text)
{
    if (slice_take(&text, "new") || slice_take(&text, "delete") || slice_take(&text, "co_await")) {
        slice_take(&text, "[]");
        if (!slice_length(text) || !is_word_byte(*text.start))
            return text.start;
    }
    while (slice_length(text) && !slice_starts_with(text, "[abi:") && !slice_starts_with(text, "(..)") &&
           (!slice_starts_with(text, "()") || slice_starts_with(text, "()()")))
        text.start = skip_token(text);
    return text.start;
}

static const char *skip_part_word(Slice text)
{
    if (slice_take(&text, "operator "))
        return skip_worded_operator(text);
    if (slice_take(&text, "operator\"\" "))
        return skip_word(text);
    slice_take(&text, "~");
    if (slice_starts_with(text, "{") || slice_starts_with(text, "<lambda") || slice_starts_with(text, "<unnamed") ||
        slice_starts_with(text, "(anonymous "))
        return skip_group(text);
    slice_take(&text, "."); /* gcc's ._anon_1 */
    return skip_word(text);
}

static Slice take_group(Slice *text)
{
    Slice group = {text->start, skip_group(*text)};
    text->start = group.end;
    return group;
}

static NamePart take_part(Slice *text)
{
    NamePart part = {.separator = "::", .word = {text->start, skip_part_word(*text)}};
    part.kind = kind_of(part.word);
    text->start = part.word.end;
    if (!slice_length(part.word))
        return part;
    while (slice_starts_with(*text, "[abi:"))
        take_group(text);
    if (slice_starts_with(*text, " <"))
        text->start++;
    if (slice_starts_with(*text, "::<") && !slice_starts_with(*text, "::<impl ") &&
        !slice_starts_with(*text, "::<lambda") && !slice_starts_with(*text, "::<unnamed"))
        text->start += strlen("::");
    if (slice_starts_with(*text, "<"))
        part.arguments = take_group(text);
    if (slice_starts_with(*text, "(")) {
        part.parameters = take_group(text);
        part.parameters.end = text->start = skip_qualifiers(*text);
    }
    return part;
}

static void add_part(NameParts *name, NamePart part)
{
    NamePart *outer = name->parts.count ? &vec_last(&name->parts) : NULL;
    bool is_in_lambda = outer && outer->kind == PART_NAMELESS && !slice_starts_with(outer->word, "{unnamed");
    if (slice_is(part.word, "__invoke") && !is_in_lambda)
        part.kind = PART_NAMED;
    if (is_in_lambda && slice_is(part.word, "operator()"))
        outer->arguments = part.arguments;
    else
        vec_push(&name->parts, part);
}

static const char *find_outside_groups(Slice text, const char *wanted)
{
    while (slice_length(text) && !slice_starts_with(text, wanted))
        text.start = skip_token(text);
    return text.start;
}

static bool is_impl(Slice text)
{
    return slice_starts_with(text, "<") && !slice_starts_with(text, "<lambda") && !slice_starts_with(text, "<unnamed");
}

static Slice without_pointers(Slice type)
{
    while (slice_take(&type, "&") || slice_take(&type, "mut ") || slice_take(&type, "*const ") ||
           slice_take(&type, "*mut ") || slice_take(&type, "dyn "))
        ;
    return type;
}

/* Such as T: the legacy mangling names no instance. */
static bool is_type_parameter(Slice type)
{
    return slice_length(type) == 1 && is_capital(*type.start);
}

/* Of Rust's <Type as Trait> and <impl Trait for Type>, the path that says most: as a rule the type's. */
static Slice read_impl(Slice group, NameParts *name)
{
    Slice inside = {group.start + 1, MAX(group.start + 1, group.end - 1)};
    bool is_trait_first = slice_take(&inside, "impl ");
    const char *joint = is_trait_first ? " for " : " as ";
    Slice left = {inside.start, find_outside_groups(inside, joint)}, right = {left.end, inside.end};
    is_trait_first &= slice_take(&right, joint);
    Slice type = without_pointers(is_trait_first ? right : left), trait = is_trait_first ? left : right;
    if (!name->impl.start) {
        name->impl = inside;
        name->trait = trait;
    }
    if (slice_starts_with(type, "["))
        return slice_of(find_outside_groups((Slice){type.start + 1, type.end}, "; ") < type.end ? "array" : "slice");
    bool is_path = slice_length(type) && (is_word_byte(*type.start) || *type.start == '<') &&
                   !is_type_parameter(type) && !slice_starts_with(type, "fn(") && !slice_starts_with(type, "for<") &&
                   !slice_starts_with(type, "unsafe ") && !slice_starts_with(type, "extern ");
    return is_path ? type : trait;
}

/* A type in an impl may lie in a method of another impl, so what is left of each path waits on a stack. */
static void add_impl(Slice group, NameParts *name)
{
    enum { DEEPEST = 4 };
    Slice paths[DEEPEST] = {read_impl(group, name)};
    for (size_t depth = 1; depth && name->parts.count < MOST_PARTS;) {
        Slice *path = &paths[depth - 1];
        if (is_impl(*path)) {
            Slice inner = take_group(path);
            slice_take(path, "::");
            if (depth < DEEPEST)
                paths[depth++] = read_impl(inner, name);
            continue;
        }
        NamePart part = take_part(path);
        part.parameters = (Slice){0};
        if (slice_length(part.word))
            vec_push(&name->parts, part);
        depth -= !slice_take(path, "::");
    }
}

static bool is_suffix(Slice text)
{
    return !slice_length(text) || *text.start == '@' || slice_starts_with(text, " [clone ") ||
           slice_starts_with(text, "{{") || slice_starts_with(text, " (.") ||
           (*text.start == '.' && !slice_starts_with(text, ".."));
}

/* Steps over the rest of a return type's word. A function that returns a pointer to a function or an array has its
 * name inside the type, as in void (*name<T>(int))(long). */
static void skip_return_type(Slice *text)
{
    if (!slice_starts_with(*text, " (anonymous ") && (slice_take(text, " (") || slice_take(text, "("))) {
        Slice group = {text->start - 1, text->end};
        text->end = MAX(text->start, skip_group(group) - 1);
    } else {
        text->start = skip_token(*text);
    }
}

/* DWARF may have a bare ~Class, which would pass for an inlined constructor. */
static void add_class_of_destructor(NameParts *name)
{
    vec_push(&name->parts, name->parts.items[0]);
    NamePart *owner = name->parts.items;
    *owner = (NamePart){.separator = "", .word = {owner->word.start + 1, owner->word.end}};
}

bool read_colon_name(Slice text, NameParts *name)
{
    enum { MOST_RETURN_TYPE_WORDS = 24 };
    name->role = take_role(&text);
    name->body = text;
    size_t skipped = 0;
    while (skipped < MOST_RETURN_TYPE_WORDS && name->parts.count < MOST_PARTS) {
        NamePart part = {0};
        if (slice_starts_with(text, "decltype (")) {
            text.start += strlen("decltype ");
            take_group(&text);
        } else if (is_impl(text)) {
            name->impl.start = NULL;
            add_impl(take_group(&text), name);
        } else if (part = take_part(&text), slice_length(part.word)) {
            add_part(name, part);
        }
        if (slice_take(&text, "::"))
            continue;
        if (is_suffix(text)) {
            name->suffix = text;
            if (name->parts.count == 1 && slice_length(part.word) > 1 && *part.word.start == '~')
                add_class_of_destructor(name);
            /* Only a template's name has its return type. */
            return slice_length(part.word) && (!skipped || slice_find_any(name->body, "<") < name->body.end);
        }
        skip_return_type(&text);
        skipped++;
        name->parts.count = 0;
        name->body = text;
    }
    return false;
}
