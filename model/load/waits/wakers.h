/* What the names on a stack tell of who ended a wait. Private to model/load/waits/. */
#pragma once

#include "model/load/waits/marks.h"

/* A softirq that only passes on a packet that the thread below it has just sent to this machine. */
#define MARK_OWN_PACKET MARKS

/* Of a waking's stack. */
Mark kind_of_interrupt(const Profile *profile, const Stack *stack);

/* perf stops following a thread before its exit wakes anyone, so that waking has no sample unless all CPUs are
 * recorded. It is inferred only for calls that are made to wait for one: a poll or a sleep may have timed out. Of the
 * stack of any other wait, this is MARK_UNSEEN_WAKER. */
Mark awaited_exit(const Profile *profile, const Stack *stack);
