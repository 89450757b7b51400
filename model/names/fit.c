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

/* Keeps as much of the start as leaves room for the dots. A group in brackets stays or goes as a whole, unless it
 * comes first, or is part of a /regular expression/, which is often one long group. */
static void add_cut(Slice text, int width, Buffer *out)
{
    bool is_enclosed = is_opening(*text.start), keeps_groups = *text.start != '/';
    Slice rest = {text.start + is_enclosed, text.end};
    for (int room = width - DOTS_WIDTH - 2 * is_enclosed; slice_length(rest);) {
        Slice next = rest;
        bool is_group = keeps_groups && is_opening(*rest.start);
        const char *end = MAX(is_group ? skip_group(rest) : skip_operator(rest), rest.start + 1);
        int left = room;
        while (next.start < end && left >= 0)
            left -= take_character(&next);
        if (left < 0 && skip_operator(rest) > rest.start) { /* its letters, but no part of its sign */
            rest.start += CLAMP(room, 0, (int)strlen("operator"));
            break;
        }
        if (left < 0 || (is_enclosed && *rest.start == closing_of(*text.start)))
            break;
        room = left;
        rest = next;
    }
    Slice kept = {text.start, rest.start};
    while (slice_length(kept) && strchr(".: ", kept.end[-1]))
        kept.end--;
    if (slice_length(kept) <= is_enclosed) {
        add_initial(text, width, out);
        return;
    }
    buffer_add_slice(out, kept);
    buffer_add(out, dots);
    if (is_enclosed)
        vec_push(out, closing_of(*text.start));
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

/* Of "<anonymous> (app.js:12)", the note is what matters. */
static void add_place(Slice note, int width, Buffer *out)
{
    Slice place = {note.start + 1, note.end - 1};
    if (!add_if_it_fits(note, width, out) && !add_if_it_fits(place, width, out))
        add_cut(place, width, out);
}

static void add_with_less_detail(NameParts *name, bool is_marked, int width, Buffer *out)
{
    static const NameStyle styles[] = {{ALL_PARTS, LIST_NESTED, LIST_NESTED, 0},
                                       {ALL_PARTS, LIST_BRIEF, LIST_BRIEF, 0},
                                       {ALL_PARTS, LIST_NONE, LIST_BRIEF, 0},
                                       {ALL_PARTS, LIST_NONE, LIST_NONE, 0}};
    AUTO_BUFFER draft = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(styles); i++) {
        Slice text = spelt(name, styles[i], is_marked, &draft);
        if (text.start && add_if_it_fits(text, width, out))
            return;
    }
    Slice suffix = name->suffix;
    /* A clone's suffix only tells namesakes apart. */
    name->suffix = slice_starts_with(suffix, "@") ? suffix : (Slice){0};
    for (size_t count = name->parts.count; count; count--)
        if (add_if_it_fits(spelt(name, (NameStyle){.named_parts = (uint8_t)count}, is_marked, &draft), width, out))
            return;
    Slice own = spelt(name, (NameStyle){.named_parts = 1}, is_marked, &draft);
    if (!add_address(own, width, out))
        add_cut(own, width, out);
}

static void add_shortened(Slice label, bool is_marked, int width, Buffer *out)
{
    Slice bare = {label.start, note_start(label)};
    NameParts name = name_parts(bare);
    if (bare.end < label.end && name_is_nameless(&name))
        add_place((Slice){bare.end + 1, label.end}, width, out);
    else if (!add_if_it_fits(bare, width, out))
        add_with_less_detail(&name, is_marked, width, out);
    vec_free(&name.parts);
}

void name_fit(const char *label, int width, Buffer *text)
{
    Slice rest = slice_of(label);
    if (width <= 0 || add_if_it_fits(rest, width, text))
        return;
    slice_take(&rest, "?");
    slice_take(&rest, "^");
    bool is_marked = slice_take(&rest, "~");
    int marks = MIN((int)(rest.start - label), width);
    vec_append(text, label, (size_t)marks);
    if (width > marks && slice_length(rest))
        add_shortened(rest, is_marked, width - marks, text);
}

bool name_fit_with_scope(const char *label, int width, Buffer *text)
{
    enum { LEAST_OF_SCOPE = 4 }; /* with its separator */
    AUTO_BUFFER fitted = {0};
    AUTO_BUFFER draft = {0};
    name_fit(label, width, &fitted);
    const size_t marks = strspn(label, "?^~");
    const int room = width - (int)marks - DOTS_WIDTH;
    const Slice whole = slice_of(label + marks);
    NameParts name = name_parts((Slice){whole.start, note_start(whole)});
    Slice kept = spelt(&name, (NameStyle){.named_parts = 2}, true, &draft);
    vec_free(&name.parts);
    if (!kept.start || fits(kept, width - (int)marks))
        return false;
    while (slice_length(kept) && !fits(kept, room))
        take_character(&kept);
    if (slice_length(kept) + marks < fitted.count + LEAST_OF_SCOPE)
        return false;
    buffer_printf(text, "%.*s%s%.*s", (int)marks, label, dots, (int)slice_length(kept), kept.start);
    return true;
}
