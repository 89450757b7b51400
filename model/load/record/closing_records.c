#include "model/load/record/closing_records.h"

#include "base/file.h"
#include "base/limits.h"
#include "perfdata/events.h"
#include "perfdata/format.h"
#include "perfdata/notes.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    uint64_t offset, size;
} FileSection;

/* perf has just written it, so it has this machine's byte order. */
typedef struct {
    uint64_t magic, size, attr_size;
    FileSection attrs, data, event_types;
    uint64_t features[FEATURE_BITS / 64];
} FileHeader;

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && file_write_all(fd, bytes, size);
}

static bool has_our_clock(int fd, const FileHeader *header)
{
    uint8_t attr[128];
    Events events = {0};
    ssize_t size = file_read_at(fd, attr, (size_t)MIN(sizeof attr, header->attr_size), header->attrs.offset);
    bool is_ours = events_add(&events, cursor_over(attr, (size_t)MAX(size, 0), __BYTE_ORDER == __BIG_ENDIAN),
                              (Cursor){0}, &(Error){""}) &&
                   events.attrs.items->clock == EVENT_CLOCK_MONOTONIC;
    events_free(&events);
    return is_ours;
}

/* The new records, and then all that follows the records, with the table of features leading to their new places. */
static bool make_new_tail(int fd, const FileHeader *header, uint64_t file_size, const Buffer *added, Buffer *tail)
{
    uint64_t start = header->data.offset + header->data.size, size = file_size - start;
    size_t features = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(header->features); i++)
        features += (size_t)__builtin_popcountll(header->features[i]);
    if (start > file_size || size > LIMIT_HEADER_SECTION || size < features * sizeof(FileSection))
        return false;
    vec_append(tail, added->items, added->count);
    vec_reserve(tail, (size_t)size);
    char *table = tail->items + tail->count;
    tail->count += (size_t)size;
    if (file_read_at(fd, table, (size_t)size, start) != (ssize_t)size)
        return false;
    for (size_t i = 0; i < features; i++) {
        FileSection section;
        memcpy(&section, table + i * sizeof section, sizeof section);
        section.offset += section.offset >= start ? added->count : 0;
        memcpy(table + i * sizeof section, &section, sizeof section);
    }
    return true;
}

/* The file grows first, so that a full disk shows before anything is overwritten. No record of perf's is touched. */
static void insert_records(int fd, const Buffer *added)
{
    FileHeader header;
    struct stat status;
    AUTO_BUFFER tail = {0};
    if (fstat(fd, &status) != 0 || file_read_at(fd, &header, sizeof header, 0) != sizeof header ||
        header.size != sizeof header || !header.data.size || header.attrs.offset > header.data.offset ||
        !has_our_clock(fd, &header) || !make_new_tail(fd, &header, (uint64_t)status.st_size, added, &tail))
        return;
    if (!write_at(fd, added->items, added->count, (uint64_t)status.st_size)) {
        (void)!ftruncate(fd, status.st_size);
        return;
    }
    uint64_t start = header.data.offset + header.data.size;
    header.data.size += added->count;
    if (write_at(fd, tail.items, tail.count, start))
        write_at(fd, &header, sizeof header, 0);
}

static Buffer records_to_add(Range time_range, const Buffer *more)
{
    Buffer records = {0};
    vec_append(&records, more->items, more->count);
    note_add(&records, NOTE_TIME_RANGE, &time_range, sizeof time_range);
    return records;
}

void add_time_range_to_file(const char *path, Range time_range, const Buffer *more)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    AUTO_BUFFER records = records_to_add(time_range, more);
    insert_records(fd, &records);
    close(fd);
}

void add_time_range_to_stream(int fd, Range time_range, const Buffer *more)
{
    AUTO_BUFFER records = records_to_add(time_range, more);
    file_write_all(fd, records.items, records.count);
}
