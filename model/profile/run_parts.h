/* What an input may tell of its samples. A recording has it all. */
#pragma once

/* Archives store these numbers. */
typedef enum {
    RUN_THREADS = 1,
    RUN_TIMES = 2,
    RUN_CPUS = 4,
    RUN_ADDRESSES = 8,
    RUN_DSOS = 16,
    RUN_LINES = 32,
    RUN_SINGLE_SAMPLES = 64, /* without them, a row is a stack with its sum */
    RUN_COUNTS = 128,        /* without them, the number of rows is no number of samples */
    RUN_EVENT_NAMES = 256,   /* without them, only the user knows what the values count */
    RUN_ALL = 511
} RunParts;
