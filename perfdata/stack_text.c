#include "perfdata/stack_text.h"

#include "base/file.h"
#include "base/text.h"
#include "perfdata/bpftrace_maps.h"
#include "perfdata/command_frames.h"

#include <errno.h>
#include <inttypes.h>

static const char digits[] = "0123456789";

typedef struct {
    int fd;
    uint64_t offset, limit;
    Progress *progress;
    bool is_preview; /* which is no progress */
    Buffer bytes;
    size_t whole; /* how many of the bytes are whole lines */
    char *rest;   /* of those */
    uint64_t number;
    const char *problem;
} Lines;

/* Reads up to the end of a line. A CR at the very end may yet be followed by its LF. */
static void read_more(Lines *lines)
{
    enum { STEP = 1 << 16 };
    Buffer *bytes = &lines->bytes;
    if (lines->whole)
        memmove(bytes->items, bytes->items + lines->whole, bytes->count -= lines->whole);
    for (lines->whole = 0; !lines->whole;) {
        vec_reserve(bytes, STEP + 2);
        size_t old = bytes->count;
        ssize_t count =
            file_read_at(lines->fd, bytes->items + old, MIN(STEP, lines->limit - lines->offset), lines->offset);
        if (count < 0 || progress_cancelled(lines->progress)) {
            lines->problem = count < 0 ? strerror(errno) : NULL;
            return;
        }
        lines->offset += (size_t)count;
        bytes->count += (size_t)count;
        progress_advance(lines->progress, lines->is_preview ? 0 : (size_t)count);
        if (!count && !old)
            return;
        if (!count)
            bytes->items[bytes->count++] = '\n';
        for (size_t end = bytes->count; end > old && !lines->whole; end--)
            if (bytes->items[end - 1] == '\n' || (bytes->items[end - 1] == '\r' && end < bytes->count))
                lines->whole = end;
    }
    lines->rest = bytes->items;
}

/* Without its line end, and free to be cut up. NULL at the end, or with a problem. */
static char *next_line(Lines *lines)
{
    if (!lines->whole || lines->rest == lines->bytes.items + lines->whole)
        read_more(lines);
    if (!lines->whole)
        return NULL;
    char *line = lines->rest, *end = line;
    while (*end && *end != '\n' && *end != '\r')
        end++;
    lines->number++;
    if (!*end) {
        lines->problem = "it has a zero byte, so it is not UTF-8 text";
        return NULL;
    }
    lines->rest = end + 1 + (*end == '\r' && end[1] == '\n');
    *end = '\0';
    return text_skip_bom(line);
}

static char *start_of_last_word(char *text)
{
    char *word = text + strlen(text);
    while (word > text && word[-1] != ' ' && word[-1] != '\t')
        word--;
    return word;
}

/* Cuts the value off, and leaves the stack. */
static bool take_value(char *line, Decimal *value, Error *error)
{
    text_trim(line);
    char *word = start_of_last_word(line);
    if (word == line || !strpbrk(word, digits) || word[strspn(word, "0123456789+-.,eE")])
        return fail(error, "it does not end in a space and a count, as `main;work 12` does");
    if (!decimal_parse(word, value))
        return fail(error,
                    "'%.40s' is no count: give a number from 0 to 2^63-1, as in 1200, 7.5 or 2e-3, without commas",
                    word);
    word[-1] = '\0';
    return true;
}

static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    return !*line || (*line == '#' && (strchr(" \t#", line[1]) || !strchr(line, ';')));
}

static bool ends_in_number(char *stack)
{
    text_trim(stack);
    const char *word = start_of_last_word(stack);
    return word > stack && !word[strspn(word, digits)];
}

/* Even without its magic, a recording goes on with a small size in 64 bits. */
static bool starts_like_recording(int fd)
{
    char start[16] = "";
    ssize_t count = file_read_at(fd, start, sizeof start, 0);
    return count <= 0 || memcmp(start, "PERFILE", 7) == 0 || memcmp(start + 1, "ELIFREP", 7) == 0 ||
           memchr(start, 0, (size_t)count);
}

/* One sound line makes it folded text, so that the others can be named as bad. Any text may have a line that ends in a
 * number, so that must be the first, or have several frames and be among the first few. */
