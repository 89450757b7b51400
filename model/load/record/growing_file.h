/* A recording that this machine's perf is writing, or has just written.
 *
 * Until perf has finished a file, that lacks the names of its events, the formats of tracepoints and the machine's
 * description. A stream starts with those, in its preamble. So the preamble of a stream of the same events, followed by
 * the file's records, is a stream of the file. */
#pragma once

#include "base/buffer.h"
#include "model/load/perf/idle_loop_mark.h"
#include "model/load/record/added_records.h"

/* Whether the start of a stream goes on beyond its preamble. */
bool preamble_is_whole(const Buffer *start);

/* Whether it has a record that perf writes only once it records. */
bool stream_is_past_start(const Buffer *start);

/* Whether the events that sample context switches exclude the kernel, where those happen. */
bool preamble_misses_switches(const Buffer *start);

/* Writes the file to `stream` as it grows, until `writer_ended` can be read and all is sent, or nobody listens. A
 * file that is finished when first seen is not sent: it may be an older one. */
void growing_file_relay(const char *path, const Buffer *start, AddedRecords added, int stream, int writer_ended);

/* Takes some whole records of the open file, and returns whether it wants more. */
typedef bool RecordsTaker(void *context, int file, const Buffer *records);
/* The same for a function in place of a stream. */
void growing_file_follow(const char *path, int writer_ended, RecordsTaker *take, void *context);

typedef struct {
    bool is_finished;
    uint64_t samples, lost;
} RecordingTally;

/* All zero for what is no recording. */
RecordingTally recording_tally(const char *path);

/* Calls back with each file that a process has mapped as code. */
typedef void MappedFileVisitor(void *context, int32_t pid, const char *file);
void recording_visit_mappings(const char *path, MappedFileVisitor *visit, void *context);
