/* The identity of one build of a binary. */
#pragma once

#include "base/memory.h"

enum { BUILD_ID_BYTES = 20 };

typedef struct {
    uint8_t bytes[BUILD_ID_BYTES]; /* padded with zeros */
    uint8_t size;                  /* 0 when there is none */
} BuildId;

typedef struct {
    char text[2 * BUILD_ID_BYTES + 1];
} BuildIdText;

/* perf keeps only the first 20 bytes of an id, so we do too. An id of zeros is none. */
BuildId build_id_from(const void *bytes, size_t size);

/* Old recordings do not give an id's size, so padding is not compared. */
bool build_id_equal(const BuildId *a, const BuildId *b);
BuildIdText build_id_text(const BuildId *id);
