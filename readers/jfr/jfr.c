#include "readers/jfr/jfr.h"

#include "base/mapped_file.h"
#include "readers/jfr/samples.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_jfr(FileStart start)
{
    return jfr_starts_chunk((const uint8_t *)start.bytes, start.size);
}

/* So that memory follows the size of a chunk, not of the file. */
static void release_chunk(const MappedFile *file, const uint8_t *start, const uint8_t *end)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), offset = (size_t)(start - file->bytes) / page * page;
    madvise(file->bytes + offset, (size_t)(end - file->bytes) - offset, MADV_DONTNEED);
}

static void warn_of_state(Warnings *warnings, ChunkState state)
{
    if (state == CHUNK_UNFINISHED)
        warnings_add(warnings, "the file is still being written, or its JVM was killed: the last moments are missing");
    else if (state == CHUNK_CUT)
        warnings_add(warnings, "the file is cut short: only what is whole is shown");
    else if (state == CHUNK_DAMAGED)
        warnings_add(warnings, "a chunk of the file is damaged: only what is whole is shown");
}

/* The error is that of the first chunk that cannot be used. It is only a warning if others can. */
static bool read_chunks(JfrSamples *samples, const MappedFile *file, Error *error)
{
    Warnings *warnings = builder_warnings(samples->job->builder);
    Progress *progress = samples->job->progress;
    Cursor rest = cursor_over(file->bytes, file->size, true);
    cursor_take(&rest, samples->job->input->start);
    JfrChunk chunk = {0};
    size_t used = 0, unusable = 0;
    bool good = true;
    while (good && jfr_starts_chunk(rest.at, cursor_left(&rest)) && !(used && progress_cancelled(progress))) {
        const uint8_t *start = rest.at;
        Error later;
        if (jfr_chunk_read(&chunk, &rest, unusable ? &later : error)) {
            warn_of_state(warnings, chunk.state);
            good = jfr_samples_add_chunk(samples, &chunk, error);
            used++;
        } else {
            unusable++;
        }
        progress_advance(progress, (uint64_t)(rest.at - start));
        release_chunk(file, start, rest.at);
    }
    jfr_chunk_free(&chunk);
    if (unusable)
        warnings_add(warnings, "%zu of the file's %zu chunks %s left out: %s", unusable, used + unusable,
                     unusable == 1 ? "is" : "are", error->text);
    if (cursor_left(&rest) && !progress_cancelled(progress))
        warnings_add(warnings, "the last %zu bytes of the file are no whole chunk of JFR, and are left out",
                     cursor_left(&rest));
    return good && (used || (!unusable && fail(error, "it changed while it was read")));
}

static void describe_run(JfrSamples *samples, Run run)
{
    ProfileBuilder *builder = samples->job->builder;
    JfrSettings *settings = &samples->settings;
    AUTO_FREE char *command = settings->command.count ? xprintf("java %s", buffer_string(&settings->command)) : NULL;
    run.command = command;
    run.has_waits = samples->has_waits;
    run.lost_samples = settings->lost_samples;
    builder_describe_first_run(builder, run);
    if (settings->lost_bytes)
        warnings_add(builder_warnings(builder),
                     "the JVM dropped %" PRIu64 " bytes of events; raise memorysize in -XX:FlightRecorderOptions",
                     settings->lost_bytes);
    if (samples->unreadable)
        warnings_add(builder_warnings(builder), "events that do not fit the file's metadata are left out: %" PRIu64,
                     samples->unreadable);
}

static bool read_jfr(ReadJob *job, Error *error)
{
    MappedFile *file = mapped_file_new(job->input->fd, 0);
    if (!file)
        return fail(error, "%s", strerror(errno));
    const Run run = {0};
    JfrSamples samples;
    jfr_samples_start(&samples, job, run);
    const bool good = read_chunks(&samples, file, error);
    if (good) {
        jfr_samples_finish(&samples);
        describe_run(&samples, run);
    }
    jfr_samples_free(&samples);
    mapped_file_free(file);
    return good;
}

const Reader jfr_reader = {"JFR", false, is_jfr, read_jfr};
