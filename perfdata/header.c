/* Opens a recording: the file header, the events and the feature sections. */
#include "perfdata/recording.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/mishaps.h"
#include "base/text.h"
#include "perfdata/features.h"

#include <errno.h>
#include <inttypes.h>

enum { OLD_HEADER = 72, EVENT_TYPE_SIZE = 72 };

typedef struct {
    uint64_t offset, size;
} HeaderSection;

static HeaderSection take_section(Cursor *bytes)
{
    uint64_t offset = cursor_u64(bytes);
    return (HeaderSection){offset, cursor_u64(bytes)};
}

/* Offsets in the header count from its own start. */
static uint64_t size_from_header(const Recording *recording)
{
    return recording->input->size - recording->input->start;
}

/* False if it is not all there. Otherwise the recording ends no sooner than the section. */
static bool include_section(Recording *recording, HeaderSection section)
{
    if (section.offset > size_from_header(recording) || section.size > size_from_header(recording) - section.offset)
        return false;
    if (section.size)
        recording->end = MAX(recording->end, recording->input->start + section.offset + section.size);
    return true;
}

/* A section that is not all there gives an empty cursor that has overrun. */
static Cursor read_section(Recording *recording, HeaderSection section, Buffer *storage)
{
    bool fits = include_section(recording, section) && section.size <= LIMIT_HEADER_SECTION;
    size_t size = fits ? (size_t)section.size : 0;
    vec_reserve(storage, size);
    fits = fits && file_read_at(recording->input->fd, storage->items, size, recording->input->start + section.offset) ==
                       (ssize_t)size;
    Cursor bytes = cursor_over(storage->items, fits ? size : 0, recording->big_endian);
    bytes.overrun = !fits;
    return bytes;
}

static bool read_attrs(Recording *recording, HeaderSection section, uint64_t entry_size, Error *error)
{
    AUTO_BUFFER table = {0};
    AUTO_BUFFER ids = {0};
    Cursor entries = read_section(recording, section, &table);
    if (entries.overrun || entry_size <= SECTION_SIZE || entry_size > section.size)
        return fail(error, "the event descriptions at offset %" PRIu64 " are damaged or cut off", section.offset);
    for (uint64_t id_bytes = 0; cursor_left(&entries) >= entry_size;) {
        Cursor attr = cursor_slice(&entries, entry_size - SECTION_SIZE);
        Cursor id_list = read_section(recording, take_section(&entries), &ids);
        id_bytes += cursor_left(&id_list);
        if (id_bytes > recording->input->size)
            return fail(error, "the lists of event ids are damaged");
        if (!events_add(&recording->events, attr, id_list, error))
            return false;
    }
    return true;
}

/* The bitmap is an array of the writer's `long`. Every writer names its host, which gives the word size away. */
static bool has_feature(const uint8_t *bitmap, bool big_endian, unsigned feature)
{
    unsigned swap = !big_endian ? 0 : bitmap[7] >> FEATURE_HOSTNAME & 1 || !(bitmap[3] >> FEATURE_HOSTNAME & 1) ? 7 : 3;
    return bitmap[feature / 8 ^ swap] >> feature % 8 & 1;
}

static void read_features(Recording *recording, const uint8_t *bitmap, uint64_t table)
{
    AUTO_BUFFER storage = {0};
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!has_feature(bitmap, recording->big_endian, feature))
            continue;
        Cursor entry = read_section(recording, (HeaderSection){table, SECTION_SIZE}, &storage);
        HeaderSection section = take_section(&entry);
        if (entry.overrun || !include_section(recording, section)) {
            recording->end = recording->input->size;
            warnings_add(recording->warnings,
                         "the description after the records, from offset %" PRIu64
                         ", is damaged or cut off: build ids and event names may be missing",
                         table);
            return;
        }
        if (feature_is_used(feature))
            feature_read(recording, feature, read_section(recording, section, &storage));
        table += SECTION_SIZE;
    }
}

static int compare_parts(const void *left, const void *right)
{
    return strverscmp(((const RecordingFile *)left)->path, ((const RecordingFile *)right)->path);
}

