/* The first pass over a recording. */
#include "perfdata/recording.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/sort.h"
#include "base/turns.h"
#include "base/workers.h"
#include "perfdata/notes.h"
#include "perfdata/records.h"
#include "perfdata/sample_runs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* More workers would only wait for their turns. */
enum { PIECE_BYTES = 2 * CHUNK_BYTES, MOST_WORKERS = 8 };

static void warn_of_damage(Recording *recording, const RecordingFile *part, const Stream *stream)
{
    warnings_add(recording->warnings,
                 "%s at offset %" PRIu64 "%s%s: %" PRIu64 " bytes after it are lost, all before it is used",
                 stream_damage(stream), stream->offset, part->path ? " of " : "",
                 part->path ? path_base(part->path) : "", part->end - stream->offset);
}

static void end_chunk(Recording *recording, Chunk *chunk, uint64_t offset, Progress *progress)
{
    chunk->end = offset;
    vec_push(&recording->chunks, *chunk);
    recording->sample_count += chunk->sample_count;
    recording->switch_count += chunk->switch_count;
    progress_advance(progress, chunk->end - chunk->start);
    *chunk = (Chunk){.part = chunk->part, .start = offset, .position = chunk->position + chunk->record_count};
}

/* Samples and the switches among them. None starts at `limit` or later. */
static SampleRun run_at_hand(const Stream *stream, uint64_t limit)
{
    Cursor bytes = stream_at_hand(stream);
    return sample_run_take(&bytes, stream->offset, limit);
}

static void note_kernel_sample(Recording *recording)
{
    if (recording->on_kernel_sample)
        recording->on_kernel_sample(recording->listener);
    recording->on_kernel_sample = NULL;
}

static void skip_run(Recording *recording, Stream *stream, Chunk *chunk, SampleRun run)
{
    stream->offset = run.end;
    chunk->sample_count += run.sample_count;
    chunk->switch_count += run.switch_count;
    chunk->record_count += run.sample_count + run.switch_count;
    recording->switch_log.record_count += run.switch_count;
    if (run.has_kernel_sample)
        note_kernel_sample(recording);
}

static void count_record(Recording *recording, Chunk *chunk, const Record *record)
{
    chunk->sample_count += record->type == RECORD_SAMPLE;
    chunk->switch_count += record_tells_of_switches(record) || note_kind(record) == NOTE_BLOCKED_THREAD;
    chunk->record_count++;
    recording->switch_log.record_count += record_is_switch(record);
    if (record_is_kernel_sample(record))
        note_kernel_sample(recording);
}

typedef struct {
    Recording *recording;
    Progress *progress;
    Error *error;
    int fd;
    uint64_t end;
    Stream stream;
    Chunk chunk;
    size_t unpacked; /* bytes of the chunk */
    bool is_good;
    atomic_bool is_over, is_compressed;
    uint64_t first_piece; /* its offset */
    Turns turns;
} PartScan;

static void close_chunk(PartScan *scan)
{
    Recording *recording = scan->recording;
    scan->unpacked = 0;
    scan->is_compressed = scan->stream.decoder;
    end_chunk(recording, &scan->chunk, scan->stream.offset, scan->progress);
    if (recording->sample_count > LIMIT_SAMPLES)
        scan->is_good = fail(scan->error, "more than the limit of %d samples", LIMIT_SAMPLES);
    if (recording->switch_log.is_wanted &&
        recording->switch_log.switches.count + recording->switch_count > LIMIT_SAMPLES)
        scan->is_good = fail(scan->error, "more than the limit of %d switches", LIMIT_SAMPLES);
    scan->is_over = progress_cancelled(scan->progress);
}

/* Goes on up to the first record that starts at `until` or later. */
static void scan_records(PartScan *scan, SampleRuns *runs, uint64_t until)
{
    Recording *recording = scan->recording;
    Stream *stream = &scan->stream;
    Chunk *chunk = &scan->chunk;
    while (scan->is_good && !scan->is_over && stream->offset < until) {
        uint64_t limit = chunk->start - chunk->start % CHUNK_BYTES + CHUNK_BYTES;
        const SampleRun *run = stream->decoder ? NULL : sample_run_at(runs, stream->offset);
        Record record;
        if (run) {
            skip_run(recording, stream, chunk, *run);
        } else if (stream_next(stream, &record)) {
            if (record.type != RECORD_SAMPLE)
                scan->is_good = record_apply(recording, &record, chunk->position + chunk->record_count, scan->error);
            count_record(recording, chunk, &record);
            scan->unpacked += RECORD_HEADER_SIZE + cursor_left(&record.body);
            if (!sample_run_at(runs, stream->offset))
                skip_run(recording, stream, chunk, run_at_hand(stream, limit));
        } else {
            scan->is_over = true;
            break;
        }
        if (!recording->damaged_changes)
            recording->first_damaged_offset = stream->offset;
        if (scan->unpacked >= CHUNK_BYTES || stream->offset >= limit)
            close_chunk(scan);
    }
    scan->is_over |= !scan->is_good;
}

