#include "readers/folded/folded.h"

#include "base/text.h"
#include "readers/folded/command_frames.h"
#include "readers/lines.h"
#include "readers/stack_sums.h"

static const char digits[] = "0123456789";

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

/* One sound line makes it folded text, so that the others can be named as bad. Any text may have a line that ends in a
 * number, so that must be the first, or have several frames and be among the first few. */
static bool recognizes(FileStart start)
{
    enum { FIRST_FEW = 20, RECORDING_START = 16 };
    Lines lines = lines_of_start(start);
    bool is_folded = false;
    if (memchr(start.bytes, 0, MIN(start.size, RECORDING_START))) /* a recording whose magic number is damaged */
        return false;
    size_t seen = 0;
    for (char *line; !is_folded && seen < FIRST_FEW && (line = lines_next(&lines));) {
        bool fills_all = lines.number == 1 && lines.whole > FILE_START_BYTES; /* so its count is out of sight */
        if (is_comment(line) || (*line == '@' && !strchr(line, ';')))
            continue;
        seen++;
        is_folded = starts_command_frame(line) || ((fills_all || take_value(line, &(Decimal){0}, &(Error){0})) &&
                                                   ((seen == 1 && !fills_all) || strchr(line, ';')));
    }
    vec_free(&lines.bytes);
    return is_folded;
}

typedef struct {
    CommandJoiner commands;
    StringVec frames;
    uint64_t stack_count, with_two_values; /* counting only stacks of several frames */
} FoldedReader;

static bool read_folded_line(FoldedReader *reader, char *line, StackSums *sums, Error *error)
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
    for (bool has_more = true; has_more;) {
        char *end = strchrnul(line, ';');
        has_more = *end;
        *end = '\0';
        const char *frame = text_trim_up_to(line, end);
        if (*frame)
            vec_push(&reader->frames, frame);
        line = end + 1;
    }
    reader->stack_count += reader->frames.count > 1;
    reader->with_two_values += reader->frames.count > 1 && has_two_values;
    stack_sums_add(sums, &reader->frames, 0, value);
    return true;
}

static bool read_lines(const ReadJob *job, StackSums *sums, Error *error)
{
    Lines lines = lines_of_input(job);
    FoldedReader reader = {0};
    bool good = true, is_cut = false;
    uint64_t start = 0; /* the line where the stack does */
    for (char *line; good && (line = lines_next(&lines));) {
        start = reader.commands.is_open ? start : lines.number;
        is_cut = lines.lacks_end && job->input->is_cut; /* perhaps inside the count */
        good = is_cut || read_folded_line(&reader, line, sums, error);
    }
    if (good && reader.commands.is_open && !lines.problem && !progress_cancelled(lines.progress)) {
        is_cut |= start == lines.number && lines.lacks_end;
        lines.number = start;
        good = fail(error, "the command line of its process has no closing quote with a count after it");
    } else {
        is_cut |= !good && lines.lacks_end;
    }
    if (is_cut)
        good = stack_sums_accept_cut(sums, start, error);
    vec_free(&reader.frames);
    vec_free(&reader.commands.text);
    return lines_finish(&lines, good, error) &&
           (reader.stack_count < 2 || reader.with_two_values < reader.stack_count ||
            fail(error, "every stack has two counts, as difffolded.pl writes; give its two inputs to `cgbrowse diff`"));
}

static bool read_folded(ReadJob *job, Error *error)
{
    StackSums sums = {.draft = job->draft};
    return stack_sums_finish(&sums, read_lines(job, &sums, error), job, error);
}

const Reader folded_reader = {FOLDED_FORMAT, recognizes, recognizes, read_folded};
