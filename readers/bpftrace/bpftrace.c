#include "readers/bpftrace/bpftrace.h"

#include "readers/bpftrace/maps.h"
#include "readers/lines.h"

static bool recognizes(FileStart start)
{
    Lines lines = lines_of_start(start);
    bool has_stack = false;
    for (char *line; !has_stack && (line = lines_next(&lines));)
        has_stack = bpftrace_starts_stack(line);
    vec_free(&lines.bytes);
    return has_stack;
}

static bool read_maps(const ReadJob *job, StackKeys *keys, StackSums *sums, Error *error)
{
    Lines lines = lines_of_input(job);
    lines.is_preview = !sums;
    BpftraceReader reader = {sums, keys, .is_in_entry = false};
    bool good = true;
    for (char *line; good && (line = lines_next(&lines)) && !(lines.lacks_end && job->input->is_cut);)
        good = bpftrace_read_line(&reader, line, error);
    if (good ? reader.is_in_entry && !lines.problem && !progress_cancelled(lines.progress) : lines.lacks_end)
        good = !sums || stack_sums_accept_cut(sums, lines.number, error);
    bpftrace_reader_free(&reader);
    return lines_finish(&lines, good, error);
}

static bool read_bpftrace(ReadJob *job, Error *error)
{
    StackKeys keys = {NONE, NONE, NONE};
    StackSums sums = {.draft = job->draft};
    bool good = read_maps(job, &keys, NULL, error) && read_maps(job, &keys, &sums, error);
    return stack_sums_finish(&sums, good, job, error);
}

const Reader bpftrace_reader = {"bpftrace's maps", recognizes, recognizes, read_bpftrace};
