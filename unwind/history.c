#include "unwind/history.h"

void history_set(History *history, int32_t task, Moment now, uint32_t value)
{
    uint32_t index = map_intern(&history->by_task, (uint32_t)task, 0, vec_next_index(&history->lists));
    if (index == history->lists.count)
        vec_push(&history->lists, {0});
    vec_push(&history->lists.items[index], (HistoryEntry){now, value});
}

uint32_t history_get(const History *history, int32_t task, Moment moment)
{
    uint32_t index = map_get(&history->by_task, (uint32_t)task, 0);
    size_t count = index == NONE ? 0 : vec_count_up_to(&history->lists.items[index], since, moment);
    return count ? history->lists.items[index].items[count - 1].value : NONE;
}

void history_free(History *history)
{
    vec_foreach (list, &history->lists)
        vec_free(list);
    vec_free(&history->lists);
    map_free(&history->by_task);
}
