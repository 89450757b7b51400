#include "model/names/name_style.h"

#include "model/names/brief_type.h"

enum { LONGEST_BRIEF_LIST = 160 };

static bool add_list(Slice list, ListDetail detail, uint8_t type_scopes, Buffer *text)
{
    if (detail == LIST_NONE || !slice_length(list))
        return true;
    if (detail == LIST_WHOLE) {
        buffer_add_slice(text, list);
        return true;
    }
    if (slice_length(list) > LONGEST_BRIEF_INPUT)
        return false;
    TypeNameLimits brevity = {detail == LIST_NESTED, type_scopes};
    size_t limit = text->count + LONGEST_BRIEF_LIST;
    vec_push(text, *list.start);
    Slice rest = {list.start + 1, list.end};
    for (bool is_first = true;; is_first = false) {
        Slice item = {rest.start, skip_item(rest)};
        if (*list.start == '<' && !is_first && is_default_argument(item)) {
            text->count--;
        } else if (detail == LIST_FIRST && !is_first) {
            buffer_printf(text, " ..%c", closing_of(*list.start));
            return true;
        } else if (!brief_type(item, brevity, text) || text->count > limit) {
            return false;
        }
        rest.start = item.end;
        if (!slice_take(&rest, ","))
            break;
        buffer_add(text, ",");
    }
    buffer_add_slice(text, rest);
    return true;
}

/* The type in "operator std::string" is spelt like any other. */
static void add_word(Slice word, Buffer *text)
{
    size_t start = text->count;
    if (slice_starts_with(word, "operator ") && brief_type(word, (TypeNameLimits){0}, text))
        return;
    text->count = start;
    brief_word(word, text);
}

static bool add_part(const NamePart *part, NameStyle style, Buffer *text)
{
    buffer_add(text, part->is_pointer ? "(*" : "");
    if (style.parameters == LIST_WHOLE)
        buffer_add_slice(text, part->word);
    else
        add_word(part->word, text);
    if (style.arguments && slice_length(part->arguments) && slice_ends_with(part->word, "<"))
        buffer_add(text, " ");
    if (!add_list(part->arguments, style.arguments, style.type_scopes, text))
        return false;
    buffer_add(text, part->is_pointer ? ")" : "");
    return add_list(part->parameters, style.parameters, style.type_scopes, text);
}

/* " [clone .cold]" is ".cold". The number that LLVM adds to a name that it exports says nothing. */
static void add_suffix(Slice suffix, Buffer *text)
{
    while (slice_take(&suffix, " [clone ") || slice_take(&suffix, " (") || slice_length(suffix)) {
        Slice piece = {suffix.start, slice_find_any(suffix, "])")};
        buffer_add_slice(text, (Slice){piece.start, slice_find(piece, ".llvm.")});
        suffix.start = piece.end + (piece.end < suffix.end);
    }
}

bool name_spell(const NameParts *name, NameStyle style, Buffer *text)
{
    bool is_first = true;
    size_t count = style.named_parts;
    /* Java's constructor is a method like any other, with its class as the one scope. */
    if (count > 1 && count < ALL_PARTS &&
        (slice_is(vec_last(&name->parts).word, "<init>") || slice_is(vec_last(&name->parts).word, "<clinit>")))
        count--;
    for (size_t i = name_parts_first(name, count); i < name->parts.count; i++) {
        const NamePart *part = &name->parts.items[i];
        if (part->kind == PART_NOISE && style.named_parts != ALL_PARTS)
            continue;
        buffer_add(text, is_first ? "" : part->separator);
        if (!add_part(part, style, text))
            return false;
        is_first = false;
    }
    add_suffix(name->suffix, text);
    return true;
}
