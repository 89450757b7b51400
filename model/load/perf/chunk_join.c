#include "model/load/perf/chunk_join.h"

#include "model/profile/sample_merger.h"

#include <pthread.h>

/* From a worker's numbers to the final ones. */
typedef struct {
    IndexVec stacks, layouts, threads;
} FinalNumbers;

struct ChunkJoin {
    JoinedChunks *joined;
    RawDataKeeper *raw_data;
    bool merges;
    SampleMerger merger;
    ChunkSamples *chunks;
    FinalNumbers *numbers;
    size_t chunk_count, worker_count;

    pthread_mutex_t lock;     /* of the rest, and of whether chunks are ready */
    VEC(ChunkSamples) spares; /* emptied, as new memory would have to be cleared by the kernel */
    size_t next;
    bool is_busy;
};

ChunkJoin *chunk_join_new(JoinedChunks *joined, size_t chunks, size_t workers, RawDataKeeper *raw_data, bool merges)
{
    return xmemdup(&(ChunkJoin){joined, raw_data, merges, .chunks = xcalloc(chunks, sizeof(ChunkSamples)),
                                .numbers = xcalloc(workers, sizeof(FinalNumbers)), .chunk_count = chunks,
                                .worker_count = workers, .lock = PTHREAD_MUTEX_INITIALIZER},
                   sizeof(ChunkJoin));
}

ChunkSamples *chunk_join_slot(ChunkJoin *join, size_t chunk)
{
    return &join->chunks[chunk];
}

void chunk_join_begin(ChunkJoin *join, size_t chunk)
{
    pthread_mutex_lock(&join->lock);
    if (join->spares.count)
        join->chunks[chunk] = join->spares.items[--join->spares.count];
    pthread_mutex_unlock(&join->lock);
}

static void number_what_is_new(JoinedChunks *joined, ChunkSamples *chunk, FinalNumbers *numbers)
{
    const uint32_t *locations = chunk->locations.items;
    vec_foreach (chain, &chunk->stacks) {
        chain->locations = locations;
        locations += chain->depth;
    }
    stack_tree_add_all(&joined->tables->stacks, chunk->stacks.items, chunk->stacks.count, &numbers->stacks);
    vec_foreach (layout, &chunk->layouts)
        vec_push(&numbers->layouts, intern(&joined->tables->layouts, layout->data, layout->size));
    vec_foreach (thread, &chunk->threads)
        vec_push(&numbers->threads, intern(&joined->threads, thread->data, thread->size));
}

static void join_chunk(ChunkJoin *join, size_t index)
{
    ChunkSamples *chunk = &join->chunks[index];
    FinalNumbers *numbers = &join->numbers[chunk->worker];
    JoinedChunks *joined = join->joined;
    number_what_is_new(joined, chunk, numbers);
    uint32_t earlier_raw_data = join->raw_data ? raw_data_join(join->raw_data, index, joined->tables) : 0;
    vec_foreach (sample, &chunk->samples) {
        sample->stack = numbers->stacks.items[sample->stack];
        sample->layout = numbers->layouts.items[sample->layout];
        sample->thread = numbers->threads.items[sample->thread];
        sample->raw_data += sample->raw_data ? earlier_raw_data : 0;
    }
    if (join->merges)
        sample_merger_add(&join->merger, &joined->tables->samples, chunk->samples.items, chunk->samples.count);
    for (size_t i = 0; !join->merges && i < chunk->samples.count; i++)
        samples_add(&joined->tables->samples, &chunk->samples.items[i]);
    vec_append(&joined->counters, chunk->counters.items, chunk->counters.count);
    vec_append(&joined->traces, chunk->traces.items, chunk->traces.count);
}

static void free_chunk(ChunkSamples *chunk)
{
    vec_free(&chunk->samples);
    vec_free(&chunk->stacks);
    vec_free(&chunk->locations);
    vec_free(&chunk->layouts);
    vec_free(&chunk->threads);
    vec_free(&chunk->counters);
    vec_free(&chunk->traces);
}

static void keep_as_spare(ChunkJoin *join, ChunkSamples *chunk)
{
    if (join->spares.count >= 2 * join->worker_count) {
        free_chunk(chunk);
        return;
    }
    chunk->samples.count = chunk->stacks.count = chunk->locations.count = chunk->layouts.count = 0;
    chunk->threads.count = chunk->counters.count = chunk->traces.count = 0;
    chunk->is_ready = false;
    vec_push(&join->spares, *chunk);
}

void chunk_join_offer(ChunkJoin *join, size_t chunk)
{
    pthread_mutex_lock(&join->lock);
    join->chunks[chunk].is_ready = true;
    while (!join->is_busy && join->next < join->chunk_count && join->chunks[join->next].is_ready) {
        size_t next = join->next++;
        join->is_busy = true;
        pthread_mutex_unlock(&join->lock);
        join_chunk(join, next);
        pthread_mutex_lock(&join->lock);
        keep_as_spare(join, &join->chunks[next]);
        join->is_busy = false;
    }
    pthread_mutex_unlock(&join->lock);
}

void chunk_join_finish(ChunkJoin *join)
{
    for (; join->next < join->chunk_count; join->next++) {
        join_chunk(join, join->next);
        free_chunk(&join->chunks[join->next]);
    }
    vec_foreach (spare, &join->spares)
        free_chunk(spare);
    vec_free(&join->spares);
    for (FinalNumbers *numbers = join->numbers; numbers < join->numbers + join->worker_count; numbers++) {
        vec_free(&numbers->stacks);
        vec_free(&numbers->layouts);
        vec_free(&numbers->threads);
    }
    sample_merger_free(&join->merger);
    free(join->numbers);
    free(join->chunks);
    free(join);
}
