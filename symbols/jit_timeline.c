#include "symbols/jit_timeline.h"

#include "base/sort.h"

enum { MOST_NODES = 64 };

static void find_edges(JitTimeline *timeline, const JitPlacements *placements)
{
    vec_foreach (placement, placements) {
        vec_push(&timeline->edges, {placement->symbol.start});
        vec_push(&timeline->edges, {placement->symbol.end});
    }
    sort_by_leading_key(timeline->edges.items, timeline->edges.count, sizeof(uint64_t));
    size_t kept = 0;
    vec_foreach (edge, &timeline->edges)
        if (!kept || edge->address != timeline->edges.items[kept - 1].address)
            timeline->edges.items[kept++] = *edge;
    timeline->edges.count = kept;
}

static size_t leaf_of(const JitTimeline *timeline, uint64_t address)
{
    return timeline->edges.count + vec_count_up_to(&timeline->edges, address, address) - 1;
}

static size_t nodes_of(const JitTimeline *timeline, const Symbol *symbol, size_t nodes[MOST_NODES])
{
    size_t count = 0;
    for (size_t low = leaf_of(timeline, symbol->start), high = leaf_of(timeline, symbol->end); low < high;
         low /= 2, high /= 2) {
        if (low % 2)
            nodes[count++] = low++;
        if (high % 2)
            nodes[count++] = --high;
    }
    return count;
}

static const char *name_at(const JitTimeline *timeline, uint32_t entry)
{
    return timeline->placements[timeline->lists[entry]].symbol.name;
}

JitTimeline jit_timeline_new(const JitPlacements *placements)
{
    JitTimeline timeline = {.placements = placements->items};
    find_edges(&timeline, placements);
    size_t node_count = 2 * timeline.edges.count, nodes[MOST_NODES];
    uint32_t *starts = timeline.list_starts = xcalloc(node_count + 1, sizeof *starts);
    vec_foreach (placement, placements)
        for (size_t i = nodes_of(&timeline, &placement->symbol, nodes); i--;)
            starts[nodes[i]]++;
    for (size_t node = 1; node <= node_count; node++)
        starts[node] += starts[node - 1];
    timeline.lists = xcalloc(starts[node_count], sizeof *timeline.lists);
    for (uint32_t index = vec_next_index(placements); index--;)
        for (size_t i = nodes_of(&timeline, &timeline.placements[index].symbol, nodes); i--;)
            timeline.lists[--starts[nodes[i]]] = index;
    timeline.has_several_names = xcalloc(node_count, sizeof(bool));
    for (size_t node = 1; node < node_count; node++)
        for (uint32_t entry = starts[node] + 1; entry < starts[node + 1]; entry++)
            timeline.has_several_names[node] |= name_at(&timeline, entry) != name_at(&timeline, entry - 1);
    return timeline;
}

static uint32_t latest_in(const JitTimeline *timeline, size_t node, uint32_t placed)
{
    uint32_t low = timeline->list_starts[node], high = timeline->list_starts[node + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (timeline->lists[middle] < placed)
            low = middle + 1;
        else
            high = middle;
    }
    return low > timeline->list_starts[node] ? timeline->lists[low - 1] : NONE;
}

JitCoverage jit_timeline_find(const JitTimeline *timeline, uint64_t address, uint32_t placed)
{
    size_t after = vec_count_up_to(&timeline->edges, address, address);
    JitCoverage found = {.first = after ? timeline->edges.items[after - 1].address : 0,
                         .last = after < timeline->edges.count ? timeline->edges.items[after].address - 1 : UINT64_MAX,
                         .earliest = NONE,
                         .latest = NONE};
    for (size_t node = after ? timeline->edges.count + after - 1 : 0; node; node /= 2) {
        uint32_t start = timeline->list_starts[node], count = timeline->list_starts[node + 1] - start;
        if (!count)
            continue;
        found.has_several_names |=
            timeline->has_several_names[node] ||
            (found.count && name_at(timeline, start) != timeline->placements[found.earliest].symbol.name);
        found.count += count;
        found.earliest = MIN(found.earliest, timeline->lists[start]);
        uint32_t latest = latest_in(timeline, node, placed);
        if (latest != NONE && (found.latest == NONE || latest > found.latest))
            found.latest = latest;
    }
    return found;
}

void jit_timeline_free(JitTimeline *timeline)
{
    vec_free(&timeline->edges);
    free(timeline->list_starts);
    free(timeline->lists);
    free(timeline->has_several_names);
}
