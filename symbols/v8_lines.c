#include "symbols/v8_lines.h"

#include "base/text.h"

#include <ctype.h>

/* V8 adds the size of the ELF header that `perf inject` puts before the code. */
enum { SHIFT = 0x40, ENTRY_HEAD = 16, MOST_INLINED = 256 };

/* A function of the source, in whichever tiers. */
typedef struct {
    const char *name;   /* of one of them */
    const char *script; /* NULL if it has none */
} Owner;

struct V8Positions {
    Interner names, scripts;
    VEC(Owner) owners; /* by name */
    Map sole_owner;    /* by position; may be SEVERAL */
    Map owned;         /* by position and owner */
};

/* TAG:TIERname script:line:column */
typedef struct {
    const char *untiered, *script_end;
    bool is_optimized;
    uint32_t line, column;
} Name;

static bool take_last_number(const char *start, const char **end, uint32_t *number)
{
    const char *at = *end;
    while (at > start && isdigit((unsigned char)at[-1]))
        at--;
    if (at == *end || at == start || at[-1] != ':')
        return false;
    *number = (uint32_t)strtoul(at, NULL, 10);
    *end = at - 1;
    return true;
}

static bool parse_name(const char *text, Name *name)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return false;
    const char *tier = colon + 1 + (colon[1] == 'o' && (colon[2] == '*' || colon[2] == '+'));
    *name = (Name){tier + 1, tier + strlen(tier), *tier == '*' || *tier == '+', 0, 0};
    if (!*tier || !strchr("*+^~", *tier) || !take_last_number(tier, &name->script_end, &name->column))
        return false;
    name->untiered += *name->untiered == '\'';
    if (!take_last_number(tier, &name->script_end, &name->line))
        *name = (Name){name->untiered, name->script_end, name->is_optimized, name->column, 0};
    return true;
}

/* Both a function's name and its script's may have spaces. */
static const char *find_script(const Name *name)
{
    const char *fallback = NULL;
    for (const char *at = name->untiered; at < name->script_end; at++) {
        if (*at != ' ')
            continue;
        if (at[1] == '/' || starts_with(at + 1, "file://") || starts_with(at + 1, "node:"))
            return at + 1;
        bool is_accessor = at - name->untiered == 3 && (starts_with(at - 3, "get") || starts_with(at - 3, "set"));
        fallback = fallback || is_accessor ? fallback : at + 1;
    }
    return fallback ? fallback : name->script_end;
}

