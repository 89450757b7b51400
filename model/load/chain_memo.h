/* Remembers what call chains turned into. Most samples of a long frame-pointer recording repeat an earlier one, and
 * then cost one look-up instead of one for each frame. */
#pragma once

#include "perfdata/sample.h"
#include "unwind/spaces.h"

typedef struct {
    uint32_t stack, layout;
} ChainResult;

enum { CHAIN_HEAD_WORDS = 4 };

/* All that the stack of a sample without a dump depends on. */
typedef struct {
    uint64_t head[CHAIN_HEAD_WORDS];
    Span chain;
    uint32_t hash;
} ChainKey;

typedef struct {
    uint32_t hash;
    uint32_t start; /* in `words`; 0 in a free slot */
} ChainSlot;

/* It forgets everything when it is full. */
typedef struct {
    ChainSlot *slots;
    uint64_t *words; /* each entry is a result, a head and a chain */
    size_t slot_count, word_count, used;
} ChainMemo;

/* One of `sharers` memos, which take a fixed amount of memory between them. */
ChainMemo chain_memo_new(size_t sharers);
void chain_memo_free(ChainMemo *memo);

/* False if the sample's stack depends on more. The key's slot is fetched ahead. */
bool chain_key_make(ChainMemo *memo, const RawSample *sample, Space space, Space kernel_space, ChainKey *key);

/* Fetches the key's entry ahead. */
void chain_memo_expect(const ChainMemo *memo, const ChainKey *key);
bool chain_memo_find(const ChainMemo *memo, const ChainKey *key, ChainResult *result);
void chain_memo_add(ChainMemo *memo, const ChainKey *key, ChainResult result);
