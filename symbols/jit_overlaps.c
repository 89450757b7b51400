#include "symbols/jit_overlaps.h"

#include "base/map.h"
#include "base/sort.h"

/* Where a symbol starts or ends. */
typedef struct {
    uint64_t address;
    const Symbol *symbol;
    uint64_t name_hash;
} Edge;

/* The latest line is first. */
typedef VEC(const Symbol *) Heap;

static bool is_later(const Symbol *a, const Symbol *b)
{
    return a->name > b->name;
}

static void heap_add(Heap *heap, const Symbol *symbol)
{
    size_t at = heap->count;
    vec_push(heap, symbol);
    for (; at && is_later(symbol, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = symbol;
}

static void heap_drop_first(Heap *heap)
{
    const Symbol *last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && is_later(heap->items[child + 1], heap->items[child]);
        if (!is_later(heap->items[child], last))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
}

static uint64_t hash_name(const Symbol *symbol)
{
    return hash_bytes(symbol->name, strlen(symbol->name));
}

static bool has_overlap(SymbolTable *table)
{
    sort_by_leading_key(table->symbols.items, table->symbols.count, sizeof(Symbol));
    for (size_t i = 1; i < table->symbols.count; i++)
        if (table->symbols.items[i].start < table->symbols.items[i - 1].end)
            return true;
    return false;
}

JitMapRanges jit_overlaps_resolve(SymbolTable *table)
{
    JitMapRanges ranges = {0};
    if (!has_overlap(table))
        return ranges;
    VEC(Edge) edges = {0};
    vec_foreach (symbol, &table->symbols) {
        uint64_t hash = hash_name(symbol);
        vec_push(&edges, (Edge){symbol->start, symbol, hash});
        vec_push(&edges, (Edge){symbol->end, symbol, hash});
    }
    sort_by_leading_key(edges.items, edges.count, sizeof(Edge));
    /* The lines that cover an address have one name if their hashes add up to a multiple of the winner's. */
    Heap begun = {0};
    uint64_t covering = 0, hash_sum = 0;
    for (size_t i = 0; i + 1 < edges.count; i++) {
        const Edge *edge = &edges.items[i];
        bool is_start = edge->address == edge->symbol->start;
        covering = is_start ? covering + 1 : covering - 1;
        hash_sum = is_start ? hash_sum + edge->name_hash : hash_sum - edge->name_hash;
        if (is_start)
            heap_add(&begun, edge->symbol);
        while (begun.count && begun.items[0]->end <= edge->address)
            heap_drop_first(&begun);
        if (!begun.count || edge[1].address == edge->address)
            continue;
        const Symbol *winner = begun.items[0];
        bool is_contested = covering > 1 && hash_sum != covering * hash_name(winner);
        vec_push(&ranges, (JitMapRange){edge->address, edge[1].address, is_contested, *winner});
    }
    vec_free(&begun);
    vec_free(&edges);
    return ranges;
}

const JitMapRange *jit_overlaps_find(const JitMapRanges *ranges, uint64_t address)
{
    size_t after = vec_count_up_to(ranges, start, address);
    return after && address < ranges->items[after - 1].end ? &ranges->items[after - 1] : NULL;
}
