#include "model/load/next_input.h"

#include "base/compress.h"
#include "base/file.h"
#include "model/load/code/python_lines.h"
#include "model/load/code/resolve_unnamed.h"
#include "model/load/perf/loader.h"
#include "model/load/readers.h"
#include "model/load/sum/match_sources.h"

#include <inttypes.h>

/* Tapes and copies in whole blocks pad a file with zeros. */
static void skip_zeros(Input *input)
{
    char block[1 << 16];
    for (ssize_t count;
         input->start < input->size &&
         (count = file_read_at(input->fd, block, MIN(sizeof block, input->size - input->start), input->start)) > 0;)
        for (ssize_t i = 0; i < count; i++, input->start++)
            if (block[i])
                return;
}

static bool can_be_joined(const Reader *reader)
{
    return reader == &recording_reader || reader == &archive_reader;
}

static void find_next(Input *input, bool is_archive, Warnings *warnings)
{
    uint64_t end = input->start;
    char magic[8] = "";
    skip_zeros(input);
    file_read_at(input->fd, magic, sizeof magic, input->start);
    if (input->start >= input->size || (!input->directory && can_be_joined(reader_for(input->fd, input->start))))
        return;
    warnings_add(warnings, "the %s ends at offset %" PRIu64 ", and the %" PRIu64 " bytes after it are not read%s",
                 is_archive ? "archive" : "recording", end, input->size - end,
                 codec_detect(magic, sizeof magic) == CODEC_NONE
                     ? ""
                     : ": they are compressed, so give them as a file of their own");
    input->start = input->size;
}

/* For the formats whose frames come with their names. */
static bool read_named(const Reader *reader, ReadJob *job, Error *error)
{
    bool was_cancelled = progress_take_cancel(job->progress);
    progress_begin(job->progress, "Reading stacks", job->input->size);
    bool good = reader->read(job, error);
    if (progress_take_cancel(job->progress) || was_cancelled) {
        job->draft->is_partial = true;
        warnings_add(&job->draft->warnings, "loading was cancelled: the profile is partial");
    }
    if (!good)
        return false;
    add_python_lines(job->draft, 0, job->search);
    Run run = *profile_run(job->draft);
    run.format = run.format ? run.format : reader->name;
    run.lacks |= job->draft->sources.count ? 0 : RUN_LINES;
    builder_describe_first_run(job->draft, run);
    return job->draft->events.count || fail(error, "it has no samples");
}

const Profile *load_next(Input *input, const char *path, Warnings *warnings, const LoadOptions *given,
                         Binaries *binaries, Error *error)
{
    LoadOptions options = *given;
    options.needs |=
        options.stitch || (options.needs & (NEEDS_FIELDS | NEEDS_DERIVED_EVENTS)) ? NEEDS_SINGLE_SAMPLES : 0;
    const Reader *reader = reader_for(input->fd, input->start);
    if (!reader) {
        refuse_unknown_format(input->fd, error);
        return NULL;
    }
    Profile *draft = builder_new(path, reader == &archive_reader ? NEEDS_ALL : options.needs);
    draft->warnings = *warnings;
    *warnings = (Warnings){0};
    Binaries unwanted = {0};
    ReadJob job = {input,
                   input->size,
                   draft,
                   &given->search,
                   options.search.progress,
                   options.event,
                   options.span_event,
                   !options.shared && !(options.needs & NEEDS_SINGLE_SAMPLES),
                   options.workers,
                   binaries ? binaries : &unwanted,
                   &options,
                   resolve_unnamed_code};
    bool good = can_be_joined(reader) ? reader->read(&job, error) : read_named(reader, &job, error);
    binaries_free(&unwanted);
    if (!good) {
        if (input->start)
            error_set(error, "what follows at offset %" PRIu64 ": %s", input->start, error->text);
        profile_free(draft);
        return NULL;
    }
    if (reader != &archive_reader)
        date_sources(draft, &options.search);
    input->start = job.end;
    find_next(input, reader == &archive_reader, &draft->warnings);
    complete_draft(draft, &options);
    return builder_finish(draft);
}
