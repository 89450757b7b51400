/* What the stages share that turn a recording, or a batch of a stream, into a profile. */
#pragma once

#include "base/task_queue.h"
#include "model/load/load.h"
#include "model/load/record/python_samples.h"
#include "model/names/demangle.h"
#include "model/profile/builder.h"
#include "perfdata/recording.h"
#include "readers/reader.h"
#include "symbols/resolve.h"
#include "unwind/unwinder.h"

/* A sample whose user part has not come yet. */
typedef struct {
    uint64_t time, cookie;
    int32_t pid, tid;
} DeferredSample;

/* What one batch of a stream leaves to the next. */
typedef struct {
    Unwinder *unwinder;  /* raw locations point to its rules */
    Moment first_moment; /* the machine's, before the batch's changes */
    Map counters;        /* an index into `totals` */
    WordVec totals;
    VEC(DeferredSample) deferred;
    PythonSamples python;
} BatchState;

typedef struct {
    Recording *recording;
    const LoadOptions *options;
    Profile *draft;
    Machine *machine;
    SampleTables tables; /* until they are symbolized, the stacks hold the ids of raw locations */
    Threads threads;
    BatchState *batch_state; /* NULL unless the recording is a batch, which has one worker */
} Loader;

typedef struct {
    int32_t pid, tid;
    uint32_t comm;
} ThreadKey;

static inline Thread thread_of_key(const ThreadKey *key, const Interner *comms)
{
    return (Thread){.pid = key->pid, .tid = key->tid, .comm = key->comm == NONE ? NULL : interned(comms, key->comm)};
}

/* Adds the run and its events. There need be no machine yet. */
void describe_recording(const Loader *loader);

/* The last steps for any input, before builder_finish. */
void complete_draft(Profile *draft, const LoadOptions *options);
