/* Adds what the workers find to one set of tables. Each worker numbers stacks, layouts and threads on its own. Chunks
 * are joined in file order as they become ready, which gives the same final numbers for any count of workers. */
#pragma once

#include "model/load/perf/raw_data.h"

/* The stacks, layouts and threads are those that the worker first met in this chunk, in the order of its numbers. */
typedef struct {
    char apart[CACHE_LINE]; /* as neighbours are filled by different workers */
    size_t worker;
    VEC(Sample) samples;
    VEC(CallChain) stacks; /* whose locations lie one after another in the next */
    IndexVec locations;
    VEC(Interned) layouts, threads;
    WordVec counters; /* only for events that read counters: whose total each sample's weight still is, or 0 */
    WordVec traces;   /* only when stitching */
    bool is_ready;
} ChunkSamples;

typedef struct {
    SampleTables *tables;
    Interner threads;
    WordVec counters, traces; /* for each row */
} JoinedChunks;

typedef struct ChunkJoin ChunkJoin;

/* `raw_data` is NULL unless fields are kept. With `merges`, samples of one stack and event share a row. */
ChunkJoin *chunk_join_new(JoinedChunks *joined, size_t chunks, size_t workers, RawDataKeeper *raw_data, bool merges);
/* Before the first sample of a chunk. */
void chunk_join_begin(ChunkJoin *join, size_t chunk);
/* To be filled by one worker. */
ChunkSamples *chunk_join_slot(ChunkJoin *join, size_t chunk);
/* The chunk is complete. Any thread may call it, and may be the one to join it and those that waited for it. */
void chunk_join_offer(ChunkJoin *join, size_t chunk);
/* Joins what lies behind chunks that were never read, and frees the join. */
void chunk_join_finish(ChunkJoin *join);
