#include "model/query/waits/meanwhile.h"

double cover_move_to_wakers(TimeCover *cover, Analysis *analysis, FollowedWaits waits)
{
    const Profile *profile = analysis->profile;
    const ThreadLives *lives = analysis_thread_lives(analysis);
    const uint32_t *waiters = analysis_waiters(analysis)->of_wait;
    CoverDraft draft = {lives->of_thread, .lane_count = lives->count};
    uint64_t all = 0, left_out = 0;
    for (size_t i = 0; i < profile->waits.count && !is_cancelled(analysis->cancel); i++) {
        const Interval *wait = &profile->waits.items[i];
        if (!waits.waiter_passes[waiters[i]] || (waits.cpus->count && !ranges_hold(waits.cpus, wait->cpu)))
            continue;
        const uint64_t time = cover_overlap(cover, wait->thread, interval_time(wait));
        all += time;
        if (profile->threads.items[wait->waker.thread].pid == NO_THREAD)
            left_out += time;
        else if (time)
            cover_draft_add_covered(&draft, wait->waker.thread, interval_time(wait), cover, wait->thread, false);
    }
    cover_free(cover);
    *cover = cover_finish(&draft, false);
    return percent_of(left_out, all);
}