/* Each worker maps a piece and counts its runs. In its turn it takes the pass through that piece, which is still in
 * its cache. */
static void scan_piece(void *context, size_t piece, size_t worker)
{
    (void)worker;
    PartScan *scan = context;
    const uint64_t start = scan->first_piece + piece * PIECE_BYTES, limit = start - start % CHUNK_BYTES + PIECE_BYTES;
    FileWindow window = {0};
    SampleRuns runs = {0};
    if (!scan->is_over && !scan->is_compressed &&
        file_window_move(&window, scan->fd, start, (size_t)(MIN(limit + LONGEST_RECORD, scan->end) - start)))
        sample_runs_find(&runs, &window, scan->recording->big_endian, start, limit);
    turns_wait(&scan->turns, piece);
    const bool is_lent = window.bytes && !scan->stream.decoder && !scan->is_over;
    if (is_lent)
        stream_swap_window(&scan->stream, &window);
    scan_records(scan, &runs, limit);
    if (is_lent && !scan->stream.decoder)
        stream_swap_window(&scan->stream, &window);
    turns_pass(&scan->turns);
    file_window_close(&window);
    vec_free(&runs.found);
}

static bool scan_part(Recording *recording, uint32_t index, int fd, Progress *progress, Error *error)
{
    RecordingFile *part = &recording->parts.items[index];
    PartScan scan = {recording,       progress,
                     error,           fd,
                     part->end,       .chunk = {.part = index, .start = part->start},
                     .is_good = true, .turns = TURNS_INITIALIZER};
    Stream *stream = &scan.stream;
    stream_start(stream, fd, part->start, part->end, recording->big_endian);
    if (part->bytes)
        stream_continue_in(stream, part->bytes, part->start, part->end);

    if (!recording->damaged_changes)
        recording->first_damaged_offset = part->start;
    if (recording->chunks.count)
        scan.chunk.position = vec_last(&recording->chunks).position + vec_last(&recording->chunks).record_count;
    /* The first chunk tells whether the part is compressed. */
    const uint64_t second_chunk = part->start - part->start % CHUNK_BYTES + CHUNK_BYTES;
    scan_records(&scan, &(SampleRuns){0}, second_chunk);
    scan.first_piece = second_chunk + stream->offset % RECORD_ALIGNMENT;
    if (!part->bytes && !stream->decoder && recording->workers > 1 && part->end > scan.first_piece)
        workers_run(MIN(recording->workers, MOST_WORKERS), (size_t)((part->end - scan.first_piece) / PIECE_BYTES),
                    scan_piece, &scan);
    scan_records(&scan, &(SampleRuns){0}, UINT64_MAX);
    end_chunk(recording, &scan.chunk, stream->offset, progress);
    part->is_compressed = stream->decoder;
    if (stream->state == STREAM_NEXT_RECORDING && !part->path && part->end == recording->input->size)
        recording->end = part->end = stream->offset;
    else if (stream->state != STREAM_GOOD)
        warn_of_damage(recording, part, stream);
    stream_free(stream);
    return scan.is_good;
}

static uint64_t measure_parts(Recording *recording)
{
    uint64_t total = 0;
    vec_foreach (part, &recording->parts) {
        struct stat status;
        if (part->path && stat(part->path, &status) == 0)
            part->end = (uint64_t)status.st_size;
        total += part->end - part->start;
    }
    return total;
}

bool recording_scan(Recording *recording, Progress *progress, Error *error)
{
    progress_begin(progress, "Reading", measure_parts(recording));
    for (uint32_t index = 0; index < recording->parts.count && (!index || !progress_cancelled(progress)); index++) {
        const char *path = recording->parts.items[index].path;
        int fd = path ? file_open_regular(path) : recording->input->fd;
        if (path && fd < 0)
            return fail(error, "%s: %s", path, strerror(errno));
        bool good = scan_part(recording, index, fd, progress, error);
        if (path)
            close(fd);
        if (!good)
            return false;
    }
    if (!recording->events.attrs.count)
        return fail(error, "the recording describes no event: it is damaged or cut off");
    if (recording->has_counts && !recording->sample_count)
        return fail(error, "it comes from `perf stat`, which counts but takes no samples; use `perf record`");
    if (recording->damaged_changes)
        warnings_add(recording->warnings,
                     "%" PRIu64 " damaged records of mappings or tasks are left out, the first near offset %" PRIu64,
                     recording->damaged_changes, recording->first_damaged_offset);
    events_finish(&recording->events);
    vec_foreach (attr, &recording->events.attrs)
        if (attr->sample_type >> SAMPLE_KNOWN_BITS)
            warnings_add(recording->warnings, "samples have fields newer than this version knows, which are ignored");
    recording->is_timed = events_are_timed(&recording->events);
    if (recording->is_timed)
        sort_by_leading_key(recording->changes.items, recording->changes.count, sizeof(Change));
    return true;
}
