/* What stands for a stack while the workers read, as only the tree keeps its frames. Among a billion stacks, two have
 * the same hash once in 10^11 recordings. */
#pragma once

#include "model/profile/stacks.h"
#include "perfdata/sample.h"
#include "unwind/spaces.h"

typedef struct {
    uint64_t high;
    uint32_t low;
} StackHash;

typedef struct {
    uint64_t high, low;
} HashLane;

static inline HashLane lane_absorb(HashLane lane, uint64_t word)
{
    return (HashLane){((lane.high << 23 | lane.high >> 41) + word) * 0x9e3779b97f4a7c15U,
                      ((lane.low << 37 | lane.low >> 27) ^ word) * 0xd6e8feb86659fd93U};
}

/* Each step waits for the one before, so the words take two lanes in turn. */
static inline StackHash hash_words(HashLane even, HashLane odd, const void *words, size_t count)
{
    const uint8_t *word = words;
    for (; count >= 2; count -= 2, word += 16) {
        even = lane_absorb(even, load_u64(word, BYTE_ORDER == BIG_ENDIAN));
        odd = lane_absorb(odd, load_u64(word + 8, BYTE_ORDER == BIG_ENDIAN));
    }
    if (count)
        even = lane_absorb(even, load_u64(word, BYTE_ORDER == BIG_ENDIAN));
    return (StackHash){even.high + hash_mix(odd.high), (uint32_t)hash_mix(even.low + hash_mix(odd.low))};
}

static inline HashLane lane_new(uint64_t first, uint64_t second)
{
    return lane_absorb(lane_absorb((HashLane){1, 1}, first), second);
}

/* Of a stack that has been unwound. */
static inline StackHash hash_stack(CallChain chain)
{
    return hash_words(lane_new(chain.depth * END_KINDS + chain.end, chain.inferred_from),
                      lane_new(UINT64_MAX, chain.locations[chain.depth - 1]), chain.locations, chain.depth / 2);
}

/* Most samples of a long frame-pointer recording repeat an earlier one, and then need not be unwound. */
static inline bool chain_decides_stack(const RawSample *sample)
{
    return sample->registers.count <= 1 && !sample->dump.count && !sample->call_stack.count;
}

/* Of all that the stack of such a sample depends on. On aarch64, the link register comes with each chain. */
static inline StackHash hash_recorded_chain(const RawSample *sample, Space space, Space kernel_space)
{
    const uint64_t form = (uint64_t)sample->chain.count << 32 | sample->event << 16 |
                          (uint32_t)sample->register_abi << 8 | sample->mode,
                   link = sample->registers.count ? sample_word(sample, sample->registers, 0) : 0;
    return hash_words(lane_new(form, sample->ip), lane_new((uint64_t)space << 32 | kernel_space, link),
                      sample->chain.bytes, sample->chain.count);
}
