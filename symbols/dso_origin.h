/* What a recording tells of where a DSO came from, besides its path and build id. */
#pragma once

#include "base/memory.h"

typedef struct {
    int32_t pid;    /* of generated code */
    bool is_32_bit; /* of a vdso */
} DsoOrigin;
