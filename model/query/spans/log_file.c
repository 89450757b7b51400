#include "model/query/spans/log_file.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/decimal.h"
#include "base/file.h"
#include "base/text.h"
#include "base/workers.h"

static const uint64_t longest_file = 1ULL << 31;

/* These run for each byte of a long log, where calls of the C library would cost several times as much. */
static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_separator(char c)
{
    return c == ',' || c == ';';
}

static inline char *skip_blanks(char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static char *unquote(char *text)
{
    const size_t length = *text == '"' ? strlen(text) : 0;
    if (length < 2 || text[length - 1] != '"')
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
    char *column = *rest, *end = column;
    while (*end && !is_blank(*end) && !is_separator(*end))
        end++;
    char *next = skip_blanks(end);
    *separator = *next;
    *rest = skip_blanks(next + is_separator(*next));
    *end = '\0';
    return unquote(column);
}

/* A spreadsheet's error, such as #N/A, stands before a time. */
static bool is_comment(const char *first, const char *second)
{
    uint64_t time;
    return *first == '#' && !(isupper((unsigned char)first[1]) && seconds_parse(second, &time));
}

/* A table may have empty columns at its end. */
static char *take_label(char *rest, char separator)
{
    size_t length = is_separator(separator) ? strlen(rest) : 0;
    while (length && rest[length - 1] == separator)
        rest[--length] = '\0';
    return unquote(rest);
}

/* Some whole lines of the log, which one thread reads. */
typedef struct {
    char apart[CACHE_LINE];
    const char *log;
    char *rest;
    const char *end;
    bool may_name_columns; /* as no span has come yet */
    size_t line_count;
    SpanVec spans;
    Error error; /* of the last line, or empty */
} LogPart;

/* A span on the file's clock is added, unless the line is a comment, or the first and names the columns. */
static bool read_line(char *line, LogPart *part)
{
    Error *error = &part->error;
    char first_separator, second_separator;
    const char *start = take_column(&line, &first_separator), *end = take_column(&line, &second_separator);
    if (is_comment(start, end))
        return true;
    if (part->may_name_columns && strncasecmp(start, "start", strlen("start")) == 0 &&
        strncasecmp(end, "end", strlen("end")) == 0)
        return true;
    if (first_separator == ',' && second_separator && second_separator != ',' && isdigit((unsigned char)*line))
        return fail(error, "its commas may be decimal marks; write the seconds with a point, as in 81.5");
    Range time;
    if (!*end)
        return fail(error, "it does not have the form START END [LABEL]");
    if (!seconds_parse(start, &time.start) || !seconds_parse(end, &time.end))
        return fail(error, "'%.40s' is not a time in seconds; a line is START END [LABEL], as in 81.5 81.7 GET",
                    seconds_parse(start, &time.start) ? end : start);
    if (time.end < time.start)
        return fail(error, "it ends at %.40s, before its start; the second column is a time, not a duration", end);
    const char *label = take_label(line, second_separator);
    vec_push(&part->spans, (Span){time.start, time.end - time.start, NONE, (uint32_t)(label - part->log)});
    part->may_name_columns = false;
    return true;
}

static bool has_text(const char *line)
{
    while (is_blank(*line) || is_separator(*line) || *line == '"')
        line++;
    return *line;
}

/* False at the part's end, and after an error. */
static bool read_next_line(LogPart *part)
{
    if (part->rest >= part->end || *part->error.text)
        return false;
    part->line_count++;
    char *line = text_skip_bom(text_next_line(&part->rest));
    line = text_trim_up_to(line, part->rest);
    return !has_text(line) || read_line(line, part);
}

static void read_part(void *parts, size_t index, size_t worker)
{
    (void)worker;
    while (read_next_line(&((LogPart *)parts)[index]))
        continue;
}

/* Pages that stay untouched cost nothing. */
static void make_room(LogPart *part)
{
    enum { SHORTEST_USUAL_LINE = 16 };
    vec_reserve(&part->spans, (size_t)(part->end - part->rest) / SHORTEST_USUAL_LINE);
}

/* Gives each part but the first its share of what that has left. */
static void share_lines(LogPart *parts, size_t count)
{
    make_room(parts);
    const size_t share = (size_t)(parts->end - parts->rest) / count;
    for (size_t i = count; --i;) {
        char *from = parts->rest + i * share,
             *line_end = from < parts->end ? memchr(from, '\n', (size_t)(parts->end - from)) : NULL;
        if (!line_end)
            continue;
        parts[i] = (LogPart){.log = parts->log, .rest = line_end + 1, .end = parts->end};
        parts->end = parts[i].rest;
        make_room(&parts[i]);
    }
}

static bool read_parts(const SpanSearch *search, Spans *spans, Error *error)
{
    enum { SMALLEST_PART = 1 << 18 };
    const size_t size = spans->log.count, count = CLAMP(size / SMALLEST_PART, 1, search->workers);
    char *log = buffer_string(&spans->log);
    if (memchr(log, '\0', size))
        return fail(error, "it has zero bytes, so it is UTF-16 or no text; save it as UTF-8");
    AUTO_FREE LogPart *parts = xcalloc(count, sizeof *parts);
    *parts = (LogPart){.log = log, .rest = log, .end = log + size, .may_name_columns = true};
    while (parts->may_name_columns && read_next_line(parts))
        continue;
    share_lines(parts, count);
    workers_run(count, count, read_part, parts);
    spans->items = parts->spans;
    bool good = true;
    for (size_t i = 0, line = 0; i < count; i++) {
        line += parts[i].line_count;
        good = good && (!*parts[i].error.text || fail(error, "line %zu: %s", line, parts[i].error.text));
        if (i) {
            vec_append(&spans->items, parts[i].spans.items, parts[i].spans.count);
            vec_free(&parts[i].spans);
        }
    }
    return good && (spans->items.count || fail(error, "it has no line START END [LABEL]"));
}

/* Moves the spans to the profile's times. If none is recorded, the log has another clock. */
static bool line_up(const Profile *profile, Spans *spans, Error *error)
{
    const Run *run = profile_run(profile);
    const uint64_t first = spans->items.items->start;
    const bool is_in_unix_time = run->clock_start && first > run->clock_start / 2;
    const uint64_t shift = run->time_shift - (is_in_unix_time ? run->clock_start : 0);
    size_t outside = 0;
    vec_foreach (span, &spans->items) {
        span->start = is_in_unix_time && span->start < run->clock_start ? 0 : span->start + shift;
        outside += !span_is_recorded(profile, span);
    }
    if (outside == spans->items.count)
        return fail(
            error,
            "none of its spans lies in the recording, whose clock runs from %.3f to %.3f; the first starts at %.3f. %s",
            (double)(profile->start_time - shift) / 1e9, (double)(profile->end_time - shift) / 1e9, (double)first / 1e9,
            run->clock_start ? "A log may have seconds of CLOCK_MONOTONIC, or Unix time"
                             : "Log and record with one clock, such as CLOCK_MONOTONIC");
    if (outside)
        buffer_printf(&spans->origin, "; %zu lie%s outside the recording", outside, outside == 1 ? "s" : "");
    return true;
}

bool spans_read_log(const SpanSearch *search, const char *path, Spans *spans, Error *error)
{
    const Profile *profile = search->profile;
    if (profile->has_several_sessions)
        return fail(error, "--spans file: each run has its own clock, so open one of them");
    if (!file_read_whole(path, longest_file, &spans->log))
        return fail(error, "--spans: %s: %s", path, file_problem(errno));
    buffer_printf(&spans->origin, "a line of %s, and covers all threads", path_base(path));
    return (read_parts(search, spans, error) && line_up(profile, spans, error)) ||
           fail(error, "--spans: %s: %s", path, error->text);
}
