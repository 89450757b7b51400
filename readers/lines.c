#include "readers/lines.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>

enum { STEP = 1 << 16 };

static ssize_t read_step(const Lines *lines, char *bytes)
{
    if (!lines->memory.bytes)
        return file_read_at(lines->fd, bytes, STEP, lines->offset);
    size_t count = MIN(STEP, lines->memory.size - (size_t)lines->offset);
    memcpy(bytes, lines->memory.bytes + lines->offset, count);
    return (ssize_t)count;
}

/* Reads up to the end of a line. A CR at the very end may yet be followed by its LF. */
static void read_more(Lines *lines)
{
    Buffer *bytes = &lines->bytes;
    if (lines->whole)
        memmove(bytes->items, bytes->items + lines->whole, bytes->count -= lines->whole);
    for (lines->whole = 0; !lines->whole;) {
        vec_reserve(bytes, STEP + 2);
        size_t old = bytes->count;
        ssize_t count = read_step(lines, bytes->items + old);
        if (count < 0 || progress_cancelled(lines->progress)) {
            lines->problem = count < 0 ? strerror(errno) : NULL;
            return;
        }
        lines->offset += (size_t)count;
        bytes->count += (size_t)count;
        progress_advance(lines->progress, lines->is_preview ? 0 : (size_t)count);
        if (!count && !old)
            return;
        if (!count) {
            lines->lacks_end = vec_last(bytes) != '\r';
            bytes->items[bytes->count++] = '\n';
        }
        for (size_t end = bytes->count; end > old && !lines->whole; end--)
            if (bytes->items[end - 1] == '\n' || (bytes->items[end - 1] == '\r' && end < bytes->count))
                lines->whole = end;
    }
    lines->rest = bytes->items;
    lines->is_plain = !memchr(bytes->items, '\r', lines->whole) && !memchr(bytes->items, 0, lines->whole) &&
                      !memchr(bytes->items, 0xef, lines->whole);
}

char *lines_next(Lines *lines)
{
    if (!lines->whole || lines->rest == lines->bytes.items + lines->whole)
        read_more(lines);
    if (!lines->whole)
        return NULL;
    char *line = lines->rest, *end = lines->is_plain ? rawmemchr(line, '\n') : line;
    while (*end && *end != '\n' && *end != '\r')
        end++;
    lines->number++;
    if (!*end) {
        lines->problem = "it has a zero byte, so it is not UTF-8 text";
        return NULL;
    }
    lines->rest = end + 1 + (*end == '\r' && end[1] == '\n');
    *end = '\0';
    line = lines->is_plain ? line : text_skip_bom(line);
    lines->length = (size_t)(end - line);
    return line;
}

bool lines_finish(Lines *lines, bool good, Error *error)
{
    good = good && (!lines->problem || fail(error, "%s", lines->problem));
    vec_free(&lines->bytes);
    return good || fail(error, "line %" PRIu64 ": %s", lines->number, error->text);
}
