/* Without privileges perf gets no stacks of waits. JFR has those of Java's locks, parks, sleeps and I/O all the same.
 */
#pragma once

#include "model/load/perf/java_threads.h"

/* Makes them the event off-cpu, unless the recording has its own waits. */
void add_waits_of_jfr(Profile *draft, const JavaThreads *java);
