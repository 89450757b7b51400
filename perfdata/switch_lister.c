#include "perfdata/switch_lister.h"

/* Returns the record's buffer. All events of one CPU write to one, and their ids are listed in the same order. */
static uint64_t take_layout(SwitchLister *lister, const Events *events, Cursor body)
{
    lister->places = events_trailer_places(events, body);
    lister->size = cursor_left(&body);
    lister->source = trailer_source(body, lister->places);
    uint64_t buffer = lister->places.id ? events_place_of_id(events, lister->source)
                                        : (uint32_t)sample_half(lister->source, body.big_endian);
    lister->buffer_time = buffer_time(&lister->latest, buffer);
    return buffer;
}

static void add_task_change(SwitchLister *lister, const Record *record)
{
    Cursor body = record->body;
    cursor_u64(&body);
    int32_t tid = (int32_t)cursor_u32(&body);
    cursor_u32(&body);
    uint64_t time = cursor_u64(&body);
    bool is_fork = record->type == RECORD_FORK;
    if (!body.overrun && time && !(is_fork && (record->misc & MISC_FORK_SYNTHESIZED)))
        *lister->next++ = (Switch){time, tid, UINT16_MAX, is_fork ? SWITCH_FORK : SWITCH_EXIT};
}

void switch_lister_add(SwitchLister *lister, const Events *events, const Record *record)
{
    if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
        add_task_change(lister, record);
        return;
    }
    uint64_t buffer = take_layout(lister, events, record->body);
    if (record->type == RECORD_LOST)
        vec_push(&lister->losses, (ChunkLoss){buffer, *lister->buffer_time, events_trailer_time(events, record->body)});
    else
        lister->damaged += !switch_lister_add_like_last(lister, record);
}

/* The kernel tells of a loss when it has room again. It began after the last that we have from the same buffer. */
static void add_loss(SwitchLog *log, const ChunkLoss *loss)
{
    uint64_t start = loss->start ? loss->start : *buffer_time(&log->latest, loss->buffer),
             end = loss->end ? loss->end : start + 1;
    vec_push(&log->losses, (Range){start && start < end ? start : end - 1, end});
}

void switch_lister_finish(SwitchLister *lister, SwitchLog *log)
{
    Switch *end = log->switches.items + log->switches.count;
    size_t count = (size_t)(lister->next - lister->start);
    if (count && lister->start != end)
        memmove(end, lister->start, count * sizeof(Switch));
    log->switches.count += count;
    log->damaged += lister->damaged;
    vec_foreach (loss, &lister->losses)
        add_loss(log, loss);
    vec_foreach (latest, &lister->latest.list)
        if (latest->time)
            *buffer_time(&log->latest, latest->buffer) = latest->time;
    vec_free(&lister->losses);
    buffer_times_free(&lister->latest);
}
