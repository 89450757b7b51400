#include "perfdata/switch_lister.h"

/* Returns the record's buffer. All events of one CPU write to one, and their ids are listed in the same order. */
static uint64_t take_layout(SwitchLister *lister, Cursor body)
{
    const Events *events = lister->events;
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
        list_switch(lister, time, tid, -1, is_fork ? SWITCH_FORK : SWITCH_EXIT);
}

void switch_lister_add(SwitchLister *lister, const Record *record)
{
    if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
        add_task_change(lister, record);
        return;
    }
    uint64_t buffer = take_layout(lister, record->body);
    if (record->type == RECORD_LOST)
        vec_push(&lister->losses,
                 (ChunkLoss){buffer, *lister->buffer_time, events_trailer_time(lister->events, record->body)});
    else
        lister->damaged += !switch_lister_add_like_last(lister, record);
}

/* The bit that marks a preemption has moved between kernels, but always lay above these. */
static SwitchKind leaving_kind(int64_t state)
{
    enum { ASLEEP = 0xff, DEAD_OR_ZOMBIE = 0x30 };
    return state & DEAD_OR_ZOMBIE ? TRACED_EXIT : state & ASLEEP ? TRACED_BLOCKED : TRACED_PREEMPTED;
}

static SwitchKind waking_kind(int64_t flags)
{
    enum { HARDIRQ = 0x08, SOFTIRQ = 0x10, NMI = 0x40 };
    return flags & (HARDIRQ | NMI) ? TRACED_WAKING_BY_INTERRUPT
           : flags & SOFTIRQ       ? TRACED_WAKING_BY_SOFTIRQ
                                   : TRACED_WAKING;
}

void switch_lister_add_sample(SwitchLister *lister, const RawSample *sample)
{
    const SchedulerEvent *event = &lister->scheduler_events[sample->event];
    if (!event->role)
        return;
    bool is_switch = event->role == ROLE_SWITCH;
    int64_t own, other, how;
    if (!trace_field_read(event->other_tid, sample, &other) ||
        !trace_field_read(is_switch ? event->state : event->flags, sample, &how)) {
        lister->damaged++;
        return;
    }
    if (sample->tid > 0 && trace_field_read(event->own_tid, sample, &own) && own > 0 && own != sample->tid)
        list_switch(lister, sample->time, (int32_t)own, sample->cpu, TRACED_ALIAS);
    if (is_switch)
        list_switch(lister, sample->time, sample->tid, sample->cpu, leaving_kind(how));
    if (!is_switch || lister->traces_arrivals)
        list_switch(lister, sample->time, (int32_t)other, sample->cpu, is_switch ? TRACED_IN : waking_kind(how));
}
