/* The one profile that a stream's batches are appended to. Its stacks, locations, frames, functions and threads keep
 * their numbers until it is compacted. */
#pragma once

#include "model/code/binaries.h"
#include "model/load/code/address_cache.h"
#include "model/load/code/frames.h"
#include "model/load/perf/threads.h"
#include "model/load/waits/stream_waits.h"
#include "model/profile/shared_draft.h"

typedef struct {
    AddressCache *cache;
    Profile *draft;
    SharedDraft *shared;
    Namer *namer;
    uint32_t generation;   /* counts from 1, and goes up with each compaction */
    size_t compacted_size; /* its stacks and locations, after the latest */

    /* A stack gets the numbers of its locations at once. Their rows follow at the next snapshot, when more is known. */
    IndexVec location_of_address, address_of_location;
    IndexVec dso_of_cached, cached_of_dso;

    Threads threads;
    Interner thread_keys;
    WordVec last_sampled; /* for each thread */

    /* Samples are in time order. Those before the first row have left the window, and those from `settled_rows` on are
     * in no snapshot yet. The others are in `counts`, by event. */
    size_t first_row, settled_rows;
    WordVec counts;
    uint64_t all_weights; /* ever added; it stops at 2^63 */

    StreamWaits *waits;
} Store;

/* Samples with the tables that they refer to. */
typedef struct {
    const Samples *samples; /* in time order */
    const StackTree *stacks;
    const Interner *layouts;
    const RawDataTable *raw_data;
    const Threads *threads;
    const uint32_t *addresses; /* the cache's number for each location of the stacks */
} SampleSource;

Store store_new(const char *name, Needs needs, AddressCache *cache);
/* Its snapshots may outlive it. */
void store_free(Store *store);

/* The blocked stacks refer to the source's tables too. */
void store_append(Store *store, const SampleSource *source, const Samples *blocked_stacks);
/* Its locations are numbers of the cache, and are overwritten. */
uint32_t store_add_stack(Store *store, uint32_t *addresses, CallChain chain);
uint32_t store_add_layout(Store *store, const Placement *placements, size_t count);

static inline Samples store_window(const Store *store)
{
    return samples_from(&store->draft->samples, store->first_row);
}

/* Whether the window has a sample, or a thread's state holds one. */
bool store_has_stacks(const Store *store);

/* The editor may change the stacks and layouts of the samples from that time on. It also gets those that
 * stream_waits_edit_samples gives. */
void store_edit_from(Store *store, uint64_t time, SampleEditor *edit, void *context);
/* Moves the start of the window on. Returns whether a sample has left. */
bool store_drop_before(Store *store, uint64_t time);

/* Whether so much of it may be unused by now that queries would notice. */
bool store_has_outgrown_window(const Store *store);
/* Copies what the window leads to into a new store, and lets the cache forget the other addresses that were last met
 * before that time. */
void store_compact(Store *store, double met_before);

/* Adds the rows of new locations, and replaces those that more is known of. False if that would move the lines
 * of old frames, as two builds have their file. It succeeds after a compaction. */
bool store_update_code(Store *store, const SearchOptions *search);
/* Gives the draft its threads, and takes the idle loop out of the new samples. Free the result. */
Ancestry store_settle(Store *store, const Recording *recording, const Lives *lives);
/* After those two. It holds the files that it puts into `binaries`. */
const Profile *store_snapshot(Store *store, Binaries *binaries);
