#include "readers/perf_script/syntax.h"

#include "base/text.h"

/* perf pads these with spaces, which tells a period from a tid or an address where nothing else does. */
enum { PERIOD_WIDTH = 10, ADDRESS_WIDTH = 16 };

typedef struct {
    char *start, *end;
} Word;

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* These run several times for each sample, on a few bytes, where strspn is slow to start. */
static size_t hex_length(const char *text)
{
    size_t length = 0;
    while (is_digit(text[length]) || ((text[length] | 0x20) >= 'a' && (text[length] | 0x20) <= 'f'))
        length++;
    return length;
}

size_t indent_of(const char *line)
{
    size_t length = 0;
    while (is_blank(line[length]))
        length++;
    return length;
}

/* Both are empty if there is none. */
static Word word_from(char *at)
{
    while (is_blank(*at))
        at++;
    Word word = {at, at};
    while (*word.end && !is_blank(*word.end))
        word.end++;
    return word;
}

static Word word_before(const char *line, char *at)
{
    while (at > line && is_blank(at[-1]))
        at--;
    Word word = {at, at};
    while (word.start > line && !is_blank(word.start[-1]))
        word.start--;
    return word;
}

/* The end of the digits, or NULL if there are none or too many. */
static const char *take_number(const char *at, uint64_t *number)
{
    const char *start = at;
    for (*number = 0; is_digit(*at); at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *at - '0', number))
            return NULL;
    return at > start ? at : NULL;
}

static bool is_number(Word word, uint64_t *number)
{
    return take_number(word.start, number) == word.end;
}

static const char *take_id(const char *at, int32_t *id)
{
    uint64_t number;
    const char *end = take_number(at + (*at == '-'), &number);
    *id = (int32_t)(uint32_t)(*at == '-' ? -number : number);
    return number <= UINT32_MAX ? end : NULL;
}

