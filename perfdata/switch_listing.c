#include "perfdata/switch_listing.h"

#include "base/workers.h"
#include "perfdata/perf_options.h"

typedef struct {
    SwitchLister lister;
    bool is_done;
} ListedChunk;

struct SwitchListing {
    Recording *recording;
    SchedulerEvent *scheduler_events;
    SwitchLister blank; /* what each chunk starts with */

    pthread_mutex_t lock;
    ListedChunk *chunks; /* and one more, which is never done */
    size_t next;         /* that the log waits for */
    bool is_appending;   /* some thread is, and will also take the chunks that get done meanwhile */
    VEC(Switches) spare_lists;
};

static SwitchLister blank_lister(const Recording *recording)
{
    const SwitchLog *log = &recording->switch_log;
    bool is_stream = recording->parts.count && recording->parts.items->bytes; /* whose losses are yet to come */
    bool is_per_thread = perf_was_given(recording->origin.command, 0, "per-thread");
    return (SwitchLister){&recording->events, .traces_arrivals = !log->record_count,
                          .dates_losses = recording->lost_records || is_stream, .is_per_thread = is_per_thread,
                          .ids_per_buffer = is_per_thread ? 1 : (uint32_t)MAX(log->coverage.threads.count, 1)};
}

SwitchListing *switch_listing_new(Recording *recording)
{
    SwitchLog *log = &recording->switch_log;
    bool is_traced = log->is_wanted && events_trace_scheduler(&recording->events);
    if (!log->is_wanted || (!recording->switch_count && !log->record_count && !is_traced))
        return NULL;
    SwitchListing *listing = xmalloc(sizeof *listing);
    *listing = (SwitchListing){recording, .blank = blank_lister(recording), .lock = PTHREAD_MUTEX_INITIALIZER,
                               .chunks = xcalloc(recording->chunks.count + 1, sizeof(ListedChunk))};
    if (is_traced)
        listing->scheduler_events = xcalloc(recording->events.attrs.count, sizeof(SchedulerEvent));
    for (size_t i = 0; is_traced && i < recording->events.attrs.count; i++)
        listing->scheduler_events[i] = scheduler_event(&recording->events.attrs.items[i]);
    /* Pages that stay untouched cost nothing, and moving the log would. */
    vec_reserve(&log->switches, (size_t)(recording->switch_count + (is_traced ? 2 * recording->sample_count : 0)));
    return listing;
}

SwitchLister switch_listing_start_chunk(SwitchListing *listing, size_t index)
{
    const Chunk *chunk = &listing->recording->chunks.items[index];
    SwitchLister lister = listing->blank;
    lister.scheduler_events = listing->scheduler_events;
    lock_briefly(&listing->lock);
    if (listing->spare_lists.count)
        lister.switches = listing->spare_lists.items[--listing->spare_lists.count];
    pthread_mutex_unlock(&listing->lock);
    vec_reserve(&lister.switches,
                chunk->switch_count +
                    (lister.scheduler_events ? (size_t)MOST_SWITCHES_OF_SAMPLE * chunk->sample_count : 0));
    return lister;
}

/* The kernel tells of a loss when it has room again. It began after the last that we have from the same buffer. */
static void add_loss(SwitchLog *log, const ChunkLoss *loss)
{
    uint64_t start = loss->start ? loss->start : *buffer_time(&log->latest, loss->buffer),
             end = loss->end ? loss->end : start + 1;
    vec_push(&log->losses, (Range){start && start < end ? start : end - 1, end});
}

/* Leaves the lister only its list, and that empty. */
static void append(SwitchLog *log, SwitchLister *lister)
{
    vec_append(&log->switches, lister->switches.items, lister->switches.count);
    lister->switches.count = 0;
    log->damaged += lister->damaged;
    vec_foreach (loss, &lister->losses)
        add_loss(log, loss);
    vec_foreach (latest, &lister->latest.list)
        if (latest->time)
            *buffer_time(&log->latest, latest->buffer) = latest->time;
    vec_append(&log->tid_pairs, lister->tid_pairs.items, lister->tid_pairs.count);
    vec_free(&lister->tid_pairs);
    map_free(&lister->inner_tids);
    vec_free(&lister->losses);
    buffer_times_free(&lister->latest);
}

void switch_listing_end_chunk(SwitchListing *listing, size_t index, const SwitchLister *lister)
{
    lock_briefly(&listing->lock);
    listing->chunks[index] = (ListedChunk){*lister, true};
    while (!listing->is_appending && listing->chunks[listing->next].is_done) {
        SwitchLister *next = &listing->chunks[listing->next++].lister;
        listing->is_appending = true;
        pthread_mutex_unlock(&listing->lock);
        append(&listing->recording->switch_log, next);
        lock_briefly(&listing->lock);
        listing->is_appending = false;
        vec_push(&listing->spare_lists, next->switches);
    }
    pthread_mutex_unlock(&listing->lock);
}

void switch_listing_finish(SwitchListing *listing)
{
    if (!listing)
        return;
    for (size_t i = listing->next; i < listing->recording->chunks.count; i++) {
        append(&listing->recording->switch_log, &listing->chunks[i].lister);
        vec_free(&listing->chunks[i].lister.switches);
    }
    vec_foreach (list, &listing->spare_lists)
        vec_free(list);
    vec_free(&listing->spare_lists);
    free(listing->chunks);
    free(listing->scheduler_events);
    free(listing);
}
