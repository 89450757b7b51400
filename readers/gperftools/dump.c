#include "readers/gperftools/dump.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/file_window.h"
#include "base/limits.h"
#include "base/text.h"
#include "readers/lines.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

static const char gperftools_heap[] = "heap profile:", jemalloc_heap[] = "heap_v2/";

/* A CPU profile is words of its machine, and starts with 0, 3, 0. Returns their size, or 0 if it is none. */
static unsigned take_cpu_header(Cursor *bytes)
{
    for (unsigned form = 0; form < 4; form++) {
        const unsigned size = form < 2 ? 8 : 4;
        Cursor header = {bytes->at, bytes->end, .big_endian = form % 2};
        if (!cursor_integer(&header, size, false) && cursor_integer(&header, size, false) == 3 &&
            !cursor_integer(&header, size, false) && !header.overrun) {
            *bytes = header;
            return size;
        }
    }
    return 0;
}

bool dump_starts(FileStart start)
{
    Cursor bytes = cursor_over(start.bytes, start.size, false);
    const char *text = text_skip_bom((char *)start.bytes);
    return starts_with(text, gperftools_heap) || starts_with(text, jemalloc_heap) || take_cpu_header(&bytes);
}

/* Its stack is the addresses from `first` on. */
static bool add_row(GperftoolsDump *dump, size_t first, const double values[HEAP_VALUES], Error *error)
{
    DumpRow row = {first, dump->addresses.count - first, {0}};
    for (size_t i = 0; i < HEAP_VALUES; i++)
        if (!(values[i] < 0x1p63) || (dump->totals[i] += row.values[i] = (uint64_t)values[i]) > INT64_MAX)
            return fail(error, "its values add up to more than 2^63-1");
    vec_push(&dump->rows, row);
    return true;
}

static bool read_cpu_samples(GperftoolsDump *dump, Cursor *bytes, unsigned size, Error *error)
{
    const uint64_t microseconds = cursor_integer(bytes, size, false);
    dump->period = MIN(microseconds, UINT32_MAX) * 1000;
    cursor_take(bytes, size);
    for (uint64_t count; (count = cursor_integer(bytes, size, false));) {
        const uint64_t depth = cursor_integer(bytes, size, false);
        const size_t first = dump->addresses.count;
        Cursor stack = {bytes->at, bytes->end, .big_endian = bytes->big_endian};
        if (!cursor_take_array(bytes, depth, size) || bytes->overrun)
            return true;
        for (uint64_t i = 0; i < depth; i++)
            vec_push(&dump->addresses, cursor_integer(&stack, size, false) - (i > 0));
        if (!add_row(dump, first, (double[HEAP_VALUES]){(double)count * (double)dump->period, (double)count}, error))
            return false;
    }
    cursor_take_array(bytes, 2, size);
    return true;
}

/* Takes a number, and then any of the characters that may follow it. */
static bool take_number(const char **text, int base, const char *after, uint64_t *number)
{
    char *end;
    *text += strspn(*text, " \t");
    if (!isxdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, base);
    const bool good = end > *text;
    *text = end + strspn(end, after);
    return good;
}

/* Allocations are sampled by their bytes, so small ones stand for more. */
static void estimate(uint64_t period, uint64_t objects, uint64_t bytes, double *values)
{
    const double scale = period && objects && bytes ? -1 / expm1(-(double)bytes / (double)objects / (double)period) : 1;
    values[INUSE_SPACE] = (double)bytes * scale;
    values[INUSE_OBJECTS] = (double)objects * scale;
}

/* As in "2: 4096 [10: 20480]". */
static bool take_values(const GperftoolsDump *dump, const char **text, double values[HEAP_VALUES])
{
    uint64_t numbers[HEAP_VALUES];
    for (size_t i = 0; i < HEAP_VALUES; i++)
        if (!take_number(text, 10, ": []", &numbers[i]))
            return false;
    estimate(dump->period, numbers[0], numbers[1], values + INUSE_SPACE);
    estimate(dump->period, numbers[2], numbers[3], values + ALLOC_SPACE);
    return true;
}

