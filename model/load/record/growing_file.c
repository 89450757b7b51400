#include "model/load/record/growing_file.h"

#include "base/file.h"
#include "base/limits.h"
#include "model/load/input.h"
#include "perfdata/recording.h"
#include "perfdata/stream.h"

#include <poll.h>
#include <unistd.h>

enum { STEP = 1 << 19, POLL_MILLISECONDS = 100 };

static const bool big_endian = __BYTE_ORDER == __BIG_ENDIAN;

static Cursor records_of(const Buffer *start)
{
    Cursor bytes = cursor_over(start->items, start->count, big_endian);
    cursor_take(&bytes, PIPE_HEADER);
    return bytes;
}

/* Also steps over the tracing data that follows its record. False, taking nothing, if it has not all come. */
static bool take_record(Cursor *bytes, Record *record)
{
    Cursor rest = *bytes;
    if (!record_take(&rest, record))
        return false;
    Cursor body = record->body;
    cursor_take(&rest, record->type == RECORD_TRACING_DATA ? cursor_u32(&body) : 0);
    if (!rest.overrun)
        *bytes = rest;
    return !rest.overrun;
}

static bool is_in_preamble(const Record *record)
{
    return record->type == RECORD_ATTR || record->type == RECORD_FEATURE || record->type == RECORD_TRACING_DATA;
}

bool preamble_is_whole(const Buffer *start)
{
    Cursor bytes = records_of(start);
    for (Record record; take_record(&bytes, &record);)
        if (!is_in_preamble(&record))
            return true;
    return false;
}

bool stream_is_past_start(const Buffer *start)
{
    Cursor bytes = records_of(start);
    for (Record record; take_record(&bytes, &record);)
        if (record.type == RECORD_FINISHED_INIT || record.type == RECORD_FINISHED_ROUND || record.type == RECORD_SAMPLE)
            return true;
    return false;
}

bool preamble_misses_switches(const Buffer *start)
{
    enum { CONTEXT_SWITCHES = 3 };
    Events events = {0};
    Cursor bytes = records_of(start);
    for (Record record; take_record(&bytes, &record) && record.type == RECORD_ATTR;)
        events_add(&events, cursor_slice(&record.body, attr_stated_size(record.body)), record.body, &(Error){""});
    bool misses = false;
    vec_foreach (attr, &events.attrs)
        misses |= attr->excludes_kernel && (attr->type == EVENT_TRACEPOINT ||
                                            (attr->type == EVENT_SOFTWARE && attr->config == CONTEXT_SWITCHES));
    events_free(&events);
    return misses;
}

typedef struct {
    int file, stream, writer_ended;
    AddedRecords added;
    bool has_ended;
    uint64_t entry_size, attrs_offset, attrs_size, data_offset, data_size;
} FileFollower;

static bool read_header(FileFollower *follower)
{
    uint8_t bytes[FULL_HEADER];
    if (follower->file < 0 || file_read_at(follower->file, bytes, sizeof bytes, 0) != sizeof bytes)
        return false;
    Cursor header = cursor_over(bytes + PIPE_HEADER, sizeof bytes - PIPE_HEADER, big_endian);
    follower->entry_size = cursor_u64(&header);
    follower->attrs_offset = cursor_u64(&header);
    follower->attrs_size = cursor_u64(&header);
    follower->data_offset = cursor_u64(&header);
    follower->data_size = cursor_u64(&header);
    return follower->entry_size > SECTION_SIZE && follower->entry_size < STEP && follower->data_offset;
}

/* False if nothing more can come, or is wanted. The writer's end counts as growth once, for its last records. */
static bool await_growth(FileFollower *follower)
{
    struct pollfd waits[] = {{follower->writer_ended, POLLIN, 0}, {follower->stream, 0, 0}};
    if (follower->has_ended)
        return false;
    poll(waits, ARRAY_LENGTH(waits), POLL_MILLISECONDS);
    follower->has_ended = waits[0].revents;
    return !waits[1].revents;
}

static void append_from_file(const FileFollower *follower, uint64_t offset, uint64_t size, Buffer *bytes)
{
    size = MIN(size, LIMIT_HEADER_SECTION);
    vec_reserve(bytes, (size_t)size);
    ssize_t count = file_read_at(follower->file, bytes->items + bytes->count, (size_t)size, offset);
    bytes->count += (size_t)MAX(count, 0);
}

/* A record holds about 8,000 ids. With several events, samples of the others are seen only in the finished file. */
static void add_attr(const FileFollower *follower, uint64_t offset, Buffer *sent)
{
    AUTO_BUFFER entry = {0};
    append_from_file(follower, offset, follower->entry_size, &entry);
    Cursor bytes = cursor_over(entry.items, entry.count, big_endian);
    Cursor attr = cursor_slice(&bytes, follower->entry_size - SECTION_SIZE);
    uint64_t ids_offset = cursor_u64(&bytes), ids_size = cursor_u64(&bytes);
    uint64_t room = UINT16_MAX - RECORD_HEADER_SIZE - cursor_left(&attr);
    ids_size = MIN(ids_size, room) / 8 * 8;
    struct {
        uint32_t type;
        uint16_t misc, size;
    } header = {RECORD_ATTR, 0, (uint16_t)(RECORD_HEADER_SIZE + cursor_left(&attr) + ids_size)};
    vec_append(sent, &header, sizeof header);
    vec_append(sent, attr.at, cursor_left(&attr));
    append_from_file(follower, ids_offset, ids_size, sent);
}

