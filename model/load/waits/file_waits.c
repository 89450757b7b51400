#include "model/load/waits/file_waits.h"

#include "model/load/waits/follow.h"
#include "model/load/waits/publish.h"

struct FileWaits {
    Deriver deriver;
    Follower follower;
};

/* The pages of the switches that have been played can take the rows. */
static void play_and_use_up(Follower *follower, SwitchLog *log)
{
    enum { STEP = HUGE_PAGE / sizeof(Switch) };
    uint64_t time = 0;
    for (size_t next = STEP; next < log->switches.count; next += STEP) {
        const Range times = {time, log->switches.items[next].time};
        follower_play(follower, times);
        time = times.end;
        log->first += switch_log_between(log, (Range){0, time}).count;
        release_pages(log->switches.items, log->first * sizeof(Switch));
    }
    follower_play(follower, (Range){time, UINT64_MAX});
    vec_free(&log->switches);
    log->first = log->sorted = 0;
}

FileWaits *file_waits_follow(const WaitInput *input, const Samples *blocked_stacks)
{
    FileWaits *waits = xcalloc(1, sizeof *waits);
    SwitchLog *log = &input->recording->switch_log;
    Follower *follower = &waits->follower;
    *follower = follower_new(&waits->deriver);
    deriver_catch_up(&waits->deriver, input);
    for (size_t row = 0; row < blocked_stacks->count; row++) {
        const Sample sample = samples_get(blocked_stacks, row);
        follower_add_blocked_stack(follower, &input->threads->items[sample.thread], &sample);
    }
    /* Pages that stay untouched cost nothing, and moving a table as it grows would. */
    if (waits->deriver.plan.follows_threads) {
        samples_reserve(&follower->derived, input->samples.count);
        vec_reserve(&follower->waits, log->switches.count / 2);
    }
    play_and_use_up(follower, log);
    follower_finish(follower);
    return waits;
}

void file_waits_publish(FileWaits *waits, Profile *draft, const Ancestry *ancestry)
{
    publish_rows(&waits->follower, 0, &waits->deriver.mark_stacks, draft, ancestry);
    deriver_free(&waits->deriver);
    free(waits);
}
