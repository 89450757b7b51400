#include "model/load/record/added_records.h"

#include "base/file.h"
#include "perfdata/arrivals.h"
#include "perfdata/notes.h"

#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { STEP = 1 << 20 };

static bool can_be_read(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

bool added_records_are_ready(const AddedRecords *added)
{
    return added->file >= 0 && can_be_read(added->ready);
}

size_t added_records_read(const AddedRecords *added, Buffer *records)
{
    AUTO_BUFFER all = {0};
    for (ssize_t count = 1; added->file >= 0 && count > 0; all.count += (size_t)MAX(count, 0)) {
        vec_reserve(&all, STEP);
        count = file_read_at(added->file, all.items + all.count, STEP, all.count);
    }
    size_t size = 0, stacks = 0;
    Cursor bytes = cursor_over(all.items, all.count, __BYTE_ORDER == __BIG_ENDIAN);
    for (Record record; record_take(&bytes, &record); stacks += note_kind(&record) == NOTE_BLOCKED_THREAD)
        size = all.count - cursor_left(&bytes);
    vec_append(records, all.items, size);
    return stacks;
}

bool added_records_send(AddedRecords *added, int stream)
{
    AUTO_BUFFER records = {0};
    added_records_read(added, &records);
    added->file = -1;
    return file_write_all(stream, records.items, records.count);
}

/* Returns whether the stream goes on. */
static bool copy_until_sent(AddedRecords *added, int from, int to)
{
    Arrivals arrivals = {0};
    AUTO_FREE char *bytes = xmalloc(STEP);
    bool goes_on = true;
    while (goes_on && added->file >= 0) {
        bool is_ready = added_records_are_ready(added),
             is_between_records = arrivals.form == FORM_PIPE && arrivals.stream.offset == arrivals.stream.end;
        if (is_ready && is_between_records && !can_be_read(from)) {
            goes_on = added_records_send(added, to);
            break;
        }
        struct pollfd waits[] = {{from, POLLIN, 0}, {is_ready ? -1 : added->ready, POLLIN, 0}};
        if (poll(waits, ARRAY_LENGTH(waits), -1) <= 0 || !waits[0].revents)
            continue;
        ssize_t count = read(from, bytes, STEP);
        goes_on = count > 0 && file_write_all(to, bytes, (size_t)count);
        arrivals_add(&arrivals, bytes, (size_t)MAX(count, 0));
        while (arrivals_next(&arrivals, &(Record){0})) {
        }
    }
    arrivals_free(&arrivals);
    return goes_on;
}

void added_records_join_stream(AddedRecords added, int from, int to)
{
    if (copy_until_sent(&added, from, to))
        while (splice(from, NULL, to, NULL, STEP, 0) > 0) {
        }
}