/* A lone id is the thread's, and its process is not known. */
static bool is_thread(Word word, Heading *heading)
{
    int32_t pid, tid;
    const char *end = take_id(word.start, &pid);
    tid = pid;
    if (end && *end == '/')
        end = take_id(word_from((char *)end + 1).start, &tid);
    if (end != word.end)
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool is_cpu(Word word, uint16_t *cpu)
{
    int32_t number;
    if (*word.start != '[' || word.end[-1] != ']' || take_id(word.start + 1, &number) != word.end - 1)
        return false;
    *cpu = number >= 0 && number < NO_CPU ? (uint16_t)number : NO_CPU;
    return true;
}

static bool is_time(Word word, uint64_t *time)
{
    uint64_t seconds, fraction;
    const char *point = take_number(word.start, &seconds);
    if (!point || *point != '.' || take_number(point + 1, &fraction) != word.end - 1 || word.end - point - 2 > 9)
        return false;
    for (ptrdiff_t digits = word.end - point - 2; digits < 9; digits++)
        fraction *= 10;
    *time = seconds * 1000000000 + fraction;
    return true;
}

/* The letters of -F +misc. */
static bool is_mode(Word word)
{
    return word.end > word.start && word.start + strspn(word.start, "KUHGgMESp") == word.end;
}

/* Takes what comes before the time from the right, since a command's name may have spaces and digits. */
static void parse_task(char *line, char *end, Heading *heading)
{
    Word word = word_before(line, end), before = word_before(line, word.start);
    if (is_mode(word) && before.start < before.end && (is_cpu(before, &heading->cpu) || is_thread(before, heading)))
        word = before;
    if (word.start < word.end && is_cpu(word, &heading->cpu))
        word = word_before(line, word.start);
    heading->has_thread = is_thread(word, heading);
    if (heading->has_thread)
        word = word_before(line, word.start);
    if (word.start < word.end) {
        *word.end = '\0';
        heading->comm = line + indent_of(line);
    }
}

/* Without a time, a number at the end is the period if it follows a thread or a CPU, or is padded like one. */
static char *take_period_before(char *line, char *end, Heading *heading)
{
    Heading scratch;
    Word word = word_before(line, end), before = word_before(line, word.start);
    heading->has_period =
        is_number(word, &heading->period) &&
        (word.end - before.end >= PERIOD_WIDTH || (before.start < before.end && is_cpu(before, &scratch.cpu)));
    return heading->has_period ? word.start : end;
}

static void take_event(Word word, Heading *heading)
{
    word.end[-1] = '\0';
    heading->event = word.start;
    heading->details = word.end;
}

static bool is_event(Word word)
{
    return word.end - word.start > 1 && word.end[-1] == ':';
}

static void parse_after_time(char *at, Heading *heading)
{
    Word word = word_from(at), next = word_from(word.end);
    heading->has_period =
        is_number(word, &heading->period) && (is_event(next) || word.end - at < ADDRESS_WIDTH || !*next.start);
    heading->details = heading->has_period ? word.end : at;
    word = heading->has_period ? next : word;
    if (is_event(word))
        take_event(word, heading);
}

/* With -F +addr, the address of the data comes first. Of a branch, the source is taken. */
static char *find_frame(char *details)
{
    char *frame = NULL;
    for (char *at = details; *at && !(frame && starts_with(at, " =>"));) {
        char *end = word_from(at).end;
        if (end - at > ADDRESS_WIDTH && starts_like_frame(at) && (!frame || *word_from(end).start))
            frame = at;
        at = end;
    }
    return frame ? frame : starts_like_frame(details) && strchr(details, '(') ? details : NULL;
}

/* Cuts it off the details, and drops what -F adds after it. */
static char *take_frame(char *details)
{
    char *frame = find_frame(details);
    if (!frame)
        return NULL;
    *frame++ = '\0';
    char *path = strstr(frame, " (/"), *dso = path ? path : strstr(frame, " ([");
    char *end = dso ? strstr(dso, ") ") : NULL;
    if (end)
        end[1] = '\0';
    return frame;
}

static bool parse_before_frame(char *line, Heading *heading)
{
    char *frame = take_frame(line);
    if (frame) {
        heading_parse_bare(line, heading);
        heading->frame = frame;
    }
    return frame;
}

bool heading_parse(char *line, Heading *heading)
{
    *heading = (Heading){.cpu = NO_CPU};
    if (starts_with_padded_address(line))
        return false;
    Word event = {0};
    for (Word word = word_from(line), last = {line, line}; *word.start; last = word, word = word_from(word.end)) {
        if (word.end[-1] != ':')
            continue;
        if (is_time(word, &heading->time)) {
            heading->has_time = true;
            parse_after_time(word.end, heading);
            parse_task(line, word.start, heading);
            heading->frame = take_frame(heading->details);
            return true;
        }
        Heading scratch;
        if (!event.start && is_event(word) && last.start < last.end &&
            (is_thread(last, &scratch) || is_cpu(last, &scratch.cpu)))
            event = word;
    }
    if (!event.start)
        return find_frame(line) != line && parse_before_frame(line, heading);
    take_event(event, heading);
    parse_task(line, take_period_before(line, event.start, heading), heading);
    heading->frame = take_frame(heading->details);
    return true;
}

void heading_parse_bare(char *line, Heading *heading)
{
    char *end = line + strlen(line);
    *heading = (Heading){.details = end, .cpu = NO_CPU};
    Word last = word_before(line, end);
    if (is_event(last)) {
        take_event(last, heading);
        end = last.start;
    }
    parse_task(line, take_period_before(line, end, heading), heading);
}

bool starts_like_frame(const char *line)
{
    const char *address = line + indent_of(line);
    size_t length = hex_length(address);
    return address > line && length && length <= ADDRESS_WIDTH && (!address[length] || is_blank(address[length]));
}

bool starts_with_padded_address(const char *line)
{
    size_t indent = indent_of(line);
    return starts_like_frame(line) && indent + hex_length(line + indent) > ADDRESS_WIDTH;
}

static bool cut_suffix(char *text, const char *suffix)
{
    if (!ends_with(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

static uint64_t cut_offset(char *text)
{
    char *plus = strrchr(text, '+');
    if (!plus || !starts_with(plus, "+0x") || !plus[3] || plus[3 + hex_length(plus + 3)])
        return 0;
    *plus = '\0';
    return strtoull(plus + 1, NULL, 16);
}

/* Names and paths may both have parentheses. A list of parameters has no space before it. */
static char *cut_dso(char *text)
{
    char *end = text + strlen(text), *open = end;
    if (end == text || end[-1] != ')')
        return NULL;
    for (int depth = 0; open > text && (depth += (open[-1] == ')') - (open[-1] == '('));)
        open--;
    if (open - text < 2 || !is_blank(open[-2]) || (!strchr("/[", *open) && strpbrk(open, " ,")))
        return NULL;
    open[-2] = end[-1] = '\0';
    cut_offset(open);
    return open;
}

FrameLine frame_line_parse(char *line)
{
    char *rest;
    FrameLine frame = {.address = strtoull(text_trim(line), &rest, 16)};
    frame.is_inferred = cut_suffix(rest, " (inferred)");
    frame.is_inlined = cut_suffix(rest, " (inlined)");
    frame.dso = cut_dso(rest);
    frame.is_whole = frame.dso || frame.is_inlined;
    rest = text_trim(rest);
    frame.offset = cut_offset(rest);
    frame.offset = frame.offset <= frame.address ? frame.offset : 0; /* some perfs print nonsense */
    frame.symbol = *rest && !text_equal(rest, "[unknown]") ? rest : NULL;
    return frame;
}

bool is_appendix(const char *line)
{
    static const char *const starts[] = {" insn: ", " ilen: ", " ABI:", " 0x", "\t IPC: "};
    for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
        if (*line == *starts[i] && starts_with(line, starts[i]))
            return true;
    return (*line == '|' && is_digit(line[1])) || strstr(line, "\tmetric: ");
}

bool starts_like_srcline(const char *line)
{
    return starts_with(line, "  ") && line[2] && !is_blank(line[2]);
}

SrclineLine srcline_parse(char *line)
{
    line = text_trim(line);
    SrclineLine srcline = {.is_inlined = cut_suffix(line, " (inlined)")};
    char *colon = strrchr(line, ':');
    uint64_t number;
    if (colon && colon > line && !starts_with(line, "??") && parse_unsigned(colon + 1, UINT32_MAX, &number)) {
        *colon = '\0';
        srcline.file = line;
        srcline.number = (uint32_t)number;
    }
    return srcline;
}
