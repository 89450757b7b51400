/* Derives the waits of a stream as it goes on. Each switch is followed when it comes and when it leaves the window, but
 * not at each refresh. A wait that began before the window counts as far as it lies in it. */
#pragma once

#include "model/load/waits/waits.h"

typedef struct StreamWaits StreamWaits;

StreamWaits *stream_waits_new(void);
void stream_waits_free(StreamWaits *waits);

void stream_waits_add_blocked_stack(StreamWaits *waits, const Thread *thread, const Sample *sample);
/* Samples of that time or later have been added or changed. */
void stream_waits_reopen_from(StreamWaits *waits, uint64_t time);

/* Before the samples that are earlier than `start` leave the input. It takes the switches out of the log itself. */
void stream_waits_move_window(StreamWaits *waits, const WaitInput *input, uint64_t start);

/* Of what has left the window, each thread's state holds on to a few samples. The editor gets those, and may change
 * their stacks, layouts and threads. One whose stack is NONE stands only for its thread. */
void stream_waits_edit_samples(StreamWaits *waits, SampleEditor *edit, void *context);
/* After all of them have got the numbers of a new store. */
void stream_waits_forget_numbers(StreamWaits *waits);

/* Empties the tables, and exchanges them for those that it has to spare. On any thread. */
void stream_waits_trade_tables(StreamWaits *waits, Intervals *intervals, Samples *derived);

/* Like file_waits_publish, for the window as it is now. */
void stream_waits_publish(StreamWaits *waits, const WaitInput *input, Profile *draft, const Ancestry *ancestry);
