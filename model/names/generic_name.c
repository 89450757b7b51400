#include "model/names/generic_name.h"

#include "model/names/name_parts.h"

static void add_elided(char opening, Buffer *text)
{
    buffer_printf(text, "%c..%c", opening, closing_of(opening));
}

static bool is_rust(const NameParts *name)
{
    return name->impl.start != NULL;
}

/* Rust's impls stay as they are, but for the types in them. Returns whether any were dropped. */
static bool add_rust_name(Slice name, Buffer *text)
{
    bool is_instance = false;
    for (Slice rest = name; slice_length(rest);) {
        bool follows_word = rest.start > name.start && is_word_byte(rest.start[-1]);
        if (slice_starts_with(rest, "::<") && !slice_starts_with(rest, "::<impl ")) {
            rest.start += strlen("::");
            follows_word = true;
        }
        char byte = *rest.start;
        if ((byte == '<' && follows_word) || byte == '[' || (byte == '(' && !slice_starts_with(rest, "()"))) {
            add_elided(byte, text);
            rest.start = skip_group(rest);
            is_instance = true;
        } else {
            vec_push(text, *rest.start++);
        }
    }
    return is_instance;
}

/* A lambda's parameters, and the type of a conversion, may be those of the instance. */
static void add_word(Slice word, bool is_in_instance, Buffer *text)
{
    Slice rest = word;
    if (is_in_instance && slice_take(&rest, "{lambda(")) {
        buffer_add(text, "{lambda(..)");
        word.start = skip_group((Slice){rest.start - 1, word.end});
    } else if (is_in_instance && slice_take(&rest, "operator ") && !slice_is(rest, "bool") &&
               !slice_starts_with(rest, "new") && !slice_starts_with(rest, "delete") && !slice_is(rest, "co_await")) {
        word = slice_of("operator T");
    }
    buffer_add_slice(text, word);
}

static bool add_parts(const NameParts *name, Buffer *text)
{
    bool is_instance = false;
    vec_foreach (part, &name->parts) {
        buffer_add(text, part > name->parts.items ? part->separator : "");
        buffer_add(text, part->is_pointer ? "(*" : "");
        add_word(part->word, is_instance, text);
        if (slice_length(part->arguments)) {
            buffer_add(text, slice_ends_with(part->word, "<") ? " " : "");
            add_elided(*part->arguments.start, text);
            is_instance = true;
        }
        buffer_add(text, part->is_pointer ? ")" : "");
        Slice parameters = part->parameters;
        if (is_instance && slice_length(parameters)) {
            add_elided('(', text);
            parameters.start = skip_group(parameters);
        }
        if (slice_length(parameters))
            buffer_add_slice(text, parameters);
    }
    return is_instance;
}

void generic_name(const char *name, Buffer *text)
{
    Slice whole = slice_of(name);
    NameParts parts = name_parts(whole);
    size_t start = text->count;
    if (parts.role)
        buffer_add(text, parts.role->words);
    bool is_instance =
        is_rust(&parts) ? add_rust_name((Slice){parts.body.start, parts.suffix.start}, text) : add_parts(&parts, text);
    if (!is_instance) {
        text->count = start;
        buffer_add_slice(text, whole);
    } else if (slice_starts_with(parts.suffix, "@") || slice_starts_with(parts.suffix, "-")) {
        buffer_add_slice(text, parts.suffix);
    }
    vec_free(&parts.parts);
}
