#include "model/load/perf/chain_memo.h"

/* An entry has more words than that, so the slots never fill up. */
enum { WORDS_PER_SLOT = 4 };

ChainMemo chain_memo_new(size_t sharers)
{
    enum { MOST_SLOTS = 1 << 17, FEWEST_SLOTS = 1 << 15, ALL_SLOTS = 1 << 19 };
    size_t slots = MOST_SLOTS;
    while (slots > FEWEST_SLOTS && slots * sharers > ALL_SLOTS)
        slots /= 2;
    return (ChainMemo){.slots = xcalloc(slots, sizeof(ChainSlot)),
                       .words = xreallocarray(NULL, slots * WORDS_PER_SLOT, sizeof(uint64_t)),
                       .slot_count = slots,
                       .word_count = slots * WORDS_PER_SLOT,
                       .used = 1};
}

/* A record has at most 8,192 words, so any chain fits in an empty memo. */
void chain_memo_add(ChainMemo *memo, const ChainKey *key, StackNumbers result)
{
    size_t size = sizeof(KnownChain) / sizeof(uint64_t) + key->chain.count;
    if (memo->used + size > memo->word_count) {
        memset(memo->slots, 0, memo->slot_count * sizeof *memo->slots);
        memo->used = 1;
    }
    *chain_memo_find(memo, key) = (ChainSlot){key->hash, (uint32_t)memo->used};
    KnownChain *entry = (KnownChain *)(memo->words + memo->used);
    entry->result = result;
    entry->head = key->head;
    for (size_t i = 0; i < key->chain.count; i++)
        entry->chain[i] = chain_word(key->chain, i);
    memo->used += size;
}

void chain_memo_free(ChainMemo *memo)
{
    free(memo->slots);
    free(memo->words);
}
