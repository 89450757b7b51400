#include "ui/record/runtimes/jar_file.h"

#include "base/compress.h"

/* Offsets in the archive's last record, in a row of its directory, and in the header of a file. */
enum { END_DIRECTORY_SIZE = 12, END_DIRECTORY_OFFSET = 16, END_SIZE = 22 };
enum { ROW_METHOD = 10, ROW_PACKED_SIZE = 20, ROW_LENGTHS = 28, ROW_OFFSET = 42, ROW_SIZE = 46 };
enum { HEADER_LENGTHS = 26, HEADER_SIZE = 30 };

static bool unpack(Cursor archive, const uint8_t *row, Buffer *content)
{
    enum { STORED = 0, LONGEST_FILE = 4 << 20 };
    cursor_take(&archive, load_u32(row + ROW_OFFSET, false));
    const uint8_t *header = cursor_take(&archive, HEADER_SIZE);
    if (!header)
        return false;
    cursor_take(&archive,
                (uint64_t)load_u16(header + HEADER_LENGTHS, false) + load_u16(header + HEADER_LENGTHS + 2, false));
    const uint32_t size = load_u32(row + ROW_PACKED_SIZE, false);
    const uint8_t *packed = size <= LONGEST_FILE ? cursor_take(&archive, size) : NULL;
    content->count = 0;
    if (packed && load_u16(row + ROW_METHOD, false) != STORED)
        return decompress(CODEC_DEFLATE, packed, size, LONGEST_FILE, content);
    if (packed)
        vec_append(content, packed, size);
    return packed;
}

/* A comment may follow the last record, and a script may come before the archive's start. */
bool jar_visit(const Buffer *jar, const JarVisitor *visitor)
{
    const uint8_t *start = (const uint8_t *)jar->items;
    size_t end = jar->count;
    while (end >= END_SIZE && memcmp(start + end - END_SIZE, "PK\5\6", 4) != 0)
        end--;
    if (end < END_SIZE)
        return true;
    end -= END_SIZE;
    const uint64_t size = load_u32(start + end + END_DIRECTORY_SIZE, false),
                   offset = load_u32(start + end + END_DIRECTORY_OFFSET, false);
    if (size + offset > end)
        return true;
    const Cursor archive = cursor_over(start + end - size - offset, offset, false);
    Cursor directory = cursor_over(start + end - size, size, false);
    AUTO_BUFFER content = {0};
    for (const uint8_t *row; (row = cursor_take(&directory, ROW_SIZE));) {
        const uint16_t length = load_u16(row + ROW_LENGTHS, false);
        const uint8_t *text = cursor_take(&directory, (uint64_t)length + load_u16(row + ROW_LENGTHS + 2, false) +
                                                          load_u16(row + ROW_LENGTHS + 4, false));
        AUTO_FREE char *name = text ? xprintf("%.*s", (int)length, (const char *)text) : NULL;
        if (name && visitor->wants(name) && unpack(archive, row, &content) &&
            !visitor->visit(visitor->context, name, &content))
            return false;
    }
    return true;
}
