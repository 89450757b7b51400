#include "model/load/chain_memo.h"

/* Two independent hashes: one could meet a collision among a billion samples, and give a false stack. */
static inline void absorb(uint64_t fingerprint[2], uint64_t word)
{
    fingerprint[0] = hash_mix(fingerprint[0] ^ word);
    fingerprint[1] = hash_mix((fingerprint[1] + word) * 0xa0761d6478bd642fU);
}

Remembered *chain_memo_find(ChainMemo *memo, const RawSample *sample, Moment moment)
{
    if (sample->registers.count || sample->call_stack.count)
        return NULL;
    uint64_t fingerprint[2] = {1, 2};
    absorb(fingerprint, (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid);
    absorb(fingerprint, (uint64_t)moment << 32 | sample->mode);
    absorb(fingerprint, sample->ip);
    for (size_t i = 0; i < sample->chain.count; i++)
        absorb(fingerprint, sample_word(sample, sample->chain, i));
    Remembered *entry = &memo->entries[fingerprint[0] % ARRAY_LENGTH(memo->entries)];
    if (memcmp(entry->fingerprint, fingerprint, sizeof fingerprint) != 0)
        *entry = (Remembered){.fingerprint = {fingerprint[0], fingerprint[1]}};
    return entry;
}