/* perf numbers them from 0, so a gap is a part that was lost. */
static void add_directory_parts(Recording *recording)
{
    const char *directory = recording->input->directory;
    DIR *listing = directory_open(directory);
    if (!listing) {
        warnings_add(recording->warnings, "the directory cannot be listed, so only its `data` file is read: %s",
                     strerror(errno));
        return;
    }
    uint64_t number, expected = 0, found = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!starts_with(entry->d_name, "data.") ||
            !parse_unsigned(entry->d_name + strlen("data."), UINT32_MAX, &number))
            continue;
        AUTO_FREE char *path = path_join(directory, entry->d_name);
        expected = MAX(expected, number + 1);
        found += is_regular_file(path);
        if (is_regular_file(path))
            vec_push(&recording->parts, (RecordingFile){.path = arena_strdup(&recording->arena, path)});
    }
    closedir(listing);
    qsort(recording->parts.items + 1, found, sizeof(RecordingFile), compare_parts);
    if (found < expected)
        warnings_add(recording->warnings,
                     "the directory lacks %" PRIu64 " of the files data.0 to data.%" PRIu64 ", so samples are missing",
                     expected - found, expected - 1);
    else if (!found && recording->is_directory_member)
        warnings_add(recording->warnings, "the directory lacks data.0 and the other files that hold its samples");
}

static bool read_file_header(Recording *recording, Cursor header, uint64_t header_size, Error *error)
{
    uint64_t entry_size = cursor_u64(&header), file_size = size_from_header(recording), base = recording->input->start;
    HeaderSection attrs = take_section(&header), data = take_section(&header), types = take_section(&header);
    const uint8_t *bitmap = header_size >= FULL_HEADER ? cursor_take(&header, FEATURE_BITS / 8) : NULL;
    if (header.overrun)
        return fail(error, "the file is cut off inside its header");
    if (!read_attrs(recording, attrs, entry_size, error))
        return false;
    if (data.offset > file_size || data.offset < OLD_HEADER)
        return fail(error, "the records should start at offset %" PRIu64 ", but the file is damaged or cut off",
                    data.offset);
    bool is_whole = data.size && data.size <= file_size - data.offset;
    uint64_t end = base + (is_whole ? data.offset + data.size : file_size);
    vec_push(&recording->parts, (RecordingFile){.start = base + data.offset, .end = end});
    recording->end = MAX(recording->end, end);
    if (!data.size)
        warnings_add(recording->warnings, "the recording was not finished (perf was killed, or is still running): all "
                                          "whole records are used, but build ids cannot be checked");
    else if (!is_whole)
        warnings_add(recording->warnings,
                     "the file is cut off at offset %" PRIu64 ": %" PRIu64 " bytes of records are "
                     "lost, and build ids cannot be checked",
                     file_size, data.size - (file_size - data.offset));
    if (bitmap) {
        recording->has_counts = has_feature(bitmap, recording->big_endian, FEATURE_STAT);
        recording->is_directory_member = has_feature(bitmap, recording->big_endian, FEATURE_DIRECTORY);
    }
    if (bitmap && is_whole)
        read_features(recording, bitmap, data.offset + data.size);
    AUTO_BUFFER storage = {0};
    Cursor names = read_section(recording, types, &storage);
    for (int left = LIMIT_EVENTS; left && cursor_left(&names); left--)
        feature_read_event_type(recording, cursor_slice(&names, EVENT_TYPE_SIZE));
    return true;
}

bool recording_open(Recording *recording, const Input *input, Warnings *warnings, Error *error)
{
    *recording = (Recording){.input = input, .warnings = warnings};
    uint8_t start[FULL_HEADER] = {0};
    ssize_t count = file_read_at(input->fd, start, sizeof start, input->start);
    /* The first magic number reads the same in both byte orders, so there the header's size decides. */
    if (memcmp(start, "PERFFILE", 8) == 0)
        recording->big_endian = load_u64(start + 8, true) <= FULL_HEADER;
    else if (memcmp(start, "2ELIFREP", 8) == 0)
        recording->big_endian = true;
    else if (memcmp(start, "PERFILE2", 8) != 0)
        return fail(error, "not a perf.data recording");
    Cursor header = cursor_over(start + 8, (size_t)MAX(count, 8) - 8, recording->big_endian);
    uint64_t header_size = cursor_u64(&header);
    recording->is_pipe = header_size == PIPE_HEADER;
    recording->end = recording->is_pipe ? input->size : input->start;
    if (recording->is_pipe)
        vec_push(&recording->parts, (RecordingFile){.start = input->start + PIPE_HEADER, .end = input->size});
    else if (!read_file_header(recording, header, header_size, error))
        return false;
    if (input->directory)
        add_directory_parts(recording);
    else if (recording->is_directory_member)
        warnings_add(warnings, "this file is part of a directory recording: name the directory to get all samples");
    return true;
}

void recording_free(Recording *recording)
{
    mishaps_collect(recording->warnings);
    map_free(&recording->ended_processes);
    events_free(&recording->events);
    vec_free(&recording->build_ids);
    vec_free(&recording->parts);
    vec_free(&recording->changes);
    switch_log_free(&recording->switch_log);
    vec_free(&recording->chunks);
    vec_free(&recording->deferred_chains);
    map_free(&recording->deferred_by_cookie);
    arena_free(&recording->arena);
}
