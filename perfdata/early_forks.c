#include "perfdata/early_forks.h"

static const char mark[8] = {'c', 'g', 'b', '.', 'f', 'o', 'r', 'k'};

void early_fork_encode(EarlyFork early, Buffer *records)
{
    struct {
        uint32_t type;
        uint16_t misc, size;
        char mark[sizeof mark];
        EarlyFork early;
    } record = {RECORD_FINISHED_ROUND, .size = sizeof record, .early = early};
    memcpy(record.mark, mark, sizeof mark);
    vec_append(records, &record, sizeof record);
}

bool early_fork_decode(const Record *record, EarlyFork *early)
{
    Cursor body = record->body;
    const uint8_t *found = cursor_take(&body, sizeof mark);
    early->pid = (int32_t)cursor_u32(&body);
    early->parent_pid = (int32_t)cursor_u32(&body);
    return record->type == RECORD_FINISHED_ROUND && !body.overrun && memcmp(found, mark, sizeof mark) == 0;
}