static bool read_stack(GperftoolsDump *dump, const char *text)
{
    for (uint64_t address; take_number(&text, 16, " ", &address);)
        vec_push(&dump->addresses, address - 1);
    return !*text;
}

static bool read_heap_header(GperftoolsDump *dump, const char *line, Error *error)
{
    if (strstr(line, "@ heap/"))
        return fail(error, "it is Go's heap profile as text; ask for it without debug=1");
    const char *period = strstr(line, "_v2/");
    dump->period = period ? strtoull(period + strlen("_v2/"), NULL, 10) : 0;
    return true;
}

/* gperftools has the values before the stack. jemalloc has them on the next line, and then those of each thread. */
static bool read_heap_rows(GperftoolsDump *dump, Lines *lines, Error *error)
{
    size_t first = SIZE_MAX;
    for (char *whole; (whole = lines_next(lines)) && !lines->lacks_end;) {
        const char *line = text_trim(whole);
        double values[HEAP_VALUES];
        bool good = true;
        if (lines->number == 1) {
            if (!read_heap_header(dump, line, error))
                return false;
        } else if (text_equal(line, "MAPPED_LIBRARIES:") || starts_with(line, "--- Memory map")) {
            break;
        } else if (*line == '@') {
            first = dump->addresses.count;
            good = read_stack(dump, line + 1);
        } else if (isdigit((unsigned char)*line) || (starts_with(line, "t*:") && first != SIZE_MAX)) {
            first = *line == 't' ? first : dump->addresses.count;
            line += strspn(line, "t*:");
            good = take_values(dump, &line, values) && read_stack(dump, line + (*line == '@'));
            if (good && !add_row(dump, first, values, error))
                return false;
            first = SIZE_MAX;
        }
        if (!good)
            return fail(error, "it is no stack of a heap profile");
    }
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const CodeMapping *)a)->start, ((const CodeMapping *)b)->start);
}

/* They are as in /proc/PID/maps. */
static void read_mappings(GperftoolsDump *dump, Lines *lines)
{
    for (char *whole; (whole = lines_next(lines)) && !lines->lacks_end;) {
        const char *line = text_trim(whole), *path = line + strcspn(line, "/[");
        CodeMapping mapping = {0};
        if (!take_number(&line, 16, "-", &mapping.start) || !take_number(&line, 16, " ", &mapping.end) ||
            strspn(line, "rwxps-") != strlen("r-xp") || line[2] != 'x' || !*path)
            continue;
        line += strlen("r-xp");
        mapping.path = arena_strndup(&dump->memory, path, strnlen(path, LIMIT_NAME_READ));
        if (take_number(&line, 16, "", &mapping.offset) && mapping.start < mapping.end)
            vec_push(&dump->code.mappings, mapping);
    }
    vec_sort(&dump->code.mappings, compare_starts);
    dump->is_cut = lines->lacks_end || !dump->code.mappings.count;
}

bool dump_read(GperftoolsDump *dump, const ReadJob *job, Error *error)
{
    *dump = (GperftoolsDump){0};
    FileWindow window = {0};
    if (job->input->size > LIMIT_PPROF_SIZE)
        return fail(error, "a pprof profile of more than the limit of %llu bytes", LIMIT_PPROF_SIZE);
    if (!file_window_move(&window, job->input->fd, 0, (size_t)job->input->size))
        return fail(error, "%s", strerror(errno));
    Cursor bytes = cursor_over(window.bytes, (size_t)window.end, false);
    const unsigned word_size = take_cpu_header(&bytes);
    dump->is_heap = !word_size;
    bool good = dump->is_heap || read_cpu_samples(dump, &bytes, word_size, error);
    Lines lines = lines_of_input(job);
    lines.offset = window.end - cursor_left(&bytes);
    file_window_close(&window);
    if (!good)
        return false;
    good = !dump->is_heap || read_heap_rows(dump, &lines, error);
    if (good)
        read_mappings(dump, &lines);
    return lines_finish(&lines, good, error);
}

void dump_free(GperftoolsDump *dump)
{
    vec_free(&dump->rows);
    vec_free(&dump->addresses);
    unnamed_code_free(&dump->code);
    arena_free(&dump->memory);
}
