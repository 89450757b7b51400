#include "model/load/chain_memo.h"

/* An entry has more words than that, so the slots never fill up. */
enum { WORDS_PER_SLOT = 4, ENTRY_HEAD = 1 + CHAIN_HEAD_WORDS };

ChainMemo chain_memo_new(size_t sharers)
{
    enum { MOST_SLOTS = 1 << 17, FEWEST_SLOTS = 1 << 15, ALL_SLOTS = 1 << 19 };
    size_t slots = MOST_SLOTS;
    while (slots > FEWEST_SLOTS && slots * sharers > ALL_SLOTS)
        slots /= 2;
    return (ChainMemo){.slot_count = slots, .word_count = slots * WORDS_PER_SLOT, .used = 1};
}

void chain_memo_free(ChainMemo *memo)
{
    free(memo->slots);
    free(memo->words);
}

static inline uint64_t word_at(const uint8_t *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

static inline uint64_t absorb(uint64_t hash, uint64_t word)
{
    return ((hash << 23 | hash >> 41) ^ word) * 0x9e3779b97f4a7c15U;
}

bool chain_key_make(ChainMemo *memo, const RawSample *sample, Space space, Space kernel_space, ChainKey *key)
{
    /* On aarch64, the link register comes with each chain. */
    if (sample->registers.count > 1 || sample->dump.count || sample->call_stack.count)
        return false;
    if (!memo->slots) {
        memo->slots = xcalloc(memo->slot_count, sizeof *memo->slots);
        memo->words = xreallocarray(NULL, memo->word_count, sizeof *memo->words);
    }
    uint64_t form =
        (uint64_t)sample->chain.count << 32 | sample->event << 16 | (uint32_t)sample->register_abi << 8 | sample->mode;
    uint64_t spaces = (uint64_t)space << 32 | kernel_space,
             link = sample->registers.count ? word_at(sample->registers.bytes, 0) : 0;
    uint64_t hash = absorb(absorb(form ^ link, spaces), sample->ip);
    for (size_t i = 0; i < sample->chain.count; i++)
        hash = absorb(hash, word_at(sample->chain.bytes, i));
    *key = (ChainKey){{form, spaces, sample->ip, link}, sample->chain, (uint32_t)(hash >> 32)};
    __builtin_prefetch(&memo->slots[key->hash & (memo->slot_count - 1)]);
    return true;
}

void chain_memo_expect(const ChainMemo *memo, const ChainKey *key)
{
    const uint64_t *entry = memo->words + memo->slots[key->hash & (memo->slot_count - 1)].start;
    __builtin_prefetch(entry);
    __builtin_prefetch(entry + ENTRY_HEAD + key->chain.count - 1);
}

static inline bool is_entry_of(const uint64_t *entry, const ChainKey *key)
{
    return memcmp(entry + 1, key->head, sizeof key->head) == 0 &&
           (!key->chain.count || memcmp(entry + ENTRY_HEAD, key->chain.bytes, key->chain.count * sizeof *entry) == 0);
}

static inline ChainSlot *slot_for(const ChainMemo *memo, const ChainKey *key)
{
    for (size_t mask = memo->slot_count - 1, at = key->hash & mask;; at = (at + 1) & mask) {
        ChainSlot *slot = &memo->slots[at];
        if (!slot->start || (slot->hash == key->hash && is_entry_of(memo->words + slot->start, key)))
            return slot;
    }
}

bool chain_memo_find(const ChainMemo *memo, const ChainKey *key, ChainResult *result)
{
    uint32_t start = slot_for(memo, key)->start;
    if (start)
        memcpy(result, memo->words + start, sizeof *result);
    return start;
}

/* A record has at most 8,192 words, so any chain fits in an empty memo. */
void chain_memo_add(ChainMemo *memo, const ChainKey *key, ChainResult result)
{
    if (memo->used + ENTRY_HEAD + key->chain.count > memo->word_count) {
        memset(memo->slots, 0, memo->slot_count * sizeof *memo->slots);
        memo->used = 1;
    }
    *slot_for(memo, key) = (ChainSlot){key->hash, (uint32_t)memo->used};
    uint64_t *entry = memo->words + memo->used;
    memcpy(entry, &result, sizeof result);
    memcpy(entry + 1, key->head, sizeof key->head);
    if (key->chain.count)
        memcpy(entry + ENTRY_HEAD, key->chain.bytes, key->chain.count * sizeof *entry);
    memo->used += ENTRY_HEAD + key->chain.count;
}
