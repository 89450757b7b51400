/* The second pass over a recording: the samples and switches of each chunk, on any number of threads. */
#pragma once

#include "perfdata/recording.h"

/* Samples come several at a time, so that the visitor can ask for the memory of one while it works on another. It
 * gets none at the end of each chunk. */
enum { SAMPLE_BATCH = 32 };
typedef void SampleVisitor(void *context, size_t chunk, size_t worker, const RawSample *samples, size_t count);

typedef struct {
    uint64_t undecodable;  /* samples that fit no event's layout */
    uint64_t first_offset; /* of the first of them, or of its chunk if that is compressed */
    uint64_t vanished;     /* samples that the first pass saw, in a file that has changed since */
    bool stopped;          /* some chunks were left unread */
} ChunkLosses;

/* Visits a chunk's samples in file order, and chunks in any order. Reads no more chunks once cancelled, nor after
 * `deadline` (in monotonic seconds, 0 for none), but always reads the first that has samples. Fills the
 * switch log if that is wanted. */
ChunkLosses recording_read_samples(Recording *recording, size_t workers, Progress *progress, double deadline,
                                   SampleVisitor *visit, void *context);
