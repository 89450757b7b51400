#include "perfdata/living_threads.h"

static const char mark[8] = {'c', 'g', 'b', '.', 'l', 'i', 'v', 'e'};

/* Each id takes 64 bits, which keeps the records aligned. */
void living_threads_encode(const IndexVec *tids, Buffer *records)
{
    enum { MOST_IN_ONE = 8000 };
    for (size_t first = 0; first < tids->count; first += MOST_IN_ONE) {
        const size_t count = MIN(tids->count - first, MOST_IN_ONE);
        struct {
            uint32_t type;
            uint16_t misc, size;
        } header = {RECORD_FINISHED_ROUND, 0, (uint16_t)(sizeof header + sizeof mark + count * sizeof(uint64_t))};
        vec_append(records, &header, sizeof header);
        vec_append(records, mark, sizeof mark);
        for (size_t i = first; i < first + count; i++)
            vec_append(records, &(uint64_t){tids->items[i]}, sizeof(uint64_t));
    }
}

bool living_threads_decode(const Record *record, Map *tids)
{
    Cursor body = record->body;
    const uint8_t *found = cursor_take(&body, sizeof mark);
    if (record->type != RECORD_FINISHED_ROUND || !found || memcmp(found, mark, sizeof mark) != 0)
        return false;
    while (tids && cursor_left(&body) >= sizeof(uint64_t))
        map_set(tids, (uint32_t)cursor_u64(&body), 0, true);
    return true;
}
