/* The identity of one build of a binary. */
#pragma once

#include "base/memory.h"

/* perf keeps only the first 20 bytes of an id. */
enum { BUILD_ID_BYTES = 20, LONGEST_BUILD_ID = 64 };

typedef struct {
    uint8_t bytes[LONGEST_BUILD_ID]; /* padded with zeros */
    uint8_t size;                    /* 0 when there is none */
} BuildId;

typedef struct {
    char text[2 * LONGEST_BUILD_ID + 1];
} BuildIdText;

/* An id of zeros is none. */
BuildId build_id_from(const void *bytes, size_t size);

/* What perf keeps of an id. */
BuildId build_id_as_recorded(const BuildId *id);

/* Old recordings do not give an id's size, so padding is not compared. A long id equals what perf keeps of it. */
bool build_id_equal(const BuildId *a, const BuildId *b);
BuildIdText build_id_text(const BuildId *id);
