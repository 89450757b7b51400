/* Remembers what recent call chains turned into. Most samples of a long frame-pointer recording repeat an earlier one,
 * and then cost one look-up instead of one for each frame. A zeroed memo is empty. */
#pragma once

#include "perfdata/sample.h"
#include "unwind/machine.h"

typedef struct {
    uint64_t fingerprint[2];
    uint32_t stack, layout, thread;
    bool is_filled;
} Remembered;

typedef struct {
    Remembered entries[1 << 16];
} ChainMemo;

/* The sample's entry, for the caller to fill if it is not. NULL if the stack depends on more than the chain. */
Remembered *chain_memo_find(ChainMemo *memo, const RawSample *sample, Moment moment);