TextKind stack_text_kind(int fd)
{
    enum { FIRST_FEW = 20 };
    Lines lines = {fd, .limit = TEXT_KIND_BYTES};
    TextKind kind = starts_like_recording(fd) ? TEXT_NONE : TEXT_OTHER;
    bool is_folded = false;
    size_t seen = 0;
    for (char *line; kind == TEXT_OTHER && (line = next_line(&lines));) {
        bool fills_all = lines.number == 1 && lines.whole > TEXT_KIND_BYTES; /* so its count is out of sight */
        if (bpftrace_starts_stack(line))
            kind = TEXT_BPFTRACE;
        else if (!is_comment(line) && (*line != '@' || strchr(line, ';')) && seen++ < FIRST_FEW && !is_folded)
            is_folded = starts_command_frame(line) || ((fills_all || take_value(line, &(Decimal){0}, &(Error){0})) &&
                                                       ((seen == 1 && !fills_all) || strchr(line, ';')));
    }
    vec_free(&lines.bytes);
    return kind != TEXT_OTHER ? kind : is_folded ? TEXT_FOLDED : lines.problem ? TEXT_NONE : kind;
}

typedef struct {
    CommandJoiner commands;
    StringVec frames;
    uint64_t stack_count, with_two_values; /* counting only stacks of several frames */
} FoldedReader;

static bool read_folded_line(FoldedReader *reader, char *line, StackTaker *take, void *context, Error *error)
{
    Decimal value;
    if (!reader->commands.is_open && is_comment(line))
        return true;
    line = join_command_frames(&reader->commands, line);
    if (!line)
        return true;
    if (!take_value(line, &value, error))
        return false;
    bool has_two_values = ends_in_number(line);
    reader->frames.count = 0;
    for (char *frame; (frame = strsep(&line, ";"));)
        if (*(frame = text_trim(frame)))
            vec_push(&reader->frames, frame);
    reader->stack_count += reader->frames.count > 1;
    reader->with_two_values += reader->frames.count > 1 && has_two_values;
    take(context, &reader->frames, 0, value);
    return true;
}

static bool finish_lines(Lines *lines, bool good, Error *error)
{
    good = good && (!lines->problem || fail(error, "%s", lines->problem));
    vec_free(&lines->bytes);
    return good || fail(error, "line %" PRIu64 ": %s", lines->number, error->text);
}

static bool read_folded(Lines lines, StackTaker *take, void *context, Error *error)
{
    FoldedReader reader = {0};
    bool good = true;
    uint64_t start = 0; /* the line where the stack does */
    for (char *line; good && (line = next_line(&lines));) {
        start = reader.commands.is_open ? start : lines.number;
        good = read_folded_line(&reader, line, take, context, error);
    }
    if (good && reader.commands.is_open && !lines.problem && !progress_cancelled(lines.progress)) {
        lines.number = start;
        good = fail(error, "the command line of its process has no closing quote with a count after it");
    }
    vec_free(&reader.frames);
    vec_free(&reader.commands.text);
    return finish_lines(&lines, good, error) &&
           (reader.stack_count < 2 || reader.with_two_values < reader.stack_count ||
            fail(error, "every stack has two counts, as difffolded.pl writes; give its two inputs to `cgbrowse diff`"));
}

static bool read_maps(Lines lines, StackKeys *keys, StackTaker *take, void *context, Error *error)
{
    BpftraceReader reader = {take, context, keys, .is_in_entry = false};
    bool good = true;
    for (char *line; good && (line = next_line(&lines));)
        good = bpftrace_read_line(&reader, line, error);
    if (good && reader.is_in_entry && !lines.problem && !progress_cancelled(lines.progress))
        good = fail(error, "the text ends inside a stack");
    bpftrace_reader_free(&reader);
    return finish_lines(&lines, good, error);
}

bool stack_text_read(int fd, TextKind kind, Progress *progress, StackTaker *take, void *context, Error *error)
{
    const Lines lines = {fd, .limit = UINT64_MAX, .progress = progress};
    if (kind != TEXT_BPFTRACE)
        return read_folded(lines, take, context, error);
    Lines preview = lines;
    preview.is_preview = true;
    StackKeys keys = {NONE, NONE, NONE};
    return read_maps(preview, &keys, NULL, NULL, error) && read_maps(lines, &keys, take, context, error);
}
