#include "readers/heaptrack/log.h"

#include "base/limits.h"
#include "base/text.h"
#include "readers/lines.h"

#include <inttypes.h>

enum { VERSION_WITH_SIZED_STRINGS = 3, NEWEST_VERSION = 3 };

typedef enum { LINE_GOOD, LINE_DAMAGED, LINE_REFUSED } LineStatus;

typedef struct {
    HeapLog *log;
    Error *error;
    Lines lines;
    uint64_t version;
    Buffer command;
    bool is_in_command;   /* whose arguments may have line ends */
    uint32_t slice_start; /* the first row of calls that may still grow */
} HeapLogParser;

/* Takes a space and a hexadecimal number. */
static inline bool take_number(const char **text, uint64_t *number)
{
    if (**text != ' ')
        return false;
    const char *first = *text + 1, *at = first;
    uint64_t value = 0;
    for (;; at++) {
        unsigned digit = (unsigned)*at - '0', letter = (unsigned)*at - 'a';
        if (digit > 9 && letter > 5)
            break;
        value = value << 4 | (digit > 9 ? letter + 10 : digit);
    }
    *text = at;
    *number = value;
    return at > first && at - first <= 16;
}

static inline bool take_below(const char **text, size_t limit, uint32_t *number)
{
    uint64_t value = 0;
    bool good = take_number(text, &value) && value < MIN(limit, NONE);
    *number = (uint32_t)value;
    return good;
}

bool heap_log_starts(FileStart start)
{
    enum { FIRST_RELEASE = 0x10000 };
    const char *at = start.bytes + 1;
    uint64_t release, version;
    if (*start.bytes != 'v' || !take_number(&at, &release) || release < FIRST_RELEASE ||
        (*at == ' ' && !take_number(&at, &version)))
        return false;
    size_t line_end = strspn(at, "\r\n");
    return line_end && strchr("xXIAS", at[line_end]);
}

/* A new peak copies nothing: a site notes what it held then only when it next changes. */
static inline void note_peak(const HeapLog *log, HeapSite *site)
{
    if (site->peak != log->peak) {
        site->peak = log->peak;
        site->live_at_peak = site->live;
    }
}

static inline void count_calls(HeapLogParser *parser, HeapCalls calls)
{
    HeapLog *log = parser->log;
    uint32_t *newest = &log->sites.items[calls.site].newest_calls;
    if (*newest != NONE && *newest >= parser->slice_start) {
        log->calls.items[*newest].count += calls.count;
    } else {
        *newest = vec_next_index(&log->calls);
        vec_push(&log->calls, calls);
    }
}

/* Makes the slices twice as long, and joins their rows in place. */
static void widen_slices(HeapLogParser *parser)
{
    HeapLog *log = parser->log;
    size_t rows = log->calls.count;
    log->slice *= 2;
    log->calls.count = parser->slice_start = 0;
    vec_foreach (site, &log->sites)
        site->newest_calls = NONE;
    for (size_t i = 0; i < rows; i++) {
        HeapCalls calls = log->calls.items[i];
        if (log->calls.count && calls.time / log->slice != vec_last(&log->calls).time / log->slice)
            parser->slice_start = vec_next_index(&log->calls);
        count_calls(parser, calls);
    }
}

static bool read_time(HeapLogParser *parser, const char *text)
{
    HeapLog *log = parser->log;
    uint32_t time;
    if (!take_below(&text, NONE, &time))
        return false;
    log->time = MAX(log->time, time);
    while (log->slice && log->slice <= log->time / 2 && log->calls.count > LIMIT_HEAPTRACK_ROWS + 2 * log->sites.count)
        widen_slices(parser);
    if (log->slice && log->calls.count && log->time / log->slice != vec_last(&log->calls).time / log->slice)
        parser->slice_start = vec_next_index(&log->calls);
    return true;
}

