#include "model/names/difference.h"

Slice shared_start(Slice a, Slice b)
{
    enum { BLOCK = 256 };
    size_t length = 0, most = MIN(slice_length(a), slice_length(b));
    while (length + BLOCK <= most && memcmp(a.start + length, b.start + length, BLOCK) == 0)
        length += BLOCK;
    while (length < most && a.start[length] == b.start[length])
        length++;
    return (Slice){a.start, a.start + length};
}

/* Goes back to just after one of the `stops` that is not in a nested group. NULL if none is near. */
static const char *back_to(const char *stops, const char *start, const char *at)
{
    const char *limit = at - MIN((size_t)(at - start), (size_t)LONGEST_BRIEF_INPUT);
    for (size_t depth = 0; at > limit; at--) {
        char byte = at[-1];
        if (!depth && strchr(stops, byte))
            return at;
        if (is_closing(byte) && !(at - 1 > start && at[-2] == '-'))
            depth++;
        else if (is_opening(byte) && depth)
            depth--;
    }
    return NULL;
}

/* Go spells out structs, whose fields are items too. Rust's [u8; 16] is one item, with its brackets. */
static Slice item_around(Slice name, const char *at, bool is_go)
{
    const char *start = back_to(is_go ? "([{,;" : "<(,", name.start, at);
    if (!start)
        return (Slice){0};
    Slice item = {start, start + MIN((size_t)(name.end - start), (size_t)LONGEST_BRIEF_INPUT + 1)};
    slice_take(&item, " ");
    item.end = skip_item(item);
    if (is_go)
        item.end = slice_find_any((Slice){MIN(MAX(at, item.start), item.end), item.end}, ";");
    return item;
}

static bool is_constant(Slice item)
{
    return slice_length(item) &&
           (is_digit(*item.start) || *item.start == '-' || slice_is(item, "true") || slice_is(item, "false"));
}

Difference difference_at(const NameParts *parts, size_t offset, TypeNameLimits brevity)
{
    Slice name = parts->body;
    bool is_go = parts->grammar == GRAMMAR_DOTS;
    const char *at = name.start + offset;
    if (at >= name.end)
        return (Difference){0};
    Slice item = item_around(name, at + (*at == ','), is_go);
    const char *list = is_constant(item) ? back_to("<([", name.start, item.start) : NULL;
    Slice owner = list ? item_around(name, list - 1, is_go) : (Slice){0};
    brevity.depth = slice_length(owner) ? 1 : brevity.depth;
    return (Difference){slice_length(owner) ? owner : item, brevity};
}
