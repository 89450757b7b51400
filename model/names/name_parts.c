#include "model/names/name_parts.h"

size_t name_parts_first(const NameParts *name, size_t count)
{
    size_t first = name->parts.count;
    while (first && count)
        count -= name->parts.items[--first].kind == PART_NAMED;
    return first;
}

bool name_is_nameless(const NameParts *name)
{
    const NamePart *first = &name->parts.items[name_parts_first(name, 1)];
    return first->kind != PART_NAMED || (name->parts.count == 1 && slice_is(first->word, "operator()"));
}

/* V8's Builtin:Name and RegExp:/text/, and Go's type:.eq.Type: what follows the tag has no grammar. */
static bool read_tagged_name(Slice text, NameParts *name)
{
    Slice tag = {text.start, skip_word(text)}, rest = {tag.end, text.end};
    if (!slice_length(tag) || !slice_take(&rest, ":") || !slice_length(rest) || *rest.start == ':')
        return false;
    const char *separator = ":";
    if (slice_is(tag, "type") && (slice_take(&rest, ".eq.") || slice_take(&rest, ".hash."))) {
        tag.end = rest.start - 1;
        separator = ".";
        const char *slash = memrchr(rest.start, '/', (size_t)(slice_find_any(rest, "[{") - rest.start));
        rest.start = slash ? slash + 1 : rest.start;
    }
    vec_push(&name->parts, (NamePart){.separator = "", .word = tag});
    vec_push(&name->parts, (NamePart){.separator = separator, .word = rest});
    return slice_length(rest) > 0;
}

static Grammar grammar_of(Slice text)
{
    const char *sign = slice_find_any(text, ".:<(");
    if (slice_starts_with(text, "~"))
        return GRAMMAR_COLONS;
    if (sign == text.end || *text.start == '[' || slice_starts_with(text, "-[") || slice_starts_with(text, "+["))
        return GRAMMAR_PLAIN;
    if (*sign == '.' || slice_starts_with(text, "(*"))
        return GRAMMAR_DOTS;
    if (*text.start == '<' && slice_find(text, "::") == text.end)
        return GRAMMAR_DOTS;
    return GRAMMAR_COLONS;
}

NameParts name_parts(Slice text)
{
    NameParts name = {.body = text};
    if (read_tagged_name(text, &name))
        return name;
    name.parts.count = 0;
    name.grammar = grammar_of(text);
    bool is_read = name.grammar == GRAMMAR_COLONS ? read_colon_name(text, &name)
                                                  : name.grammar == GRAMMAR_DOTS && read_dotted_name(text, &name);
    if (is_read && name.parts.count && name.parts.count < MOST_PARTS && slice_length(vec_last(&name.parts).word)) {
        if (vec_last(&name.parts).kind == PART_NOISE)
            vec_last(&name.parts).kind = PART_NAMED;
        return name;
    }
    vec_free(&name.parts);
    name = (NameParts){.body = text};
    vec_push(&name.parts, (NamePart){.separator = "", .word = text});
    return name;
}

const char *note_start(Slice label)
{
    if (!slice_ends_with(label, ")"))
        return label.end;
    const char *at = label.end;
    size_t depth = 0;
    do {
        at--;
        depth += (size_t)(*at == ')') - (size_t)(*at == '(');
    } while (depth && at > label.start);
    return !depth && at > label.start + 1 && at[-1] == ' ' ? at - 1 : label.end;
}
