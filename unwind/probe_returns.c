#include "unwind/probe_returns.h"

static int compare_returns(const void *left, const void *right)
{
    const ProbeReturn *a = left, *b = right;
    return a->tid != b->tid     ? COMPARE(a->tid, b->tid)
           : a->key != b->key   ? COMPARE(a->key, b->key)
           : a->time != b->time ? COMPARE(a->time, b->time)
                                : COMPARE(a->return_address, b->return_address);
}

void probe_returns_sort(ProbeReturns *returns)
{
    vec_sort(returns, compare_returns);
}

static const ProbeReturn *if_of(const ProbeReturns *returns, size_t index, const ProbeReturn *wanted)
{
    bool fits =
        index < returns->count && returns->items[index].tid == wanted->tid && returns->items[index].key == wanted->key;
    return fits ? &returns->items[index] : NULL;
}

const ProbeReturn *probe_returns_find(const ProbeReturns *returns, int32_t tid, uint64_t key, uint64_t time)
{
    const ProbeReturn wanted = {.tid = (uint32_t)tid, .key = key, .time = time};
    size_t low = 0, high = returns->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_returns(&returns->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return if_of(returns, low, &wanted);
}

const ProbeReturn *probe_returns_next(const ProbeReturns *returns, const ProbeReturn *found)
{
    return if_of(returns, (size_t)(found - returns->items) + 1, found);
}