static inline LineStatus read_call(HeapLogParser *parser, bool is_free, const char *text)
{
    HeapLog *log = parser->log;
    uint32_t index;
    if (!take_below(&text, log->sites.count, &index) || *text)
        return LINE_DAMAGED;
    HeapSite *site = &log->sites.items[index];
    note_peak(log, site);
    if (is_free) {
        if (!site->live)
            return LINE_DAMAGED;
        site->live--;
        log->held -= site->size;
        return LINE_GOOD;
    }
    if (site->size > INT64_MAX - log->allocated) {
        error_set(parser->error, "its allocations add up to more than 2^63-1 bytes");
        return LINE_REFUSED;
    }
    site->live++;
    log->allocated += site->size;
    log->held += site->size;
    if (log->held > log->peak) {
        log->peak = log->held;
        log->peak_time = log->time;
    }
    count_calls(parser, (HeapCalls){1, index, log->time});
    return LINE_GOOD;
}

static bool read_string(HeapLogParser *parser, const char *text)
{
    uint64_t size;
    if ((parser->version >= VERSION_WITH_SIZED_STRINGS && !take_number(&text, &size)) || *text != ' ')
        return false;
    HeapLog *log = parser->log;
    vec_push(&log->strings, arena_strndup(&log->memory, text + 1, strnlen(text + 1, LIMIT_NAME_READ)));
    return true;
}

/* Without debug information there is at most a function. */
static bool read_address(HeapLog *log, const char *text)
{
    HeapAddress address = {.first_frame = vec_next_index(&log->frames)};
    if (!take_number(&text, &address.address) || !take_below(&text, log->strings.count, &address.module))
        return false;
    for (; *text; address.frame_count++) {
        HeapFrame frame = {0};
        uint64_t line = 0;
        if (!take_below(&text, log->strings.count, &frame.function) ||
            (*text && !(take_below(&text, log->strings.count, &frame.file) && take_number(&text, &line))))
            return false;
        frame.line = line <= INT32_MAX ? (uint32_t)line : 0;
        vec_push(&log->frames, frame);
    }
    vec_push(&log->addresses, address);
    return true;
}

static bool read_trace(HeapLog *log, const char *text)
{
    HeapTrace trace;
    if (!take_below(&text, log->addresses.count, &trace.address) ||
        !take_below(&text, log->traces.count, &trace.caller))
        return false;
    vec_push(&log->traces, trace);
    return true;
}

static bool read_site(HeapLog *log, const char *text)
{
    HeapSite site = {.newest_calls = NONE};
    if (!take_number(&text, &site.size) || !take_below(&text, log->traces.count, &site.trace))
        return false;
    vec_push(&log->sites, site);
    return true;
}

static LineStatus read_suppression(HeapLog *log, const char *text, Error *error)
{
    if (starts_with(text, "leak:") && text[strlen("leak:")])
        vec_push(&log->suppressions, arena_strdup(&log->memory, text + strlen("leak:")));
    if (log->suppressions.count <= LIMIT_LEAK_SUPPRESSIONS)
        return LINE_GOOD;
    error_set(error, "it has more than the limit of %d leak suppressions", LIMIT_LEAK_SUPPRESSIONS);
    return LINE_REFUSED;
}

/* heaptrack 1.0 wrote version 1 without saying so. */
static LineStatus read_version(HeapLogParser *parser, const char *text)
{
    uint64_t release;
    if (parser->lines.number > 1) {
        error_set(parser->error, "another heaptrack file starts at line %" PRIu64 "; give each as a file of its own",
                  parser->lines.number);
        return LINE_REFUSED;
    }
    if (!take_number(&text, &release) || !take_number(&text, &parser->version))
        parser->version = 1;
    if (parser->version <= NEWEST_VERSION)
        return LINE_GOOD;
    error_set(parser->error, "it has version %" PRIu64 " of heaptrack's format, and the newest that is known is %d",
              parser->version, NEWEST_VERSION);
    return LINE_REFUSED;
}

