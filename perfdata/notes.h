/* What `cgbrowse record` adds to perf's records. Each note is the body of a FINISHED_ROUND, which perf steps over, and
 * starts with a mark of its kind. It is written in this machine's byte order. */
#pragma once

#include "base/buffer.h"
#include "perfdata/stream.h"

typedef enum {
    /* When the recording started and ended, in 64 bits each; see RecordingCoverage. */
    NOTE_TIME_RANGE,
    /* See blocked_threads.h. */
    NOTE_BLOCKED_THREAD,
    /* A pid and its parent's, in 32 bits each. The child may have been born after perf attached and before it began to
     * record. perf samples such a child, but has neither its fork nor its mappings. */
    NOTE_EARLY_FORK,
    /* The tids that live once perf records, in 64 bits each. perf names threads before that, so one of them may have
     * ended without a trace. */
    NOTE_LIVING_THREADS,
    NO_NOTE
} NoteKind;

/* Appends the record. `size` is a multiple of 8, and fits one. */
void note_add(Buffer *records, NoteKind kind, const void *contents, size_t size);

NoteKind note_kind(const Record *record);
/* What follows the mark. */
Cursor note_contents(const Record *record);