/* An ES module goes by its URL. */
static const char *script_of(V8Positions *positions, const Name *name)
{
    AUTO_BUFFER path = {0};
    const char *at = find_script(name);
    bool is_url = starts_with(at, "file:///");
    for (at += is_url ? strlen("file://") : 0; at < name->script_end; at++) {
        bool is_escape = is_url && *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        vec_push(&path, is_escape ? (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    return path.count ? intern_string(&positions->scripts, buffer_string(&path)) : NULL;
}

static uint64_t position_of(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

/* With a stride of 0 each file name is a string. Returns whether the entries fill the record and are in order. */
static bool read_with_stride(const JitFunction *function, size_t stride, JitLines *lines)
{
    enum { PADDING = 8 };
    Cursor bytes = function->lines;
    lines->count = 0;
    for (uint64_t left = cursor_u64(&bytes); left; left--) {
        JitLine entry = {.offset = cursor_u64(&bytes) - function->loaded_at - SHIFT};
        entry.line = cursor_u32(&bytes);
        entry.column = cursor_u32(&bytes);
        size_t length = stride ? stride - ENTRY_HEAD - 1 : strnlen((const char *)bytes.at, cursor_left(&bytes));
        cursor_take(&bytes, length);
        if (cursor_u8(&bytes) || bytes.overrun || entry.offset > UINT32_MAX ||
            (lines->count && entry.offset < vec_last(lines).offset))
            return false;
        vec_push(lines, entry);
    }
    return cursor_left(&bytes) < PADDING;
}

/* Freed memory may have zeros, but all entries are then equally long. */
static void read_entries(const JitFunction *function, JitLines *lines)
{
    enum { TRIES = 8 };
    Cursor bytes = function->lines;
    uint64_t count = cursor_u64(&bytes);
    bool is_read = read_with_stride(function, 0, lines);
    size_t longest = count ? (size_t)(cursor_left(&bytes) / count) : 0;
    for (size_t stride = longest; !is_read && stride > ENTRY_HEAD && longest - stride < TRIES; stride--)
        is_read = read_with_stride(function, stride, lines);
    if (!is_read)
        lines->count = 0;
}

static void add_position(V8Positions *positions, uint64_t position, uint32_t owner)
{
    map_set(&positions->owned, position, owner, true);
    map_set_sole(&positions->sole_owner, position, 0, owner);
}

static V8Positions *list_positions(const JitDump *dump)
{
    V8Positions *positions = xcalloc(1, sizeof *positions);
    JitLines lines = {0};
    vec_foreach (function, &dump->functions) {
        Name name;
        if (!parse_name(function->symbol.name, &name))
            continue;
        uint32_t owner = intern(&positions->names, name.untiered, strlen(name.untiered));
        if (owner == positions->owners.count)
            vec_push(&positions->owners, (Owner){function->symbol.name, script_of(positions, &name)});
        add_position(positions, position_of(name.line, name.column), owner);
        if (name.is_optimized)
            continue;
        read_entries(function, &lines);
        vec_foreach (entry, &lines)
            add_position(positions, position_of(entry->line, entry->column), owner);
    }
    vec_free(&lines);
    return positions;
}

static bool owns(const V8Positions *positions, uint32_t owner, const JitLine *entry)
{
    return map_get(&positions->owned, position_of(entry->line, entry->column), owner) != NONE;
}

/* A function that alone has one of the positions. Another script's might have the same by chance. */
typedef struct {
    uint32_t owner;
    const JitLine *evidence;
    bool is_sure;
} InlineCandidate;

typedef VEC(InlineCandidate) InlineCandidates;

/* The host is the first. Two positions make a candidate sure. So does one in the host's script, if nothing points to a
 * function that never had baseline code. */
static void find_candidates(const V8Positions *positions, uint32_t host, const JitLines *lines,
                            InlineCandidates *candidates)
{
    bool is_all_known = true;
    vec_push(candidates, (InlineCandidate){host, lines->items, true});
    vec_foreach (entry, lines) {
        uint32_t owner = map_get(&positions->sole_owner, position_of(entry->line, entry->column), 0);
        is_all_known &= owner != NONE;
        bool is_new = owner < SEVERAL && candidates->count < MOST_INLINED;
        for (size_t i = 0; i < candidates->count && is_new; i++)
            is_new = candidates->items[i].owner != owner;
        if (is_new)
            vec_push(candidates, (InlineCandidate){owner, entry, false});
    }
    vec_foreach (candidate, candidates) {
        candidate->is_sure |=
            is_all_known && positions->owners.items[candidate->owner].script == positions->owners.items[host].script;
        for (const JitLine *entry = lines->items; entry < lines->items + lines->count && !candidate->is_sure; entry++)
            candidate->is_sure =
                (entry->line != candidate->evidence->line || entry->column != candidate->evidence->column) &&
                owns(positions, candidate->owner, entry);
    }
}

static void settle(const V8Positions *positions, const InlineCandidates *candidates, JitLine *entry)
{
    const InlineCandidate *found = NULL;
    vec_foreach (candidate, candidates) {
        if (!owns(positions, candidate->owner, entry))
            continue;
        if (found || !candidate->is_sure)
            return;
        found = candidate;
    }
    const Owner *owner = found ? &positions->owners.items[found->owner] : NULL;
    entry->file = owner ? owner->script : NULL;
    entry->inlined = owner && found != candidates->items ? owner->name : NULL;
}

const char *v8_read_lines(const JitDump *dump, V8Positions **known, const JitFunction *function, JitLines *lines)
{
    Name name;
    if (!parse_name(function->symbol.name, &name) || !name.is_optimized)
        return NULL;
    read_entries(function, lines);
    if (!lines->count)
        return NULL;
    if (!*known)
        *known = list_positions(dump);
    const V8Positions *positions = *known;
    uint32_t host = intern_find(&positions->names, name.untiered, strlen(name.untiered));
    InlineCandidates candidates = {0};
    find_candidates(positions, host, lines, &candidates);
    vec_foreach (entry, lines)
        settle(positions, &candidates, entry);
    vec_free(&candidates);
    return positions->owners.items[host].script;
}

void v8_positions_free(V8Positions *positions)
{
    if (!positions)
        return;
    interner_free(&positions->names);
    interner_free(&positions->scripts);
    vec_free(&positions->owners);
    map_free(&positions->sole_owner);
    map_free(&positions->owned);
    free(positions);
}