static LineStatus refuse_raw(Error *error)
{
    error_set(error, "it is a raw heaptrack file, which has no names yet. Where it was recorded, run `zstd -dc FILE | "
                     "heaptrack_interpret | zstd > NEW.zst`; that program is in /usr/lib*/heaptrack/libexec");
    return LINE_REFUSED;
}

/* The line about the machine follows the command. */
static void read_command(HeapLogParser *parser, const char *line)
{
    uint64_t number;
    const char *rest = line + (*line == 'I');
    if (*line == 'I' && take_number(&rest, &number) && take_number(&rest, &number) && !*rest)
        parser->is_in_command = false;
    else if (parser->command.count < LIMIT_NAME_READ)
        buffer_printf(&parser->command, "%s%s", parser->command.count ? " " : "", line);
}

static LineStatus read_definition(HeapLogParser *parser, char *line)
{
    HeapLog *log = parser->log;
    char *text = line + 1;
    switch (*line) {
    case 'a':
        return read_site(log, text) ? LINE_GOOD : LINE_DAMAGED;
    case 't':
        return read_trace(log, text) ? LINE_GOOD : LINE_DAMAGED;
    case 'i':
        return read_address(log, text) ? LINE_GOOD : LINE_DAMAGED;
    case 's':
        return read_string(parser, text) ? LINE_GOOD : LINE_DAMAGED;
    case 'c':
        return read_time(parser, text) ? LINE_GOOD : LINE_DAMAGED;
    case 'S':
        return read_suppression(log, text_trim(text), parser->error);
    case 'X':
        parser->is_in_command = true;
        read_command(parser, text_trim(text));
        return LINE_GOOD;
    case 'v':
        return read_version(parser, text);
    case 'x':
    case 'm':
        return refuse_raw(parser->error);
    case '#':
        log->is_whole |= starts_with(text, " strings:");
        return LINE_GOOD;
    default:
        return !*line || strchr("AIR", *line) ? LINE_GOOD : LINE_DAMAGED;
    }
}

static LineStatus read_lines(HeapLogParser *parser)
{
    LineStatus status = LINE_GOOD;
    for (char *line; status == LINE_GOOD && (line = lines_next(&parser->lines)) && !parser->lines.lacks_end;) {
        if (parser->is_in_command)
            read_command(parser, line);
        else if (*line == '+' || *line == '-')
            status = read_call(parser, *line == '-', line + 1);
        else
            status = read_definition(parser, line);
    }
    return status == LINE_GOOD && parser->lines.problem ? LINE_DAMAGED : status;
}

bool heap_log_read(HeapLog *log, const ReadJob *job, Error *error)
{
    *log = (HeapLog){.slice = (job->draft->has & NEEDS_SINGLE_SAMPLES) != 0};
    vec_push(&log->strings, NULL);
    vec_push(&log->addresses, (HeapAddress){0});
    vec_push(&log->traces, (HeapTrace){0});
    HeapLogParser parser = {log, error, .lines = lines_of_input(job)};
    LineStatus status = read_lines(&parser);
    log->damaged_line = status == LINE_DAMAGED ? parser.lines.number : 0;
    log->damage = parser.lines.problem;
    log->command = parser.command.count ? arena_strdup(&log->memory, buffer_string(&parser.command)) : NULL;
    vec_foreach (site, &log->sites)
        note_peak(log, site);
    vec_free(&parser.command);
    lines_finish(&parser.lines, true, &(Error){0});
    return status != LINE_REFUSED;
}

void heap_log_free(HeapLog *log)
{
    vec_free(&log->strings);
    vec_free(&log->frames);
    vec_free(&log->addresses);
    vec_free(&log->traces);
    vec_free(&log->sites);
    vec_free(&log->calls);
    vec_free(&log->suppressions);
    arena_free(&log->memory);
}
