#include "readers/jfr/jfr.h"

#include "base/mapped_file.h"
#include "base/workers.h"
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

/* A chunk and how reading it went. */
typedef struct {
    JfrChunk chunk;
    const uint8_t *start, *end; /* equal if the file has no more */
    bool is_usable;
    Error problem;
} Slot;

/* While one chunk's events are added, the next one's constants are indexed. */
typedef struct {
    JfrSamples *samples;
    Cursor rest;
    Slot *current, *next;
    bool good;
    Error *error;
} JfrReader;

enum { ADD_CURRENT, READ_NEXT, TASKS };

static void do_task(void *context, size_t task, size_t worker)
{
    (void)worker;
    JfrReader *reading = context;
    Slot *next = reading->next;
    if (task == READ_NEXT) {
        next->start = reading->rest.at;
        next->is_usable = jfr_starts_chunk(next->start, cursor_left(&reading->rest)) &&
                          jfr_chunk_read(&next->chunk, &reading->rest, &next->problem);
        next->end = reading->rest.at;
    } else if (reading->current->is_usable) {
        warn_of_state(&reading->samples->job->draft->warnings, reading->current->chunk.state);
        reading->good = jfr_samples_add_chunk(reading->samples, &reading->current->chunk, reading->error);
    }
}

/* The error is that of the first chunk that cannot be used. It is only a warning if others can. */
static bool read_chunks(JfrSamples *samples, const MappedFile *file, Error *error)
{
    enum { WORTH_A_THREAD = 1 << 16 };
    const ReadJob *job = samples->job;
    Slot slots[2] = {0};
    JfrReader reading = {samples, cursor_over(file->bytes, file->size, true), slots, slots + 1, true, error};
    cursor_take(&reading.rest, job->input->start);
    size_t used = 0, unusable = 0;
    error_set(error, "it changed while it was read");
    do_task(&reading, READ_NEXT, 0);
    while (reading.good && reading.next->start < reading.next->end && !(used && progress_cancelled(job->progress))) {
        Slot *slot = reading.next;
        reading.next = reading.current;
        reading.current = slot;
        workers_run(slot->end - slot->start < WORTH_A_THREAD ? 1 : job->workers, TASKS, do_task, &reading);
        used += slot->is_usable;
        if (!slot->is_usable && !unusable++)
            *error = slot->problem;
        progress_advance(job->progress, (uint64_t)(slot->end - slot->start));
        release_chunk(file, slot->start, slot->end);
    }
    for (size_t i = 0; i < ARRAY_LENGTH(slots); i++)
        jfr_chunk_free(&slots[i].chunk);
    if (unusable)
        warnings_add(&job->draft->warnings, "%zu of the file's %zu chunks %s left out: %s", unusable, used + unusable,
                     unusable == 1 ? "is" : "are", error->text);
    if (cursor_left(&reading.rest) && !progress_cancelled(job->progress))
        warnings_add(&job->draft->warnings, "the last %zu bytes of the file are no chunk of JFR, and are left out",
                     cursor_left(&reading.rest));
    return reading.good && used;
}

static void describe_run(JfrSamples *samples, Run run)
{
    Profile *draft = samples->job->draft;
    JfrSettings *settings = &samples->settings;
    AUTO_FREE char *command = settings->command.count ? xprintf("java %s", buffer_string(&settings->command)) : NULL;
    run.command = command;
    run.has_waits = samples->has_waits;
    run.lost_samples = settings->lost_samples;
    builder_describe_first_run(draft, run);
    if (settings->lost_bytes)
        warnings_add(&draft->warnings,
                     "the JVM dropped %" PRIu64 " bytes of events; raise memorysize in -XX:FlightRecorderOptions",
                     settings->lost_bytes);
    if (samples->unreadable)
        warnings_add(&draft->warnings, "events that do not fit the file's metadata are left out: %" PRIu64,
                     samples->unreadable);
}

static bool read_jfr(ReadJob *job, Error *error)
{
    MappedFile *file = mapped_file_new(job->input->fd, 0);
    if (!file)
        return fail(error, "%s", strerror(errno));
    const Run run = {.lacks = RUN_CPUS | RUN_ADDRESSES};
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

const Reader jfr_reader = {"JFR", NULL, is_jfr, read_jfr};
