#include "model/load/readers.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/loader.h"
#include "model/profile/archive.h"
#include "readers/bpftrace/bpftrace.h"
#include "readers/folded/folded.h"
#include "readers/heaptrack/heaptrack.h"
#include "readers/pprof/pprof.h"
#include "readers/jfr/jfr.h"

static bool is_archive(FileStart start)
{
    return starts_with(start.bytes, "\211CGB\r\n\032\n");
}

static bool read_archive(ReadJob *job, Error *error)
{
    Range place = {job->input->start, job->end};
    bool good = archive_read(job->input->fd, &place, job->builder, error);
    job->end = place.end;
    return good;
}

const Reader archive_reader = {"cgbrowse's archives", true, is_archive, read_archive};

/* The first that knows a file reads it, so formats with a magic number come first and the loosest last. */
static const Reader *const readers[] = {
    &recording_reader, &archive_reader,
    /* Formats with a magic number. */
    &jfr_reader, &heaptrack_reader, &pprof_reader,

    /* Text. */
    &bpftrace_reader, &folded_reader,
    /* Binary formats without a magic number. */
};

const Reader *reader_for_start(FileStart start)
{
    for (size_t i = 0; i < ARRAY_LENGTH(readers); i++)
        if (readers[i]->recognizes(start))
            return readers[i];
    return NULL;
}

const Reader *reader_for(int fd, uint64_t offset)
{
    AUTO_FREE char *bytes = xmalloc(FILE_START_BYTES + 1);
    ssize_t count = file_read_at(fd, bytes, FILE_START_BYTES, offset);
    bytes[MAX(count, 0)] = '\0';
    return count > 0 ? reader_for_start((FileStart){bytes, (size_t)count}) : NULL;
}

static bool is_text(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)bytes[i] < ' ' && (!bytes[i] || !strchr("\t\r\n", bytes[i])))
            return false;
    return size > 0;
}

bool refuse_unknown_format(int fd, Error *error)
{
    enum { TAR_MAGIC_OFFSET = 257, PEEK = 512 };
    char start[PEEK + 1] = "";
    ssize_t count = file_read_at(fd, start, PEEK, 0);
    const char *kind = "it does not start like one";
    if (starts_with(start, "\177ELF"))
        kind = "it is an ELF program or library; record one with `perf record --call-graph dwarf PROGRAM` "
               "(on s390x, add `-e cpu-clock`)";
    else if (starts_with(start + TAR_MAGIC_OFFSET, "ustar") || starts_with(start, "BZh") ||
             starts_with(start, "PK\3\4"))
        kind = "it is a tar, bzip2 or zip archive; unpack it first";
    else if (count > 0 && count < 8 && strncmp(start, "PERFILE2", (size_t)count) == 0)
        kind = "it is cut off inside its header";
    else if (strstr(start, "Performance counter stats"))
        kind = "it is the output of `perf stat`, which takes no samples; use `perf record`";
    else if (is_text(start, (size_t)MAX(count, 0)))
        kind = "it is text, perhaps from `perf script`; give the file that `perf record` wrote, or folded stacks, of "
               "which line 1 is none: each ends in a count, as `main;work 12` does";
    else if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"))
        kind = "it seems to be UTF-16 text; folded stacks must be UTF-8";
    return fail(error, "not a perf.data recording: %s", kind);
}
