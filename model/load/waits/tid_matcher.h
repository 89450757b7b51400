/* Inside a PID namespace, a tracepoint names a thread by its id outside. Any thread that is itself traced shows both of
 * its ids. One that is only woken is known by its coming in, again and again, right after that id was woken.
 * Private to model/load/waits/. */
#pragma once

#include "model/load/waits/waits.h"

/* A thread is woken as soon as it has decided to sleep, which can be just before the switch. It is then back soon. */
enum { EARLIEST_WAKING = 50 * MICROSECOND, LONGEST_WAIT_WOKEN_EARLY = 20 * MILLISECOND };

typedef struct TidMatcher TidMatcher;

TidMatcher *tid_matcher_new(void);
void tid_matcher_free(TidMatcher *matcher);

/* Uses up the log's pairs of ids, and weighs the switches that are new. Returns whether an id has changed its meaning.
 */
bool tid_matcher_learn(TidMatcher *matcher, const WaitInput *input);
/* Forgets the ids of threads that are gone, and will weigh the log from its start again. */
void tid_matcher_start_over(TidMatcher *matcher, const Lives *lives);

/* The id that the recording has for it, or 0. */
int32_t tid_matcher_translate(const TidMatcher *matcher, int32_t outer, uint64_t time);
