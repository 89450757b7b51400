#include "perfdata/chunks.h"

#include "base/file.h"
#include "base/workers.h"
#include "perfdata/blocked_threads.h"
#include "perfdata/switch_listing.h"

#include <pthread.h>
#include <unistd.h>

/* A compressed part can only be read from its start, so workers take turns to unpack its next chunk. */
typedef struct {
    pthread_mutex_t lock;
    Stream stream;
    size_t next_chunk;
} SharedPart;

typedef struct {
    Stream stream;
    Buffer unpacked;
    ChunkLosses losses;
    size_t chunk, worker;
    uint64_t position;                      /* of the next record */
    size_t unseen_samples, unseen_switches; /* of those that the first pass counted */
    SwitchLister lister;
    size_t waiting;
    RawSample batch[SAMPLE_BATCH];
} ChunkReader;

typedef struct {
    const Recording *recording;
    Progress *progress;
    double deadline;
    size_t first_with_samples;
    SampleVisitor *visit;
    void *context;
    SharedPart *parts;
    ChunkReader *readers;
    SwitchListing *listing; /* or NULL */
} Pass;

static void start_part(const Recording *recording, const RecordingFile *part, uint64_t start, uint64_t end,
                       Stream *stream)
{
    int fd = part->path ? file_open_regular(part->path) : recording->input->fd;
    stream_start(stream, fd, start, end, recording->big_endian);
    if (part->bytes)
        stream_continue_in(stream, part->bytes + (start - part->start), start, end);
}

