#include "readers/jfr/waits.h"

#include "base/sort.h"
#include "model/profile/events.h"

static void remove_overlaps(Intervals *waits, size_t thread_count)
{
    AUTO_FREE uint64_t *ends = xcalloc(thread_count, sizeof *ends);
    sort_by_leading_key(waits->items, waits->count, sizeof *waits->items);
    size_t kept = 0;
    vec_foreach (wait, waits) {
        const Range span = interval_time(wait);
        uint64_t *end = &ends[wait->thread];
        if (span.end <= *end)
            continue;
        wait->start = MAX(span.start, *end);
        wait->duration = span.end - wait->start;
        *end = span.end;
        waits->items[kept++] = *wait;
    }
    waits->count = kept;
}

void jfr_add_off_cpu(Profile *draft)
{
    remove_overlaps(&draft->waits, draft->threads.count);
    builder_add_event(draft, (Event){derived_event_names[DERIVED_OFF_CPU], 1, .call_graph = CALL_GRAPH_FP,
                                     .unit = UNIT_NANOSECONDS, .derivation = DERIVED_OFF_CPU});
}
