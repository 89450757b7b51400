/* Three threads share a stream: the receiver's reads it, the feeder's unwinds it and makes snapshots, and a third reads
 * debug information now and then. */
#include "model/load/live/live.h"

#include "base/text.h"
#include "model/load/live/cpu_budget.h"
#include "model/load/live/feeder.h"
#include "model/load/live/receiver.h"
#include "symbols/downloads.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const double first_tick = 0.05, usual_tick = 0.25, refresh_seconds = 1;
/* How long a refresh waits for inline frames and lines, and an empty screen for the first rows. */
static const double patience_for_names = 0.15, patience_for_samples = 0.5;
/* Refreshing may cost as much as reading the new records did, and this share of a core on top. So a profile that takes
 * long is refreshed less often, but never more rarely than that. */
static const double share_for_refreshes = 0.04, longest_pause = 10;

struct Live {
    const LiveSource *source;
    LoadOptions options, batch_options;
    Progress progress;
    Receiver receiver;
    pthread_t thread;
    int news_fd;
    pthread_mutex_t lock; /* of the next two, and of reading or writing `news_fd` */
    Snapshot *waiting;
    CpuBudget for_refreshes;
    atomic_bool is_paused;

    /* The feeder's thread's own. */
    Feeder *feeder;
    AddressLookup *lookup; /* that is being run */
    pthread_t lookup_thread;
    double lookup_cost;
    CpuBudget for_lookups;
    bool has_new_names, has_shown, has_shown_samples;
    double next_refresh;
};

static void publish(Live *live, Snapshot *snapshot)
{
    pthread_mutex_lock(&live->lock);
    Snapshot *stale = live->waiting;
    live->waiting = snapshot;
    eventfd_write(live->news_fd, 1);
    pthread_mutex_unlock(&live->lock);
    snapshot_free(stale);
}

Snapshot *live_take(Live *live)
{
    pthread_mutex_lock(&live->lock);
    Snapshot *snapshot = live->waiting;
    live->waiting = NULL;
    eventfd_read(live->news_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&live->lock);
    return snapshot;
}

void live_charge_refresh(Live *live, double cpu_seconds)
{
    CpuBudget *budget = &live->for_refreshes;
    pthread_mutex_lock(&live->lock);
    budget->spent = MIN(budget->spent + cpu_seconds, budget->most + budget->share * longest_pause);
    pthread_mutex_unlock(&live->lock);
}

static void *run_lookup(void *argument)
{
    Live *live = argument;
    lookup_run(live->lookup, &live->progress);
    live->lookup_cost = thread_cpu_seconds();
    return NULL;
}

static void learn(Live *live)
{
    address_cache_learn(feeder_addresses(live->feeder), live->lookup);
    live->lookup = NULL;
    live->for_lookups.spent += live->lookup_cost;
    live->has_new_names = true;
}

static void await_lookup(Live *live)
{
    if (live->lookup && pthread_join(live->lookup_thread, NULL) == 0)
        learn(live);
}

static void await_lookup_briefly(Live *live, double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec deadline = timespec_of((double)now.tv_sec + (double)now.tv_nsec / 1e9 + seconds);
    if (live->lookup && pthread_timedjoin_np(live->lookup_thread, NULL, &deadline) == 0)
        learn(live);
}

static void start_lookup(Live *live)
{
    AddressCache *cache = feeder_addresses(live->feeder);
    live->lookup = address_cache_has_unasked(cache, false) ? address_cache_ask(cache, false) : NULL;
    if (live->lookup && pthread_create(&live->lookup_thread, NULL, run_lookup, live) != 0) {
        lookup_run(live->lookup, &live->progress);
        learn(live);
    }
}

static void look_up_names(Live *live, double seconds)
{
    await_lookup_briefly(live, 0);
    if (live->lookup || !cpu_budget_is_left(&live->for_lookups, seconds))
        return;
    start_lookup(live);
    await_lookup_briefly(live, patience_for_names);
}

static bool is_time_to_refresh(Live *live, double seconds)
{
    if (!feeder_knows_events(live->feeder))
        live->next_refresh = seconds + patience_for_samples;
    pthread_mutex_lock(&live->lock);
    const bool is_paid_for = cpu_budget_is_left(&live->for_refreshes, seconds);
    pthread_mutex_unlock(&live->lock);
    return !live->is_paused && is_paid_for &&
           (seconds >= live->next_refresh || (!live->has_shown_samples && feeder_has_samples(live->feeder)));
}

static void refresh(Live *live, double seconds)
{
    for (BuildId id; downloads_take_arrival(live_downloads(live), &id);)
        feeder_use_download(live->feeder, &id);
    look_up_names(live, seconds);
    if (live->has_shown && !live->has_new_names && !feeder_has_news(live->feeder))
        return;
    double before = thread_cpu_seconds();
    publish(live, feeder_snapshot(live->feeder));
    live_charge_refresh(live, live->has_shown_samples ? thread_cpu_seconds() - before : 0);
    live->next_refresh = seconds + refresh_seconds;
    live->has_shown = true;
    live->has_shown_samples |= feeder_has_samples(live->feeder);
    live->has_new_names = false;
}

