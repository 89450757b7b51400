#include "model/query/spans/log_file.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/file.h"
#include "base/text.h"

enum { SECOND_DECIMALS = 9 };

static const uint64_t longest_file = 1ULL << 31;

static char *unquote(char *text)
{
    const size_t length = strlen(text);
    if (length < 2 || *text != '"' || text[length - 1] != '"')
        return text;
    char *out = text;
    for (const char *in = text + 1; in < text + length - 1; in++) {
        in += in[0] == '"' && in[1] == '"' && in + 2 < text + length;
        *out++ = *in;
    }
    *out = '\0';
    return text;
}

/* Cuts the next column off, and returns in `separator` what ended it: a comma, a semicolon, 0 at the
 * end of the line, or else the start of the next column. */
static char *take_column(char **rest, char *separator)
{
    char *column = *rest, *end = column + strcspn(column, " \t,;"), *next = end + strspn(end, " \t");
    *separator = *next;
    if (*next && strchr(",;", *next))
        next++;
    *rest = next + strspn(next, " \t");
    *end = '\0';
    return unquote(column);
}

static bool parse_time(const char *text, uint64_t *time)
{
    Decimal seconds;
    if (!decimal_parse(text, &seconds) || seconds.whole >= INT64_MAX / power_of_ten(SECOND_DECIMALS))
        return false;
    *time = decimal_to_fixed(seconds, SECOND_DECIMALS);
    return true;
}

/* A spreadsheet's error, such as #N/A, stands before a time. */
static bool is_comment(const char *first, const char *second)
{
    uint64_t time;
    return *first == '#' && !(isupper((unsigned char)first[1]) && parse_time(second, &time));
}

/* A table may have empty columns at its end. */
static char *take_label(char *rest, char separator)
{
    size_t length = strlen(rest);
    while (length && separator && strchr(",;", separator) && rest[length - 1] == separator)
        rest[--length] = '\0';
    return unquote(rest);
}

/* A span on the file's clock is added, unless the line is a comment, or the first and names the columns. */
static bool read_line(char *line, Spans *spans, Error *error)
{
    char first_separator, second_separator;
    const char *start = take_column(&line, &first_separator), *end = take_column(&line, &second_separator);
    if (is_comment(start, end))
        return true;
    if (!spans->items.count && strncasecmp(start, "start", strlen("start")) == 0 &&
        strncasecmp(end, "end", strlen("end")) == 0)
        return true;
    if (first_separator == ',' && second_separator && second_separator != ',' && isdigit((unsigned char)*line))
        return fail(error, "its commas may be decimal marks; write the seconds with a point, as in 81.5");
    Range time;
    if (!*end)
        return fail(error, "it does not have the form START END [LABEL]");
    if (!parse_time(start, &time.start) || !parse_time(end, &time.end))
        return fail(error, "'%.40s' is not a time in seconds; a line is START END [LABEL], as in 81.5 81.7 GET",
                    parse_time(start, &time.start) ? end : start);
    if (time.end < time.start)
        return fail(error, "it ends at %.40s, before its start; the second column is a time, not a duration", end);
    const char *label = take_label(line, second_separator);
    vec_push(&spans->items, (Interval){time.start, time.end - time.start, .thread = NONE});
    vec_push(&spans->labels, intern(&spans->texts, label, strlen(label)));
    return true;
}

static bool read_lines(Buffer *contents, Spans *spans, Error *error)
{
    if (contents->count && memchr(contents->items, '\0', contents->count))
        return fail(error, "it has zero bytes, so it is UTF-16 or no text; save it as UTF-8");
    size_t number = 0, lines = 1;
    vec_foreach (byte, contents)
        lines += *byte == '\n';
    vec_reserve(&spans->items, lines);
    for (char *rest = buffer_string(contents), *line; (line = text_next_line(&rest));) {
        number++;
        line = text_trim(text_skip_bom(line));
        if (line[strspn(line, " \t,;\"")] && !read_line(line, spans, error))
            return fail(error, "line %zu: %s", number, error->text);
    }
    return spans->items.count || fail(error, "it has no line START END [LABEL]");
}

/* Moves the spans to the profile's times. If none is recorded, the log has another clock. */
static bool line_up(const Profile *profile, Spans *spans, Error *error)
{
    const uint64_t shift = profile_run(profile)->time_shift, first = spans->items.items->start;
    size_t outside = 0;
    vec_foreach (span, &spans->items) {
        span->start += shift;
        outside += !span_is_recorded(profile, span);
    }
    if (outside == spans->items.count)
        return fail(error,
                    "none of its spans lies in the recording, whose clock runs from %.3f to %.3f; the first starts at "
                    "%.3f. Log and record with one clock, such as CLOCK_MONOTONIC",
                    (double)(profile->start_time - shift) / 1e9, (double)(profile->end_time - shift) / 1e9,
                    (double)first / 1e9);
    if (outside)
        buffer_printf(&spans->origin, "; %zu lie%s outside the recording", outside, outside == 1 ? "s" : "");
    return true;
}

bool spans_read_log(const Profile *profile, const char *path, Spans *spans, Error *error)
{
    if (profile->has_several_sessions)
        return fail(error, "--spans file: each run has its own clock, so open one of them");
    AUTO_BUFFER contents = {0};
    if (!file_read_whole(path, longest_file, &contents))
        return fail(error, "--spans: %s: %s", path, file_problem(errno));
    buffer_printf(&spans->origin, "a line of %s, and covers all threads", path_base(path));
    return (read_lines(&contents, spans, error) && line_up(profile, spans, error)) ||
           fail(error, "--spans: %s: %s", path, error->text);
}
