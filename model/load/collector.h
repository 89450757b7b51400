/* What the workers gather from a recording. Each numbers stacks, layouts and threads on its own. The chunks are then
 * joined in file order, which gives the same final numbers for any count of workers. */
#pragma once

#include "model/load/loader.h"
#include "model/load/raw_data.h"
#include "model/load/stack_set.h"

typedef struct {
    int32_t pid, tid;
    uint32_t comm;
} ThreadKey;

static inline Thread thread_of_key(const ThreadKey *key, const Interner *comms)
{
    return (Thread){.pid = key->pid, .tid = key->tid, .comm = key->comm == NONE ? NULL : interned(comms, key->comm)};
}

/* When samples are merged, the first with a stack stands for all that follow with the same stack and event. */
typedef struct {
    uint64_t periods; /* UINT64_MAX from 2^63 on */
    uint32_t count, event;
} Merger;

typedef struct {
    StackSet stacks;
    Interner layouts, threads;
    VEC(Merger) mergers; /* for each stack */
    VEC(bool) is_used;   /* for each raw location so far: whether a stack has it */
} Tables;

/* Neighbours are filled by different workers, so each has cache lines of its own. */
typedef struct {
    char apart[CACHE_LINE];
    size_t worker;
    Samples samples;
    WordVec counters; /* only for events that read counters: whose total each sample's period still is, or 0 */
    IndexVec traces;  /* only when stitching */
} ChunkSamples;

struct Collector {
    const Recording *recording;
    Loader *loader;
    bool stitch, has_counters, merges;
    size_t worker_count;
    struct Worker *workers;  /* only while unwinding */
    Tables *tables;          /* one for each worker */
    ChunkSamples *chunks;    /* one for each chunk */
    RawDataKeeper *raw_data; /* NULL unless fields are kept */
};

/* Where each record gives one sample, chunks are collected straight into their places in the final table. */
static inline bool collector_shares_table(const Collector *collector)
{
    return !collector->has_counters && !collector->merges;
}

/* Turns the total that each sample read from its counter into what the counter gained since its previous reading. */
void subtract_counters(const Collector *collector);
