/* MD5, which DWARF 5 uses to tell whether a source file is the one that was compiled. */
#pragma once

#include "base/cancel.h"
#include "base/memory.h"

typedef struct {
    uint8_t bytes[16];
} Md5;

/* Of no use if cancelled. */
Md5 md5_of(const void *data, size_t size, Cancel *cancel);
