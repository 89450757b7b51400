/* The leaks that heaptrack does not count: memory that libraries keep until the end, and what the program lists in
 * __lsan_default_suppressions(). */
#pragma once

#include "readers/heaptrack/log.h"

/* For each trace, in new memory: whether a function, source file or module anywhere in it is suppressed. */
bool *suppressed_traces(const HeapLog *log);
