#include "base/file.h"
#include "model/load/input.h"

#include "tests/unit/support/streaming.h"

Streamer *streamer_new(SearchOptions search, double window)
{
    Streamer *streamer = xcalloc(1, sizeof *streamer);
    streamer->source = (LiveSource){.name = "-", .window = window};
    streamer->options = (LoadOptions){.search = search, .workers = 1, .needs = NEEDS_ALL};
    streamer->feeder = feeder_new(&streamer->source, &streamer->options);
    return streamer;
}

void streamer_free(Streamer *streamer)
{
    feeder_free(streamer->feeder);
    delivery_free(&streamer->delivery);
    arrivals_free(&streamer->arrivals);
    free(streamer);
}

static void feed(Streamer *streamer, bool is_last)
{
    Error error;
    if (!feeder_feed(streamer->feeder, &streamer->delivery, streamer->seconds, is_last, &error))
        fail_msg("%s", error.text);
}

void streamer_add(Streamer *streamer, const void *bytes, size_t size, double seconds)
{
    streamer->seconds += seconds;
    arrivals_add(&streamer->arrivals, bytes, size);
    for (Record record; arrivals_next(&streamer->arrivals, &record);)
        delivery_add(&streamer->delivery, &record);
    feed(streamer, false);
}

void streamer_add_sweeping(Streamer *streamer, const Buffer *bytes, size_t start, size_t end)
{
    for (size_t at = start, step = bytes->count / 40 + 1; at < end; at += step) {
        streamer_add(streamer, bytes->items + at, MIN(step, end - at), 0);
        feeder_compact(streamer->feeder);
    }
}

void streamer_look_up(Streamer *streamer)
{
    AddressLookup *lookup = address_cache_ask(feeder_addresses(streamer->feeder), false);
    lookup_run(lookup, NULL);
    address_cache_learn(feeder_addresses(streamer->feeder), lookup);
}

Snapshot *streamer_finish(Streamer *streamer)
{
    arrivals_warn_at_end(&streamer->arrivals, feeder_warnings(streamer->feeder));
    feed(streamer, true);
    streamer_look_up(streamer);
    return feeder_snapshot(streamer->feeder);
}

static void add_number(Buffer *pipe, uint64_t value, size_t size, bool big_endian)
{
    for (size_t i = 0; i < size; i++)
        vec_push(pipe, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void add_header(Buffer *pipe, uint32_t type, size_t body_size, bool big_endian)
{
    add_number(pipe, type, 4, big_endian);
    add_number(pipe, 0, 2, big_endian);
    add_number(pipe, RECORD_HEADER_SIZE + body_size, 2, big_endian);
}

static Cursor take_section(const Buffer *file, Cursor *table)
{
    Cursor all = cursor_over(file->items, file->count, table->big_endian);
    cursor_take(&all, cursor_u64(table));
    return cursor_slice(&all, cursor_u64(table));
}

static void add_feature(Buffer *pipe, unsigned feature, Cursor bytes)
{
    size_t size = cursor_left(&bytes);
    if (feature == FEATURE_TRACING_DATA) {
        add_header(pipe, RECORD_TRACING_DATA, 4, bytes.big_endian);
        add_number(pipe, size, 4, bytes.big_endian);
    } else if (size <= UINT16_MAX - 2 * RECORD_HEADER_SIZE) {
        add_header(pipe, RECORD_FEATURE, 8 + size, bytes.big_endian);
        add_number(pipe, feature, 8, bytes.big_endian);
    } else {
        return;
    }
    vec_append(pipe, bytes.at, size);
}

static void convert(const Buffer *file, Cursor header, Buffer *pipe)
{
    enum { SECTION_SIZE = 16 };
    bool big_endian = header.big_endian;
    vec_append(pipe, file->items, 8);
    add_number(pipe, PIPE_HEADER, 8, big_endian);
    uint64_t entry_size = cursor_u64(&header);
    Cursor attrs = take_section(file, &header), records = take_section(file, &header);
    while (cursor_left(&attrs) >= entry_size) {
        Cursor attr = cursor_slice(&attrs, entry_size - SECTION_SIZE), ids = take_section(file, &attrs);
        add_header(pipe, RECORD_ATTR, cursor_left(&attr) + cursor_left(&ids), big_endian);
        vec_append(pipe, attr.at, cursor_left(&attr));
        vec_append(pipe, ids.at, cursor_left(&ids));
    }
    take_section(file, &header);
    uint64_t features = cursor_u64(&header);
    Cursor table = {records.end, (const uint8_t *)file->items + file->count, big_endian, false};
    for (unsigned feature = 0; feature < 64; feature++)
        if (features >> feature & 1)
            add_feature(pipe, feature, take_section(file, &table));
    vec_append(pipe, records.at, cursor_left(&records));
}

Buffer pipe_form_of(const char *path)
{
    Input input;
    Warnings warnings = {0};
    Error error;
    if (!input_open(&input, path, NULL, NULL, &warnings, &error))
        fail_msg("%s: %s", path, error.text);
    Buffer file = {0}, pipe = {0};
    vec_reserve(&file, (size_t)input.size);
    file.count = (size_t)file_read_at(input.fd, file.items, (size_t)input.size, 0);
    input_close(&input);
    warnings_free(&warnings);
    Cursor header = cursor_over(file.items + 8, file.count - 8, *file.items == '2');
    if (cursor_u64(&header) == PIPE_HEADER)
        return file;
    convert(&file, header, &pipe);
    vec_free(&file);
    return pipe;
}
