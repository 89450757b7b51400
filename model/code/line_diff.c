/* Patience diff: lines that each text has just once are paired first, so that braces and other common lines cannot
 * pair one function with another. */
#include "model/code/line_diff.h"

#include "base/intern.h"
#include "base/map.h"
#include "base/range.h"

/* Lines of both texts that are still to be paired. */
typedef struct {
    Range from, to;
} Gap;

typedef struct {
    uint32_t from, to;
    uint32_t previous; /* in the longest rising sequence of pairs that ends here */
} Pair;

typedef struct {
    uint32_t to, pair;
} SequenceEnd;

typedef struct {
    uint32_t *from, *to; /* by line; equal for equal texts */
    uint32_t *result;
    VEC(Gap) gaps;
} Diff;

static uint32_t *number_texts(const SourceText *text, Interner *texts)
{
    uint32_t *ids = indices_new(text->starts.count + 1);
    for (uint32_t number = 1; number <= text->starts.count; number++) {
        const char *line = source_text_line(text, number);
        line += strspn(line, " ");
        ids[number] = intern(texts, line, strlen(line));
    }
    return ids;
}

static Map find_unique(const uint32_t *ids, Range lines)
{
    Map places = {0};
    for (uint32_t line = (uint32_t)lines.start; line < lines.end; line++)
        map_set_sole(&places, ids[line], 0, line);
    return places;
}

/* Pairs as many unique lines as keep their order, and notes the gaps between them. */
static void pair_unique_lines(Diff *diff, Gap gap)
{
    Map in_from = find_unique(diff->from, gap.from), in_to = find_unique(diff->to, gap.to);
    VEC(Pair) pairs = {0};
    VEC(SequenceEnd) ends = {0}; /* of the best sequence of each length */
    for (uint32_t line = (uint32_t)gap.from.start; line < gap.from.end; line++) {
        uint32_t to = map_get(&in_to, diff->from[line], 0);
        if (to >= SEVERAL || map_get(&in_from, diff->from[line], 0) != line)
            continue;
        size_t length = vec_count_up_to(&ends, to, to);
        if (length == ends.count)
            vec_push(&ends, {0, 0});
        ends.items[length].to = to;
        ends.items[length].pair = vec_next_index(&pairs);
        vec_push(&pairs, (Pair){line, to, length ? ends.items[length - 1].pair : NONE});
    }
    for (uint32_t at = ends.count ? vec_last(&ends).pair : NONE; at != NONE; at = pairs.items[at].previous) {
        Pair pair = pairs.items[at];
        diff->result[pair.from] = pair.to;
        vec_push(&diff->gaps, (Gap){{pair.from + 1ULL, gap.from.end}, {pair.to + 1ULL, gap.to.end}});
        gap.from.end = pair.from;
        gap.to.end = pair.to;
    }
    if (ends.count)
        vec_push(&diff->gaps, gap);
    map_free(&in_from);
    map_free(&in_to);
    vec_free(&pairs);
    vec_free(&ends);
}

static bool has_lines(Gap gap)
{
    return gap.from.start < gap.from.end && gap.to.start < gap.to.end;
}

static void pair_equal_ends(Diff *diff, Gap gap)
{
    while (has_lines(gap) && diff->from[gap.from.start] == diff->to[gap.to.start])
        diff->result[gap.from.start++] = (uint32_t)gap.to.start++;
    while (has_lines(gap) && diff->from[gap.from.end - 1] == diff->to[gap.to.end - 1])
        diff->result[--gap.from.end] = (uint32_t)--gap.to.end;
}

uint32_t *line_diff(const SourceText *from, const SourceText *to)
{
    Interner texts = {0};
    AUTO_FREE uint32_t *from_ids = number_texts(from, &texts), *to_ids = number_texts(to, &texts);
    Diff diff = {from_ids, to_ids, .result = xcalloc(from->starts.count + 1, sizeof(uint32_t))};
    vec_push(&diff.gaps, (Gap){{1, from->starts.count + 1}, {1, to->starts.count + 1}});
    while (diff.gaps.count) {
        Gap gap = diff.gaps.items[--diff.gaps.count];
        size_t others = diff.gaps.count;
        if (has_lines(gap))
            pair_unique_lines(&diff, gap);
        if (diff.gaps.count == others)
            pair_equal_ends(&diff, gap);
    }
    vec_free(&diff.gaps);
    interner_free(&texts);
    return diff.result;
}
