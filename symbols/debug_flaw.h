/* Why debug information that is there could not all be used. */
#pragma once

#include <stdint.h>

/* A cause comes before those that it can bring about, as only the first is told. */
typedef enum {
    FLAW_CANCELLED = 1 << 0,
    FLAW_NO_MEMORY = 1 << 1,
    FLAW_NO_DESCRIPTORS = 1 << 2,
    FLAW_CHANGED = 1 << 3,
    FLAW_OVER_LIMIT = 1 << 4,
    FLAW_FALSE_SIZE = 1 << 5,
    FLAW_DAMAGED_FILE = 1 << 6,
    FLAW_NO_SHARED_FILE = 1 << 7,
    FLAW_NO_SPLIT_FILE = 1 << 8,
    FLAW_DAMAGED = 1 << 9,
    FLAW_DAMAGED_LINES = 1 << 10,
    FLAW_DAMAGED_GO_TABLE = 1 << 11,
    FLAW_TOO_DEEP = 1 << 12,
} DebugFlaw;

typedef uint32_t DebugFlaws;

typedef struct {
    const char *flaw, *fix;
} FlawWords;

/* Both are NULL if there is no flaw. */
FlawWords debug_flaw_words(DebugFlaws flaws);

/* What a failure to open or map a file comes to, from its errno. None if the file is only absent. */
DebugFlaws debug_flaw_of_error(int number);
