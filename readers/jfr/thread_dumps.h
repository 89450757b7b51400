/* jdk.ThreadDump holds the text that jstack prints. It is JFR's only sign of a wait that has not ended. */
#pragma once

#include "readers/jfr/stacks.h"

#define JFR_THREAD_DUMP "jdk.ThreadDump"

typedef struct {
    Sample sample; /* all but its thread and stack */
    char *text;
} ThreadDump;
typedef VEC(ThreadDump) ThreadDumps;

/* Adds a sample for each thread that has Java frames. Call it when all other stacks are known. */
void thread_dumps_add_samples(const ThreadDumps *dumps, const JfrStacks *stacks, int32_t pid);
void thread_dumps_free(ThreadDumps *dumps);
