#include "model/load/live/window_start.h"

#include "model/load/perf/loader.h"
#include "model/load/waits/waits.h"

/* A system-wide recording follows a thread for a while after its exit. */
static const uint64_t longest_exit = SECOND;

/* The old records are gone through from the newest. */
typedef struct {
    const Threads *threads;
    const Recording *recording;
    const Lives *lives;
    uint64_t start;
    uint64_t lost_until; /* no stack from before can be trusted */
    Map seen;            /* by tid, and the kind of switch, the event, or one of the next three */
    Map arrivals;        /* by tid, into the next: when it last got a CPU, started or ended */
    WordVec arrival_times;
} Trimmer;

enum { SEEN_ANY_SWITCH = UINT8_MAX, SEEN_BLOCKED_STACK, SEEN_FIRST_EVENT };

static bool is_first_seen(Trimmer *trimmer, int32_t tid, uint32_t what)
{
    size_t count = trimmer->seen.count;
    map_set(&trimmer->seen, (uint32_t)tid, what, true);
    return trimmer->seen.count > count;
}

static bool is_about_a_living_thread(const Trimmer *trimmer, int32_t tid, uint64_t time)
{
    const Life *life = lives_find(trimmer->lives, tid, time);
    uint32_t arrival = map_get(&trimmer->arrivals, (uint32_t)tid, 0);
    return life && (!life->ended || life->ended + longest_exit > trimmer->start) && time >= trimmer->lost_until &&
           (arrival == NONE || time > trimmer->arrival_times.items[arrival]);
}

static bool keeps_switch(Trimmer *trimmer, const Switch *at)
{
    bool has_records = trimmer->recording->switch_log.record_count;
    if (at->kind > TRACED_IN || (at->kind == TRACED_IN && has_records) ||
        !is_about_a_living_thread(trimmer, at->tid, at->time))
        return false;
    bool is_exit = at->kind == SWITCH_EXIT || at->kind == TRACED_EXIT;
    if (is_exit && !lives_find(trimmer->lives, at->tid, at->time)->ended) /* another thread took its id by exec */
        return false;
    bool is_latest = is_first_seen(trimmer, at->tid, SEEN_ANY_SWITCH);
    if (!is_exit && at->kind != SWITCH_IN && at->kind != TRACED_IN && at->kind != SWITCH_FORK)
        return is_first_seen(trimmer, at->tid, at->kind);
    map_set(&trimmer->arrivals, (uint32_t)at->tid, 0, vec_next_index(&trimmer->arrival_times));
    vec_push(&trimmer->arrival_times, at->time);
    return is_latest || is_exit;
}

static bool keeps_sample(Trimmer *trimmer, const Sample *sample)
{
    int32_t tid = trimmer->threads->items[sample->thread].tid;
    return is_about_a_living_thread(trimmer, tid, sample->time) &&
           is_first_seen(trimmer, tid,
                         sample->weight ? (uint32_t)SEEN_FIRST_EVENT + sample->event : SEEN_BLOCKED_STACK);
}

typedef VEC(Sample) KeptSamples;

/* Both lists have the newest first. Times that were equal stay so, and the others stay in their order. */
static void move_to_start(KeptSamples *samples, Switches *switches, uint64_t start)
{
    for (size_t sample = 0, at = 0; sample < samples->count || at < switches->count;) {
        uint64_t time = MAX(sample < samples->count ? samples->items[sample].time : 0,
                            at < switches->count ? switches->items[at].time : 0);
        start -= start > 0;
        for (; sample < samples->count && samples->items[sample].time == time; sample++)
            samples->items[sample].time = start;
        for (; at < switches->count && switches->items[at].time == time; at++)
            switches->items[at].time = start;
    }
}

static uint64_t drop_losses(Ranges *losses, uint64_t start)
{
    uint64_t lost_until = 0;
    size_t kept = 0;
    vec_foreach (loss, losses) {
        if (loss->end > start)
            losses->items[kept++] = *loss;
        else
            lost_until = MAX(lost_until, loss->end);
    }
    losses->count = kept;
    return lost_until;
}

/* Of the old ones, one stays for each thread that is still known. */
static void trim_tid_pairs(TidPairs *pairs, const Lives *lives, uint64_t start)
{
    Map seen = {0};
    size_t kept = 0;
    vec_foreach (pair, pairs)
        if (pair->time >= start ||
            (lives_find(lives, pair->inner, pair->time) &&
             map_intern(&seen, (uint32_t)pair->outer, (uint32_t)pair->inner, (uint32_t)kept + 1) > kept))
            pairs->items[kept++] = *pair;
    pairs->count = kept;
    map_free(&seen);
}

/* Returns how many have left the window. */
static size_t set_switch_samples_aside(Store *store, const Recording *recording, uint64_t start)
{
    const Samples window = store_window(store), left = store_drop(store, samples_before(&window, start));
    for (size_t row = 0; row < left.count; row++) {
        const Sample sample = samples_get(&left, row);
        if (event_role(&recording->events.attrs.items[sample.event]) == ROLE_SWITCH)
            samples_add(&store->waiting, &sample);
    }
    samples_sort(&store->waiting, (Range){0, store->waiting.count});
    return left.count;
}

bool window_start_at(Store *store, Recording *recording, const Lives *lives, uint64_t start)
{
    Switches *switches = &recording->switch_log.switches;
    switch_log_sort(&recording->switch_log);
    const bool has_lost_samples = set_switch_samples_aside(store, recording, start);
    size_t old_samples = samples_before(&store->waiting, start),
           old_switches = start ? vec_count_up_to(switches, time, start - 1) : 0;
    Trimmer trimmer = {&store->threads, recording, lives, start,
                       .lost_until = drop_losses(&recording->switch_log.losses, start)};
    AUTO_FREE bool *switch_stays = xcalloc(old_switches, sizeof(bool));
    bool follows_switches = recording->switch_log.record_count || recording_has_waits(recording);
    for (size_t i = old_switches; i--;) {
        switch_stays[i] = keeps_switch(&trimmer, &switches->items[i]);
        follows_switches |= switches->items[i].kind >= TRACED_BLOCKED;
    }
    KeptSamples kept_samples = {0};
    for (size_t i = follows_switches ? old_samples : 0; i--;) {
        const Sample sample = samples_get(&store->waiting, i);
        if (keeps_sample(&trimmer, &sample))
            vec_push(&kept_samples, sample);
    }
    Switches kept_switches = {0};
    for (size_t i = follows_switches ? old_switches : 0; i--;)
        if (switch_stays[i])
            vec_push(&kept_switches, switches->items[i]);
    trim_tid_pairs(&recording->switch_log.tid_pairs, lives, start);
    move_to_start(&kept_samples, &kept_switches, start);
    Samples waiting = {0};
    const Samples later = samples_from(&store->waiting, old_samples);
    for (size_t i = kept_samples.count; i--;)
        samples_add(&waiting, &kept_samples.items[i]);
    samples_add_all(&waiting, &later);
    samples_free(&store->waiting);
    store->waiting = waiting;
    vec_drop_front(switches, old_switches - kept_switches.count);
    for (size_t i = 0; i < kept_switches.count; i++)
        switches->items[i] = kept_switches.items[kept_switches.count - 1 - i];
    vec_free(&kept_samples);
    vec_free(&kept_switches);
    map_free(&trimmer.seen);
    map_free(&trimmer.arrivals);
    vec_free(&trimmer.arrival_times);
    return has_lost_samples;
}
