#include "model/query/spans/ranking.h"

#include "base/sort.h"
#include "base/workers.h"

enum { LONGER, SHORTER, HALVES };

/* The halves are sorted side by side. */
typedef struct {
    const SpanVec *spans;
    uint64_t middle; /* the longest duration of the shorter half */
    uint32_t *ranks;
} Ranking;

static void rank_half(void *context, size_t half, size_t worker)
{
    (void)worker;
    const Ranking ranking = *(const Ranking *)context;
    const SpanVec spans = *ranking.spans;
    AUTO_FREE struct {
        uint64_t shortness, index;
    } *own = xreallocarray(NULL, spans.count + 1, sizeof *own);
    size_t count = 0;
    for (size_t i = 0; i < spans.count; i++) {
        own[count].shortness = ~spans.items[i].duration;
        own[count].index = i;
        count += (spans.items[i].duration > ranking.middle) == (half == LONGER);
    }
    sort_by_leading_key(own, count, sizeof *own);
    for (size_t i = 0, first = half == LONGER ? 0 : spans.count - count; i < count; i++)
        ranking.ranks[first + i] = (uint32_t)own[i].index;
}

static uint64_t guess_median(const SpanVec *spans)
{
    uint64_t some[255];
    for (size_t i = 0; i < ARRAY_LENGTH(some); i++)
        some[i] = spans->items[hash_mix(i) % spans->count].duration;
    sort_by_leading_key(some, ARRAY_LENGTH(some), sizeof *some);
    return some[ARRAY_LENGTH(some) / 2];
}

IndexVec spans_rank(const SpanVec *spans, size_t workers)
{
    enum { WORTH_A_THREAD = 1 << 15 };
    IndexVec ranks = {0};
    vec_reserve(&ranks, spans->count);
    ranks.count = spans->count;
    if (spans->count)
        workers_run(spans->count < WORTH_A_THREAD ? 1 : MIN(workers, HALVES), HALVES, rank_half,
                    &(Ranking){spans, guess_median(spans), ranks.items});
    return ranks;
}
