/* What is known of a recording, apart from where its threads stand. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/marks.h"
#include "model/load/waits/plan.h"
#include "model/load/waits/tid_matcher.h"

/* A zeroed one knows nothing yet. */
typedef struct {
    WaitInput input;
    WaitPlan plan;
    TidMatcher *tids; /* NULL outside a PID namespace */
    size_t known_losses;
    uint64_t latest_exec;
    MarkStacks mark_stacks;
} Deriver;

/* Takes in what is new. Returns the time from which that changes what the threads did: UINT64_MAX if nothing is. */
uint64_t deriver_catch_up(Deriver *deriver, const WaitInput *input);
/* Takes the earlier switches and losses out of the log. Returns when the last of those losses ended, or 0. */
uint64_t deriver_drop_before(Deriver *deriver, uint64_t time);
void deriver_free(Deriver *deriver);

/* The start of the first loss that reaches into this time, or UINT64_MAX. */
static inline uint64_t first_loss(const Deriver *deriver, uint64_t start, uint64_t end)
{
    const Ranges *losses = &deriver->input.recording->switch_log.losses;
    size_t over = vec_count_up_to(losses, end, start);
    return over < losses->count && losses->items[over].start < end ? losses->items[over].start : UINT64_MAX;
}

/* What came before the time range tells nothing of the threads in it. */
static inline bool has_ended(const Deriver *deriver, const Life *life)
{
    return life->ended && life->ended >= deriver->plan.time_range.start;
}
