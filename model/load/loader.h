/* The stages of turning a recording into a profile, in the order that they run. */
#pragma once

#include "base/task_queue.h"
#include "model/load/load.h"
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
} BatchState;

typedef struct {
    Recording *recording;
    const LoadOptions *options;
    ProfileBuilder *builder;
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

const Interner *shared_binary_paths(const SharedBinaries *shared);
Demangling *shared_demangling(SharedBinaries *shared);

/* Before anything is unwound, swaps the machine's files for those that an earlier input has read. */
void use_shared_binaries(const SharedBinaries *shared, Machine *machine);

/* Like resolve_locations, for only the addresses that no earlier input had. */
void resolve_with_shared(SharedBinaries *shared, ResolveRequest *requests, size_t count, TaskQueue *queue,
                         Progress *progress, ResolvedStrings *store);

/* Leaves what was read to later inputs. Returns whether that has taken the machine's set of files over. */
bool offer_shared_binaries(SharedBinaries *shared, const Machine *machine, bool is_partial);

/* Unwinds every sample, and gives the loader its tables and threads. The samples are in the order of the file. */
void collect_samples(Loader *loader, double deadline);

/* Runs the queue, and adds the DSOs, locations, frames, functions and sources that stacks use. */
void symbolize(Loader *loader, TaskQueue *queue, Binaries *binaries);

/* The second half of that. A location's final number counts through all the requests. */
void add_resolved(Loader *loader, const uint32_t *final_of_raw, const ResolveRequest *requests, size_t count,
                  Demangling *memory, Binaries *binaries);

extern const Reader recording_reader;

/* The last steps for any input. */
const Profile *finish_profile(ProfileBuilder *builder, const LoadOptions *options);