/* The events are the file's own, as ids differ from run to run. Their names then go by position. */
static bool send_preamble(const FileFollower *follower, const Buffer *start)
{
    AUTO_BUFFER sent = {0};
    append_from_file(follower, 0, sizeof(uint64_t), &sent);
    vec_append(&sent, &(uint64_t){PIPE_HEADER}, sizeof(uint64_t));
    for (uint64_t at = 0; at < MIN(follower->attrs_size, LIMIT_EVENTS * follower->entry_size);
         at += follower->entry_size)
        add_attr(follower, follower->attrs_offset + at, &sent);
    Cursor bytes = records_of(start);
    const uint8_t *from = bytes.at;
    for (Record record; take_record(&bytes, &record) && is_in_preamble(&record); from = bytes.at)
        if (record.type == RECORD_TRACING_DATA ||
            (record.type == RECORD_FEATURE && cursor_u64(&record.body) != FEATURE_COMMAND))
            vec_append(&sent, from, (size_t)(bytes.at - from));
    return file_write_all(follower->stream, sent.items, sent.count);
}

/* The records end at the table of features, whose first offset reads as a type or a size of 0. */
static size_t size_of_whole_records(const Buffer *block)
{
    Cursor bytes = cursor_over(block->items, block->count, big_endian);
    size_t size = 0;
    for (Record record; take_record(&bytes, &record) && record.type;)
        size = block->count - cursor_left(&bytes);
    return size;
}

static void follow_records(FileFollower *follower, RecordsTaker *take, void *context)
{
    AUTO_BUFFER block = {0};
    for (uint64_t offset = follower->data_offset;; offset += block.count) {
        bool can_add = follower->stream >= 0 && added_records_are_ready(&follower->added);
        block.count = 0;
        append_from_file(follower, offset, STEP, &block);
        block.count = size_of_whole_records(&block);
        if (can_add && !block.count && !added_records_send(&follower->added, follower->stream))
            return;
        if (block.count ? !take(context, follower->file, &block) : !await_growth(follower))
            return;
    }
}

/* Whether the file came, and is still being written. */
static bool await_header(FileFollower *follower, const char *path)
{
    bool has_header;
    do
        follower->file = follower->file < 0 ? file_open_regular(path) : follower->file;
    while (!(has_header = read_header(follower)) && await_growth(follower));
    return has_header && !follower->data_size;
}

static bool send_records(void *follower, int file, const Buffer *records)
{
    (void)file;
    return file_write_all(((FileFollower *)follower)->stream, records->items, records->count);
}

void growing_file_relay(const char *path, const Buffer *start, AddedRecords added, int stream, int writer_ended)
{
    FileFollower follower = {.file = -1, .stream = stream, .writer_ended = writer_ended, .added = added};
    if (await_header(&follower, path) && send_preamble(&follower, start))
        follow_records(&follower, send_records, &follower);
    if (follower.file >= 0)
        close(follower.file);
}

void growing_file_follow(const char *path, int writer_ended, RecordsTaker *take, void *context)
{
    FileFollower follower = {.file = -1, .stream = -1, .writer_ended = writer_ended};
    if (await_header(&follower, path))
        follow_records(&follower, take, context);
    if (follower.file >= 0)
        close(follower.file);
}

static RecordingTally scan_file(const char *path, MappedFileVisitor *visit, void *context)
{
    Input input;
    Recording recording = {0};
    Warnings warnings = {0};
    Error error;
    RecordingTally tally = {0};
    if (input_open(&input, path, NULL, NULL, &warnings, &error)) {
        FileFollower follower = {.file = input.fd};
        tally.is_finished = read_header(&follower) && follower.data_size;
        if (recording_open(&recording, &input, &warnings, &error) && recording_scan(&recording, NULL, &error)) {
            tally.samples = recording.sample_count;
            tally.lost = recording.lost_records ? recording.lost_records : recording.lost_samples;
        }
        vec_foreach (change, &recording.changes)
            if (visit && change->kind == CHANGE_MAP && !change->is_kernel && !change->is_data)
                visit(context, change->pid, change->name);
        recording_free(&recording);
    }
    input_close(&input);
    warnings_free(&warnings);
    return tally;
}

RecordingTally recording_tally(const char *path)
{
    return scan_file(path, NULL, NULL);
}

void recording_visit_mappings(const char *path, MappedFileVisitor *visit, void *context)
{
    scan_file(path, visit, context);
}
