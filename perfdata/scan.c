/* The first pass over a recording. */
#include "perfdata/recording.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/sort.h"
#include "perfdata/blocked_threads.h"
#include "perfdata/records.h"
#include "perfdata/sample_runs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Only the first chunk tells whether a part is compressed. */
static const SampleRun *counted_run(const Recording *recording, const Stream *stream, SampleRuns *runs)
{
    bool has_runs = !stream->decoder && !stream->window.is_borrowed && recording->sample_count;
    return has_runs ? sample_run_at(runs, stream->offset) : NULL;
}

static void skip_run(Recording *recording, Stream *stream, Chunk *chunk, SampleRun run)
{
    stream->offset = run.end;
    chunk->sample_count += run.sample_count;
    chunk->switch_count += run.switch_count;
    chunk->record_count += run.sample_count + run.switch_count;
    recording->switch_log.record_count += run.switch_count;
}

static void count_record(Recording *recording, Chunk *chunk, const Record *record)
{
    chunk->sample_count += record->type == RECORD_SAMPLE;
    chunk->switch_count += record_tells_of_switches(record) || record_is_blocked_thread(record);
    chunk->record_count++;
    recording->switch_log.record_count += record_is_switch(record);
}

static bool scan_part(Recording *recording, uint32_t index, int fd, Progress *progress, Error *error)
{
    RecordingFile *part = &recording->parts.items[index];
    Stream stream = {0};
    stream_start(&stream, fd, part->start, part->end, recording->big_endian);
    if (part->bytes)
        stream_continue_in(&stream, part->bytes, part->start, part->end);

    if (!recording->damaged_changes)
        recording->first_damaged_offset = part->start;
    Chunk chunk = {.part = index, .start = part->start};
    if (recording->chunks.count)
        chunk.position = vec_last(&recording->chunks).position + vec_last(&recording->chunks).record_count;
    bool good = true;
    size_t unpacked = 0;
    SampleRuns runs = {fd, recording->big_endian, part->end, recording->workers, .progress = progress};
    while (good) {
        uint64_t limit = chunk.start - chunk.start % CHUNK_BYTES + CHUNK_BYTES;
        const SampleRun *run = counted_run(recording, &stream, &runs);
        Record record;
        if (run) {
            skip_run(recording, &stream, &chunk, *run);
        } else if (stream_next(&stream, &record)) {
            if (record.type != RECORD_SAMPLE)
                good = record_apply(recording, &record, chunk.position + chunk.record_count, error);
            count_record(recording, &chunk, &record);
            unpacked += RECORD_HEADER_SIZE + cursor_left(&record.body);
            if (!counted_run(recording, &stream, &runs))
                skip_run(recording, &stream, &chunk, run_at_hand(&stream, limit));
        } else {
            break;
        }
        if (!recording->damaged_changes)
            recording->first_damaged_offset = stream.offset;
        if (unpacked < CHUNK_BYTES && stream.offset < limit)
            continue;
        unpacked = 0;
        end_chunk(recording, &chunk, stream.offset, progress);
        if (recording->sample_count > LIMIT_SAMPLES)
            good = fail(error, "more than the limit of %d samples", LIMIT_SAMPLES);
        if (recording->switch_log.is_wanted &&
            recording->switch_log.switches.count + recording->switch_count > LIMIT_SAMPLES)
            good = fail(error, "more than the limit of %d switches", LIMIT_SAMPLES);
        if (progress_cancelled(progress))
            break;
    }
    end_chunk(recording, &chunk, stream.offset, progress);
    part->is_compressed = stream.decoder;
    if (stream.state == STREAM_NEXT_RECORDING && !part->path && part->end == recording->input->size)
        recording->end = part->end = stream.offset;
    else if (stream.state != STREAM_GOOD)
        warn_of_damage(recording, part, &stream);
    stream_free(&stream);
    sample_runs_free(&runs);
    return good;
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