static void finish_part(const RecordingFile *part, Stream *stream)
{
    if (part->path && stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}

static void add_undecodable(ChunkLosses *losses, uint64_t count, uint64_t offset)
{
    if (count && (!losses->undecodable || offset < losses->first_offset))
        losses->first_offset = offset;
    losses->undecodable += count;
}

static void hand_over(const Pass *pass, ChunkReader *reader)
{
    if (reader->waiting)
        pass->visit(pass->context, reader->chunk, reader->worker, reader->batch, reader->waiting);
    reader->waiting = 0;
}

/* The first pass has counted it among the switches, as it matters only for waits. */
static void add_blocked_thread(const Pass *pass, ChunkReader *reader, Record record, uint64_t position)
{
    EventAttr attr;
    RawSample *sample = &reader->batch[reader->waiting];
    reader->unseen_switches--;
    if (!blocked_thread_decode(&pass->recording->events, &record, &attr, sample))
        return;
    sample->position = position;
    reader->waiting++;
    hand_over(pass, reader);
}

static inline bool has_unseen(const ChunkReader *reader)
{
    return reader->unseen_samples || reader->unseen_switches;
}

static inline __attribute__((always_inline)) void add_record(const Pass *pass, ChunkReader *reader,
                                                             const Record *record, uint64_t offset)
{
    uint64_t position = reader->position++;
    if (record->type != RECORD_SAMPLE && reader->unseen_switches && record_tells_of_switches(record)) {
        reader->unseen_switches--;
        if (!record_is_switch(record) || !switch_lister_add_like_last(&reader->lister, record))
            switch_lister_add(&reader->lister, &(Record){record->type, record->misc, record->body});
    }
    if (record->type == RECORD_FINISHED_ROUND && reader->unseen_switches && note_kind(record) == NOTE_BLOCKED_THREAD)
        add_blocked_thread(pass, reader, *record, position);
    if (record->type != RECORD_SAMPLE || !reader->unseen_samples)
        return;
    reader->unseen_samples--;
    RawSample *sample = &reader->batch[reader->waiting];
    if (!sample_decode(&pass->recording->events, record, sample)) {
        add_undecodable(&reader->losses, 1, offset);
        return;
    }
    sample->position = position;
    if (reader->lister.scheduler_events || reader->lister.dates_losses)
        switch_lister_add_sample(&reader->lister, sample);
    if (++reader->waiting == SAMPLE_BATCH)
        hand_over(pass, reader);
}

static void read_plain(const Pass *pass, ChunkReader *reader)
{
    const Chunk *chunk = &pass->recording->chunks.items[reader->chunk];
    const RecordingFile *part = &pass->recording->parts.items[chunk->part];
    Stream *stream = &reader->stream;
    start_part(pass->recording, part, chunk->start, chunk->end, stream);
    /* Of a sample with a dump, all before that is decoded. Short ones share their cache lines. */
    const size_t head = chunk->end - chunk->start > 1024 * chunk->record_count ? 256 : RECORD_HEADER_SIZE;
    Record record;
    for (uint64_t offset = chunk->start; has_unseen(reader) && stream_next(stream, &record); offset = stream->offset) {
        add_record(pass, reader, &record, offset);
        for (Cursor bytes = stream_at_hand(stream);
             has_unseen(reader) && record_take_frequent(&bytes, &record, head);) {
            add_record(pass, reader, &record, stream->offset);
            stream->offset += RECORD_HEADER_SIZE + cursor_left(&record.body);
        }
        hand_over(pass, reader); /* the next record may move the window */
    }
    finish_part(part, stream);
}

/* Returns the index of the chunk that it unpacked. */
static size_t unpack_next_chunk(const Recording *recording, uint32_t part_index, SharedPart *shared, Buffer *unpacked)
{
    const RecordingFile *part = &recording->parts.items[part_index];
    lock_briefly(&shared->lock);
    size_t index = shared->next_chunk++;
    const Chunk *chunk = &recording->chunks.items[index];
    if (!index || chunk[-1].part != part_index)
        start_part(recording, part, part->start, part->end, &shared->stream);
    stream_take(&shared->stream, chunk->record_count, unpacked);
    if (index + 1 == recording->chunks.count || chunk[1].part != part_index) {
        finish_part(part, &shared->stream);
        stream_free(&shared->stream);
    }
    pthread_mutex_unlock(&shared->lock);
    return index;
}

static void read_unpacked(const Pass *pass, ChunkReader *reader)
{
    Cursor bytes = cursor_over(reader->unpacked.items, reader->unpacked.count, pass->recording->big_endian);
    for (Record record; has_unseen(reader) && record_take(&bytes, &record);)
        add_record(pass, reader, &record, pass->recording->chunks.items[reader->chunk].start);
    hand_over(pass, reader);
}

static void read_chunk(void *context, size_t index, size_t worker)
{
    Pass *pass = context;
    const Recording *recording = pass->recording;
    ChunkReader *reader = &pass->readers[worker];
    bool is_late = pass->deadline > 0 && monotonic_seconds() > pass->deadline;
    if (index > pass->first_with_samples && (is_late || progress_cancelled(pass->progress))) {
        reader->losses.stopped = true;
        return;
    }
    uint32_t part = recording->chunks.items[index].part;
    bool is_compressed = recording->parts.items[part].is_compressed;
    if (is_compressed)
        index = unpack_next_chunk(recording, part, &pass->parts[part], &reader->unpacked);
    const Chunk *chunk = &recording->chunks.items[index];
    reader->chunk = index;
    reader->worker = worker;
    reader->position = chunk->position;
    reader->unseen_samples = chunk->sample_count;
    reader->unseen_switches = pass->listing ? chunk->switch_count : 0;
    if (pass->listing)
        reader->lister = switch_listing_start_chunk(pass->listing, index);
    (is_compressed ? read_unpacked : read_plain)(pass, reader);
    if (pass->listing)
        switch_listing_end_chunk(pass->listing, index, &reader->lister);
    pass->visit(pass->context, index, worker, reader->batch, 0);
    reader->losses.vanished += reader->unseen_samples;
    progress_advance(pass->progress, chunk->end - chunk->start);
}

ChunkLosses recording_read_samples(Recording *recording, size_t workers, Progress *progress, double deadline,
                                   SampleVisitor *visit, void *context)
{
    AUTO_FREE SharedPart *parts = xcalloc(recording->parts.count, sizeof *parts);
    AUTO_FREE ChunkReader *readers = xcalloc(workers, sizeof *readers);
    Pass pass = {recording, progress, deadline, 0, visit, context, parts, readers, switch_listing_new(recording)};
    for (size_t i = 0; i < recording->parts.count; i++)
        parts[i] = (SharedPart){.lock = PTHREAD_MUTEX_INITIALIZER, .stream.fd = -1};
    uint64_t bytes = 0;
    for (size_t i = recording->chunks.count; i--;) {
        const Chunk *chunk = &recording->chunks.items[i];
        parts[chunk->part].next_chunk = i;
        pass.first_with_samples = chunk->sample_count ? i : pass.first_with_samples;
        bytes += chunk->end - chunk->start;
    }
    progress_begin(progress, "Unwinding", bytes);
    workers_run(workers, recording->chunks.count, read_chunk, &pass);
    switch_listing_finish(pass.listing);

    ChunkLosses total = {0};
    for (ChunkReader *reader = readers; reader < readers + workers; reader++) {
        add_undecodable(&total, reader->losses.undecodable, reader->losses.first_offset);
        total.vanished += reader->losses.vanished;
        total.stopped |= reader->losses.stopped;
        stream_free(&reader->stream);
        vec_free(&reader->unpacked);
    }
    for (size_t i = 0; i < recording->parts.count; i++) {
        finish_part(&recording->parts.items[i], &parts[i].stream);
        stream_free(&parts[i].stream);
    }
    return total;
}
