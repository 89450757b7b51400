/* How a value changed, for each of many tasks. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

/* How many changes had happened. */
typedef uint32_t Moment;

typedef struct {
    Moment since;
    uint32_t value;
} HistoryEntry;

typedef struct {
    Map by_task;
    VEC(VEC(HistoryEntry)) lists;
} History;

void history_set(History *history, int32_t task, Moment now, uint32_t value);

/* NONE if the task had none yet. */
uint32_t history_get(const History *history, int32_t task, Moment moment);
void history_free(History *history);
