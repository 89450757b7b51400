#include "model/load/readers.h"

#include "base/file.h"
#include "base/text.h"
#include "model/load/perf/loader.h"
#include "model/profile/archive.h"
#include "readers/bpftrace/bpftrace.h"
#include "readers/cpuprofile/cpuprofile.h"
#include "readers/folded/folded.h"
#include "readers/gperftools/gperftools.h"
#include "readers/heaptrack/heaptrack.h"
#include "readers/jfr/jfr.h"
#include "readers/perf_script/perf_script.h"
#include "readers/pprof/pprof.h"
#include "readers/speedscope/speedscope.h"

static bool is_archive(FileStart start)
{
    return archive_has_magic(start.bytes, start.size);
}

static bool read_archive(ReadJob *job, Error *error)
{
    Range place = {job->input->start, job->end};
    bool good = archive_read(job->input->fd, &place, job->draft, error);
    job->end = place.end;
    return good;
}

const Reader archive_reader = {"its own archives", is_archive, is_archive, read_archive};

/* The first that knows a file reads it, so formats with a magic number come first and the loosest last. */
static const Reader *const readers[] = {
    &recording_reader,  &archive_reader,    &jfr_reader,      &heaptrack_reader,   &gperftools_reader, &pprof_reader,
    &speedscope_reader, &cpuprofile_reader, &bpftrace_reader, &perf_script_reader, &folded_reader,
};

const Reader *reader_for_start(FileStart start)
{
    for (size_t i = 0; start.size && i < ARRAY_LENGTH(readers); i++)
        if (readers[i]->recognizes(start))
            return readers[i];
    return NULL;
}

const Reader *reader_for(int fd, uint64_t offset)
{
    char magic[sizeof(uint64_t) + 1] = "";
    if (file_read_at(fd, magic, sizeof(uint64_t), offset) == sizeof(uint64_t) &&
        readers[0]->recognizes((FileStart){magic, sizeof(uint64_t)}))
        return readers[0]; /* the others need a long look */
    AUTO_FREE char *bytes = xmalloc(FILE_START_BYTES + 1);
    ssize_t count = file_read_at(fd, bytes, FILE_START_BYTES, offset);
    bytes[MAX(count, 0)] = '\0';
    return reader_for_start((FileStart){bytes, (size_t)MAX(count, 0)});
}

/* Of a file that is often given by mistake; else NULL. */
static const char *what_it_is(const char *start, size_t size)
{
    enum { TAR_MAGIC_OFFSET = 257 };
    if (starts_with(start, "\177ELF"))
        return "it is an ELF program or library; record one with `perf record --call-graph dwarf PROGRAM` "
               "(on s390x, add `-e cpu-clock`)";
    if (starts_with(start + TAR_MAGIC_OFFSET, "ustar") || starts_with(start, "BZh") || starts_with(start, "PK\3\4"))
        return "it is a tar, bzip2 or zip archive; unpack it first";
    if (size && size < 8 && strncmp(start, "PERFILE2", size) == 0)
        return "it is cut off inside its header";
    if (strstr(start, "Performance counter stats"))
        return "it is the output of `perf stat`, which takes no samples; use `perf record`";
    if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"))
        return "it seems to be UTF-16 text, and text must be UTF-8";
    if (strlen(start) == size && strcspn(start, ";") < strcspn(start, " \r\n"))
        return "if it is folded text, line 1 must end in a count, as `main;work 12` does";
    return NULL;
}

bool refuse_unknown_format(int fd, Error *error)
{
    enum { PEEK = 512 };
    char start[PEEK + 1] = "";
    ssize_t count = file_read_at(fd, start, PEEK, 0);
    const char *kind = what_it_is(start, (size_t)MAX(count, 0));
    if (kind)
        return fail(error, "not a perf.data recording: %s", kind);
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(readers); i++)
        buffer_printf(&names, "%s%s", !i ? "" : i + 1 < ARRAY_LENGTH(readers) ? ", " : " and ", readers[i]->name);
    return fail(error, "not a perf.data recording or another profile: cgbrowse reads %s", buffer_string(&names));
}
