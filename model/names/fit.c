#include "model/names/fit.h"

#include "base/text.h"
#include "model/names/name_style.h"

#include <wchar.h>

static const char dots[] = "..";

enum { DOTS_WIDTH = sizeof dots - 1 };

/* Steps over a character, and returns its width. */
static int take_character(Slice *text)
{
    const char *start = text->start;
    if ((unsigned char)*start < 0x80) {
        text->start++;
        return 1;
    }
    int32_t character = utf8_next(&text->start);
    text->start = MIN(text->start, text->end);
    int width = character < 0 || is_control(character) ? -1 : wcwidth((wchar_t)character);
    return width < 0 ? (int)(text->start - start) : width;
}

static bool fits(Slice text, int width)
{
    while (slice_length(text) && width >= 0)
        width -= take_character(&text);
    return width >= 0;
}

static bool add_if_it_fits(Slice text, int width, Buffer *out)
{
    bool does_fit = fits(text, width);
    if (does_fit)
        buffer_add_slice(out, text);
    return does_fit;
}

/* Where there is no room for a letter and the dots, a letter says more. */
static void add_initial(Slice text, int width, Buffer *out)
{
    Slice initial = text;
    int used = take_character(&text);
    initial.end = text.start;
    if (used <= width && !is_opening(*initial.start) && !is_closing(*initial.start) && *initial.start != ':') {
        buffer_add_slice(out, initial);
        width -= used;
    }
    buffer_repeat(out, '.', (size_t)MIN(width, DOTS_WIDTH));
}

/* Keeps as much of the start as leaves room for the dots, and for closing the brackets that are then open. */
static void add_cut(Slice text, int width, Buffer *out)
{
    AUTO_BUFFER closers = {0};
    Slice rest = text;
    for (int used = 0; slice_length(rest);) {
        Slice next = rest;
        const char *after_operator = skip_operator(rest);
        bool has_sign = after_operator > rest.start && used + (after_operator - rest.start) + DOTS_WIDTH <= width;
        bool opens = is_opening(*rest.start), closes = closers.count && *rest.start == vec_last(&closers);
        if (opens && slice_ends_with((Slice){text.start, rest.start}, "operator"))
            break;
        next.start = has_sign ? after_operator : next.start;
        used += has_sign ? (int)(after_operator - rest.start) : take_character(&next);
        /* An opening bracket needs something to show. */
        if (used + DOTS_WIDTH + (int)closers.count + 2 * opens - closes > width)
            break;
        if (opens)
            vec_push(&closers, closing_of(*rest.start));
        closers.count -= closes;
        rest = next;
    }
    Slice kept = {text.start, rest.start};
    if (!slice_length(kept)) {
        add_initial(text, width, out);
        return;
    }
    while (slice_length(kept) > 1 && (slice_ends_with(kept, ".") || slice_ends_with(kept, " ") ||
                                      (slice_ends_with(kept, ":") && *kept.start != ':')))
        kept.end--;
    buffer_add_slice(out, kept);
    buffer_add(out, dots);
    while (closers.count)
        vec_push(out, closers.items[--closers.count]);
}

/* In dso+0xstart, the address is what tells one from another. */
static bool add_address(Slice text, int width, Buffer *out)
{
    Slice address = {slice_find(text, "+0x"), text.end}, dso = {text.start, address.start};
    if (!slice_length(address) || !slice_length(dso) || skip_word((Slice){address.start + 1, text.end}) < text.end ||
        !fits(address, width - DOTS_WIDTH - 1))
        return false;
    add_cut(dso, width - (int)slice_length(address), out);
    buffer_add_slice(out, address);
    return true;
}

static Slice spelt(const NameParts *name, NameStyle style, bool is_marked, Buffer *draft)
{
    draft->count = 0;
    /* Without its class, a destructor would pass for an inlined function. */
    if (!is_marked && slice_starts_with(name->parts.items[name_parts_first(name, style.named_parts)].word, "~"))
        buffer_add(draft, "::");
    if (!name_spell(name, style, draft))
        return (Slice){0};
    const char *start = buffer_string(draft);
    return (Slice){start, start + draft->count};
}

static void add_shortened(Slice label, bool is_marked, int width, Buffer *out)
{
    Slice bare = {label.start, note_start(label)};
    NameParts name = name_parts(bare);
    AUTO_BUFFER draft = {0};
    bool is_done = false;
    if (bare.end < label.end && name_is_nameless(&name)) {
        Slice place = {bare.end + 1, label.end};
        if (!add_if_it_fits(place, width, out) && !add_if_it_fits((Slice){place.start + 1, place.end - 1}, width, out))
            add_cut((Slice){place.start + 1, place.end - 1}, width, out);
        is_done = true;
    }
    is_done = is_done || add_if_it_fits(bare, width, out) || add_if_it_fits(name.body, width, out);
    const NameStyle with_lists[] = {{ALL_PARTS, LIST_NESTED, LIST_NESTED},
                                    {ALL_PARTS, LIST_BRIEF, LIST_BRIEF},
                                    {ALL_PARTS, LIST_NONE, LIST_BRIEF},
                                    {ALL_PARTS, LIST_NONE, LIST_NONE}};
    for (size_t i = 0; i < ARRAY_LENGTH(with_lists) && !is_done; i++) {
        Slice text = spelt(&name, with_lists[i], is_marked, &draft);
        is_done = text.start && add_if_it_fits(text, width, out);
    }
    for (size_t count = name.parts.count; count && !is_done; count--)
        is_done =
            add_if_it_fits(spelt(&name, (NameStyle){.named_parts = (uint8_t)count}, is_marked, &draft), width, out);
    if (!is_done) {
        Slice own = spelt(&name, (NameStyle){.named_parts = 1}, is_marked, &draft);
        if (!add_address(own, width, out))
            add_cut(own, width, out);
    }
    vec_free(&name.parts);
}

void name_fit(const char *label, int width, Buffer *text)
{
    Slice rest = slice_of(label);
    if (width <= 0 || add_if_it_fits(rest, width, text))
        return;
    slice_take(&rest, "?");
    bool is_marked = slice_take(&rest, "~");
    int marks = MIN((int)(rest.start - label), width);
    vec_append(text, label, (size_t)marks);
    if (width > marks && slice_length(rest))
        add_shortened(rest, is_marked, width - marks, text);
}
