#include "model/load/waits/stream_waits.h"

#include "model/load/waits/follow.h"
#include "model/load/waits/handover.h"
#include "model/load/waits/publish.h"

#include <pthread.h>

/* A loss or the user part of a stack is told of late, but mostly within this time. */
static const uint64_t unsettled_time = 2 * SECOND;

struct StreamWaits {
    Deriver deriver;
    uint64_t start;    /* of the window */
    Follower at_start; /* has played what has left the window */

    /* A copy of that, which has played on. It starts over whenever something changes that it has played. */
    Follower settled;
    uint64_t settled_until; /* 0 if there is none */

    /* The tables of a snapshot that is gone. Having new ones cleared by the kernel takes longer than filling them. */
    pthread_mutex_t lock;
    Intervals spare_waits;
    Samples spare_derived;
};

StreamWaits *stream_waits_new(void)
{
    StreamWaits *waits = xcalloc(1, sizeof *waits);
    waits->at_start = follower_new(&waits->deriver);
    pthread_mutex_init(&waits->lock, NULL);
    return waits;
}

void stream_waits_free(StreamWaits *waits)
{
    if (!waits)
        return;
    follower_free(&waits->at_start);
    follower_free(&waits->settled);
    deriver_free(&waits->deriver);
    vec_free(&waits->spare_waits);
    samples_free(&waits->spare_derived);
    free(waits);
}

void stream_waits_reopen_from(StreamWaits *waits, uint64_t time)
{
    if (time >= waits->settled_until)
        return;
    follower_free(&waits->settled);
    waits->settled_until = 0;
}

void stream_waits_add_blocked_stack(StreamWaits *waits, const Thread *thread, const Sample *sample)
{
    follower_add_blocked_stack(&waits->at_start, thread, sample);
    stream_waits_reopen_from(waits, 0);
}

/* Where threads stood is of no use once they are followed in another way, or no more. */
static void catch_up(StreamWaits *waits, const WaitInput *input)
{
    const WaitPlan *plan = &waits->deriver.plan;
    const bool followed = plan->follows_threads, had_waits = follows_waits(plan);
    stream_waits_reopen_from(waits, deriver_catch_up(&waits->deriver, input));
    if (followed && (!plan->follows_threads || follows_waits(plan) != had_waits)) {
        follower_free(&waits->at_start);
        waits->at_start = follower_new(&waits->deriver);
    }
}

void stream_waits_move_window(StreamWaits *waits, const WaitInput *input, uint64_t start)
{
    catch_up(waits, input);
    waits->start = start;
    Follower played = waits->at_start;
    follower_play(&played, (Range){0, start});
    const uint64_t lost_until = deriver_drop_before(&waits->deriver, start);
    follower_forget(&played, lost_until);
    waits->at_start = follower_new(&waits->deriver);
    follower_copy_from(&waits->at_start, &played, start);
    follower_free(&played);
    if (lost_until || waits->settled_until < start)
        stream_waits_reopen_from(waits, 0);
}

void stream_waits_edit_samples(StreamWaits *waits, SampleEditor *edit, void *context)
{
    follower_edit_samples(&waits->at_start, edit, context);
}

void stream_waits_forget_numbers(StreamWaits *waits)
{
    stream_waits_reopen_from(waits, 0);
    waits->at_start.by_thread.count = 0;
    waits->deriver.mark_stacks = (MarkStacks){0};
    if (waits->deriver.tids)
        tid_matcher_start_over(waits->deriver.tids, waits->deriver.input.lives);
}

/* The clock of an idle stream runs ahead of the records that are on their way, so the time of the latest one counts. */
static void settle(StreamWaits *waits)
{
    const Deriver *deriver = &waits->deriver;
    const Switches switches = switches_in_time_range(&deriver->plan, deriver->input.recording, (Range){0, UINT64_MAX});
    const Range known = {MAX(waits->start, deriver->plan.time_range.start),
                         switches.count ? vec_last(&switches).time : 0};
    const uint64_t until = known.end - MIN(range_length(known) / 4, unsettled_time);
    const Range times = {waits->settled_until, MAX(MAX(until, 1), waits->settled_until)};
    if (!waits->settled_until) {
        waits->settled = follower_new(deriver);
        follower_copy_from(&waits->settled, &waits->at_start, waits->start);
    }
    follower_play(&waits->settled, times);
    waits->settled_until = times.end;
}

void stream_waits_trade_tables(StreamWaits *waits, Intervals *intervals, Samples *derived)
{
    intervals->count = derived->count = 0;
    pthread_mutex_lock(&waits->lock);
    const Intervals spare_waits = waits->spare_waits;
    const Samples spare_derived = waits->spare_derived;
    waits->spare_waits = *intervals;
    waits->spare_derived = *derived;
    pthread_mutex_unlock(&waits->lock);
    *intervals = spare_waits;
    *derived = spare_derived;
}

void stream_waits_publish(StreamWaits *waits, const WaitInput *input, Profile *draft, const Ancestry *ancestry)
{
    catch_up(waits, input);
    settle(waits);
    Follower follower = follower_new(&waits->deriver);
    stream_waits_trade_tables(waits, &follower.waits, &follower.derived);
    follower_copy_from(&follower, &waits->settled, waits->start);
    follower_play(&follower, (Range){waits->settled_until, UINT64_MAX});
    follower_finish(&follower);
    const bool is_cut = waits->start > waits->deriver.plan.time_range.start;
    publish_rows(&follower, is_cut ? waits->start : 0, &waits->deriver.mark_stacks, draft, ancestry);
}
