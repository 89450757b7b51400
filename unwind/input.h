/* What one sample holds of its stack, in terms that know no file format. */
#pragma once

#include "base/range.h"
#include "unwind/spaces.h"

/* An entry of a chain that the kernel or the hardware walked. */
typedef struct {
    uint64_t address;
    bool is_kernel;
    bool is_exact; /* otherwise it is a return address */
} ChainEntry;

typedef struct {
    bool is_guest; /* of a KVM guest: all but the sampled address is the host's */
    int32_t tid;
    uint64_t time;
    Space space, kernel_space;
    ChainEntry sampled;
    const ChainEntry *chain;
    size_t chain_length;
    bool chain_is_from_branches;
    bool has_dump; /* the event asks for one, even if this one is empty */
    bool is_32_bit;
    const uint64_t *registers; /* one for each bit of the mask; NULL if there are none */
    uint64_t register_mask;
    bool has_only_pc_and_sp; /* in that order, whatever the mask */
    const uint8_t *dump;
    size_t dump_size;
    Range watched_code; /* see Unwinder; it may be empty */
} UnwindInput;