static double seconds_to_wait(const Live *live)
{
    double until_refresh = live->next_refresh - monotonic_seconds();
    return !live->has_shown_samples ? first_tick : until_refresh > 0 ? MIN(until_refresh, usual_tick) : usual_tick;
}

static Snapshot *failure(const Live *live, const Error *error)
{
    Snapshot *snapshot = xcalloc(1, sizeof *snapshot);
    const char *name = live->source->name;
    error_set(&snapshot->note, "%s: %s", text_equal(name, "-") ? "standard input" : name, error->text);
    return snapshot;
}

/* NULL unless the stream was kept, and can be loaded. */
static Snapshot *load_again(Live *live)
{
    const Receiver *receiver = &live->receiver;
    if (receiver->spool < 0 && !receiver->saved_file_is_usable)
        return NULL;
    LoadOptions options = live->options;
    OpenedInput spool = {.fd = receiver->spool};
    options.opened = receiver->spool < 0 ? NULL : &spool;
    Snapshot *snapshot = xcalloc(1, sizeof *snapshot);
    snapshot->profile = profile_load(options.opened ? live->source->name : live->source->saved_path, &options,
                                     &snapshot->binaries, &(Error){0});
    if (snapshot->profile)
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

static Snapshot *finish_feeding(Live *live, Delivery *delivery)
{
    Error error;
    vec_foreach (warning, &live->receiver.warnings)
        warnings_add(feeder_warnings(live->feeder), "%s", *warning);
    if (!feeder_feed(live->feeder, delivery, monotonic_seconds(), true, &error))
        return failure(live, &error);
    await_lookup(live);
    start_lookup(live);
    await_lookup(live);
    return feeder_snapshot(live->feeder);
}

/* Returns the last snapshot, or NULL if it was closed. */
static Snapshot *follow(Live *live, Delivery *delivery)
{
    for (;;) {
        uint64_t dropped;
        Reception reception = receiver_take(&live->receiver, seconds_to_wait(live), delivery, &dropped);
        feeder_count_dropped(live->feeder, dropped);
        if (reception == RECEIVER_CLOSED)
            return NULL;
        if (reception == RECEIVED_ALL) {
            Snapshot *last = load_again(live);
            last = last ? last : finish_feeding(live, delivery);
            if (*live->receiver.note.text)
                last->note = live->receiver.note;
            return last;
        }
        Error error;
        const double before = thread_cpu_seconds();
        if (!feeder_feed(live->feeder, delivery, monotonic_seconds(), false, &error))
            return failure(live, &error);
        live_charge_refresh(live, before - thread_cpu_seconds());
        double seconds = monotonic_seconds();
        if (is_time_to_refresh(live, seconds))
            refresh(live, seconds);
    }
}

static void *run_feeder(void *argument)
{
    Live *live = argument;
    Delivery delivery = {0};
    Snapshot *last = follow(live, &delivery);
    if (last) {
        last->is_last = true;
        publish(live, last);
    }
    delivery_free(&delivery);
    await_lookup(live);
    return NULL;
}

/* Signals are for the thread that has the terminal, except those that a thread causes itself. */
static bool start_threads(Live *live, Error *error)
{
    static const int faults[] = {SIGBUS, SIGSEGV, SIGILL, SIGFPE, SIGABRT};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < ARRAY_LENGTH(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool is_receiving = receiver_start(&live->receiver, live->source, error);
    int problem = is_receiving ? pthread_create(&live->thread, NULL, run_feeder, live) : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!problem)
        return is_receiving;
    receiver_close(&live->receiver);
    receiver_free(&live->receiver);
    return fail(error, "cannot start a thread: %s", strerror(problem));
}

static void release(Live *live)
{
    snapshot_free(live->waiting);
    feeder_free(live->feeder);
    downloads_free(live_downloads(live));
    close(live->news_fd);
    free(live);
}

Live *live_start(const LiveSource *source, const LoadOptions *options, Error *error)
{
    int news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (news_fd < 0) {
        error_set(error, "cannot start to read: %s", strerror(errno));
        return NULL;
    }
    Live *live = xmalloc(sizeof *live);
    *live = (Live){source,
                   *options,
                   .news_fd = news_fd,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .for_lookups = {.share = 0.015, .most = 0.5},
                   .for_refreshes = {.share = share_for_refreshes, .most = 0.5}};
    live->options.search.progress = &live->progress;
    live->batch_options = live->options;
    live->batch_options.workers = 1;
    live->batch_options.search.downloads = downloads_new();
    live->feeder = feeder_new(source, &live->batch_options);
    if (start_threads(live, error))
        return live;
    release(live);
    return NULL;
}

void live_free(Live *live)
{
    cancel_request(&live->progress.cancel);
    receiver_close(&live->receiver);
    pthread_join(live->thread, NULL);
    receiver_free(&live->receiver);
    release(live);
}

int live_news_fd(const Live *live)
{
    return live->news_fd;
}

struct Downloads *live_downloads(const Live *live)
{
    return live->batch_options.search.downloads;
}

void live_pause(Live *live, bool is_paused)
{
    live->is_paused = is_paused;
}
