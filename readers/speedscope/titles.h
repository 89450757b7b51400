/* The threads in the names of profiles. Private to readers/speedscope/. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t pid, tid;
    const char *name; /* it may lie in the title */
} TitledThread;

/* These cut the title up. The first takes `name 10/12`, which ` (run)` may follow. */
bool thread_of_our_title(char *title, TitledThread *thread);
/* `Thread 12 "name"`, perhaps after `Process 10 `. */
bool thread_of_py_spy_title(char *title, TitledThread *thread);
