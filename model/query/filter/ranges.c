#include "model/query/filter/ranges.h"

#include "base/sort.h"
#include "base/text.h"
#include "model/profile/id_uses.h"

#include <ctype.h>

static const uint64_t billion = 1000000000;

static void sort_and_join(Ranges *ranges)
{
    sort_by_leading_key(ranges->items, ranges->count, sizeof(Range));
    size_t kept = 0;
    vec_foreach (range, ranges) {
        if (kept && range->start <= ranges->items[kept - 1].end)
            ranges->items[kept - 1].end = MAX(ranges->items[kept - 1].end, range->end);
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

void add_task_number(uint64_t number, Buffer *text)
{
    uint16_t session = (uint16_t)(number >> 32), use = (uint16_t)(number >> USE_SHIFT);
    if (session)
        buffer_printf(text, "%u:", session);
    buffer_printf(text, "%d", (int)(int32_t)(uint32_t)number);
    if (use)
        buffer_printf(text, "#%u", use);
}

void ranges_spell_numbers(WordVec *numbers, Buffer *text)
{
    sort_by_leading_key(numbers->items, numbers->count, sizeof(uint64_t));
    for (size_t first = 0, last; first < numbers->count; first = last + 1) {
        for (last = first; last + 1 < numbers->count && numbers->items[last + 1] <= numbers->items[last] + 1;)
            last++;
        buffer_add(text, first ? "," : "");
        add_task_number(numbers->items[first], text);
        if (numbers->items[last] > numbers->items[first]) {
            buffer_add(text, "-");
            buffer_add_decimal(text, (uint32_t)numbers->items[last], 0);
        }
    }
}

bool ranges_parse_numbers(const char *text, Ranges *ranges, Error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
        char *run = strchr(item, ':') ? strsep(&item, ":") : NULL, *first = strsep(&item, "-");
        char *use_text = first;
        first = strsep(&use_text, "#");
        uint64_t low, high, session = 0, use = 0;
        if ((run && (!parse_unsigned(text_trim(run), UINT16_MAX, &session) || !session)) ||
            (use_text && (!parse_unsigned(text_trim(use_text), UINT16_MAX, &use) || !use)) ||
            !parse_unsigned(text_trim(first), INT32_MAX, &low) ||
            !parse_unsigned(text_trim(item ? item : first), INT32_MAX, &high) || high < low)
            return fail(error, "'%s' is not a list of numbers, such as 0,2-5", text);
        uint64_t above = with_use(session << 32, (uint16_t)use);
        vec_push(ranges, (Range){above | low, (above | high) + 1});
    }
    sort_and_join(ranges);
    return true;
}

/* A decimal number and its unit, in billionths. Doubles would lose the nanoseconds of a long uptime. */
static bool parse_decimal(char *text, const char *unit, uint64_t *value)
{
    text = text_trim(text);
    size_t whole_digits = strspn(text, "0123456789"), digits = whole_digits;
    if (whole_digits > 10)
        return false;
    for (*value = 0; isdigit((unsigned char)*text); text++)
        *value = *value * 10 + (uint64_t)(*text - '0') * billion;
    if (*text == '.') {
        text++;
        for (uint64_t place = billion / 10; isdigit((unsigned char)*text); place /= 10, digits++)
            *value += place * (uint64_t)(*text++ - '0');
    }
    return digits && (text_equal(text, unit) || (!*text && *unit == 's'));
}

/* Seconds from the origin, or with a minus sign before it. */
static bool parse_bound(char *text, uint64_t origin, uint64_t *time)
{
    const bool is_before = *text == '-';
    uint64_t distance;
    if (!parse_decimal(text + is_before, "s", &distance))
        return false;
    *time = is_before ? origin - MIN(origin, distance) : origin + MIN(distance, UINT64_MAX - 1 - origin);
    return true;
}

/* Either bound may be left out. Both are included. `separator` is a place in the text, or NULL. */
static bool parse_seconds(char *text, char *separator, uint64_t origin, Range *range)
{
    if (!separator)
        return false;
    char *last = separator + 1;
    *separator = '\0';
    uint64_t start = 0, end = UINT64_MAX - 1;
    if ((!*text && !*last) || (*text && !parse_bound(text, origin, &start)) ||
        (*last && !parse_bound(last, origin, &end)))
        return false;
    *range = (Range){start, end + 1};
    return start <= end;
}

/* A dash at the start is a minus sign if a number and another dash follow. */
static char *dash_between_bounds(char *text)
{
    char *later = text[0] == '-' && text[1] != '-' ? strchr(text + 1, '-') : NULL;
    return later ? later : strchr(text, '-');
}

static uint64_t at_share(Range time_range, double share)
{
    return share >= 1 ? time_range.end + 1
                      : time_range.start + (uint64_t)((double)(time_range.end - time_range.start) * share);
}

static bool parse_percent(char *text, Range time_range, Range *range)
{
    bool is_slice = strchr(text, '/');
    char *first = strsep(&text, "/-");
    uint64_t from, to, slice = 1;
    if (!parse_decimal(first, "%", &from))
        return false;
    if (is_slice || !text) {
        if ((text && !parse_unsigned(text, billion, &slice)) || !slice || __builtin_mul_overflow(from, slice, &to))
            return false;
        from = to - from;
    } else if (!parse_decimal(text, "%", &to)) {
        return false;
    }
    *range = (Range){at_share(time_range, (double)from / 1e11), at_share(time_range, (double)to / 1e11)};
    return from < to && to <= 100 * billion;
}

bool ranges_parse_time(const char *text, uint64_t first_sample, Range time_range, Ranges *ranges, Error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    bool is_percent = strchr(text, '%'), good = true;
    /* In perf's absolute form a comma joins the bounds and a space parts the ranges. */
    for (char *rest = copy, *item; good && (item = strsep(&rest, is_percent || strchr(text, '-') ? ", " : " "));) {
        Range range;
        if (!*item)
            continue;
        good = is_percent          ? parse_percent(item, time_range, &range)
               : strchr(item, ',') ? parse_seconds(item, strchr(item, ','), 0, &range)
                                   : parse_seconds(item, dash_between_bounds(item), first_sample, &range);
        if (good)
            vec_push(ranges, range);
    }
    sort_and_join(ranges);
    return (good && ranges->count) ||
           fail(error,
                "'%s' is not a time range: give 2-3 (seconds from the start), 81.5,82 (absolute), 0%%-10%% or 10%%/2",
                text);
}

uint64_t ranges_overlap(const Ranges *ranges, Range time_range)
{
    uint64_t overlap = 0;
    size_t after = vec_count_up_to(ranges, start, time_range.start);
    for (size_t i = after ? after - 1 : 0; i < ranges->count && ranges->items[i].start < time_range.end; i++) {
        uint64_t start = MAX(ranges->items[i].start, time_range.start), end = MIN(ranges->items[i].end, time_range.end);
        overlap += end - MIN(start, end);
    }
    return overlap;
}

const char *const state_names[] = {"running", "blocked", "preempted", NULL};

bool states_parse(const char *text, unsigned *states, Error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    *states = 0;
    for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
        unsigned state = 0;
        for (item = text_trim(item); state_names[state] && !text_equal(state_names[state], item);)
            state++;
        if (!state_names[state])
            return fail(error, "'%s' is not one of running|blocked|preempted", item);
        *states |= 1U << state;
    }
    return true;
}
