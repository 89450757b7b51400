/* Remembers what call chains turned into. Most samples of a long frame-pointer recording repeat an earlier one, and
 * then cost one look-up instead of one for each frame. */
#pragma once

#include "perfdata/sample.h"
#include "unwind/spaces.h"

typedef struct {
    uint32_t stack, layout;
} StackNumbers;

/* With the chain itself, all that the stack of a sample without a dump depends on. */
typedef struct {
    uint64_t form; /* the chain's length, the event and the mode */
    uint64_t spaces, ip;
    uint64_t link; /* on aarch64, the link register comes with each chain */
} ChainHead;

typedef struct {
    ChainHead head;
    RawArray chain;
    uint32_t hash;
} ChainKey;

typedef struct {
    StackNumbers result;
    ChainHead head;
    uint64_t chain[];
} KnownChain;

typedef struct {
    uint32_t hash;
    uint32_t start; /* in `words`; 0 in a free slot */
} ChainSlot;

/* It forgets everything when it is full. */
typedef struct {
    ChainSlot *slots;
    uint64_t *words; /* the entries */
    size_t slot_count, word_count, used;
} ChainMemo;

/* One of `sharers` memos, which are smaller the more there are. */
ChainMemo chain_memo_new(size_t sharers);
void chain_memo_add(ChainMemo *memo, const ChainKey *key, StackNumbers result);
void chain_memo_free(ChainMemo *memo);

static inline bool chain_decides_stack(const RawSample *sample)
{
    return sample->registers.count <= 1 && !sample->dump.count && !sample->call_stack.count;
}

static inline uint64_t chain_word(RawArray words, size_t index)
{
    return load_u64(words.bytes + 8 * index, BYTE_ORDER == BIG_ENDIAN);
}

/* The multiplication does not wait for the word before. */
static inline uint64_t chain_absorb(uint64_t hash, uint64_t word)
{
    return (hash << 23 | hash >> 41) + word * 0x9e3779b97f4a7c15U;
}

static inline void chain_key_set(ChainKey *key, const RawSample *sample, Space space, Space kernel_space)
{
    RawArray chain = sample->chain;
    ChainHead head = {(uint64_t)chain.count << 32 | sample->event << 16 | (uint32_t)sample->register_abi << 8 |
                          sample->mode,
                      (uint64_t)space << 32 | kernel_space, sample->ip,
                      sample->registers.count ? chain_word(sample->registers, 0) : 0};
    uint64_t hash = chain_absorb(chain_absorb(head.form ^ head.link, head.spaces), head.ip);
    for (size_t i = 0; i < chain.count; i++)
        hash = chain_absorb(hash, chain_word(chain, i));
    key->head = head;
    key->chain = chain;
    key->hash = (uint32_t)hash_mix(hash);
}

/* Where the search for a key starts, and the entry that it most likely ends at: both are worth fetching ahead. */
static inline ChainSlot *chain_memo_first_slot(const ChainMemo *memo, const ChainKey *key)
{
    return &memo->slots[key->hash & (memo->slot_count - 1)];
}

static inline const KnownChain *chain_memo_entry(const ChainMemo *memo, const ChainSlot *slot)
{
    return (const KnownChain *)(memo->words + slot->start);
}

static inline bool chain_entry_has(const KnownChain *entry, const ChainKey *key)
{
    if (memcmp(&entry->head, &key->head, sizeof key->head) != 0)
        return false;
    uint64_t difference = 0;
    for (size_t i = 0; i < key->chain.count; i++)
        difference |= entry->chain[i] ^ chain_word(key->chain, i);
    return !difference;
}

/* The key's slot, or the free one that it would get. */
static inline ChainSlot *chain_memo_find(const ChainMemo *memo, const ChainKey *key)
{
    ChainSlot *slot = chain_memo_first_slot(memo, key);
    while (slot->start && !(slot->hash == key->hash && chain_entry_has(chain_memo_entry(memo, slot), key)))
        slot = slot + 1 == memo->slots + memo->slot_count ? memo->slots : slot + 1;
    return slot;
}
