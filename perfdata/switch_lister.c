#include "perfdata/switch_lister.h"

/* All events of one CPU write to one buffer, whichever thread they follow. An event lists its ids by CPU, and within
 * that by thread. */
static uint64_t buffer_of(const SwitchLister *lister, uint64_t id, int32_t cpu)
{
    const Events *events = lister->events;
    if (id && events->buffers.count)
        return map_get(&events->buffers, id, 0);
    if (cpu >= 0 && !lister->is_per_thread)
        return (uint32_t)cpu;
    return map_get(&events->places, id, 0) / lister->ids_per_buffer;
}

void switch_lister_date_buffer(SwitchLister *lister, uint64_t id, int32_t cpu, uint64_t time)
{
    if (time && time < TIME_MADE_UP)
        *buffer_time(&lister->latest, buffer_of(lister, id, cpu)) = time;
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
    Cursor body = record->body;
    TrailerPlaces places = lister->places = events_trailer_places(lister->events, body);
    lister->size = cursor_left(&body);
    lister->id = trailer_field(body, places.id, 0);
    if (record_is_switch(record)) {
        lister->damaged += !switch_lister_add_like_last(lister, record);
        return;
    }
    int32_t cpu = sample_half(trailer_field(body, places.cpu, UINT64_MAX), body.big_endian);
    uint64_t time = events_trailer_time(lister->events, body), buffer = buffer_of(lister, lister->id, cpu);
    if (record->type == RECORD_LOST)
        vec_push(&lister->losses, (ChunkLoss){buffer, *buffer_time(&lister->latest, buffer), time});
    else
        add_task_change(lister, record);
    switch_lister_date_buffer(lister, lister->id, cpu, time);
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

static void pair_tids(SwitchLister *lister, const RawSample *sample, int32_t outer)
{
    if (outer <= 0 || sample->tid < 0 || outer == sample->tid ||
        map_get(&lister->inner_tids, (uint32_t)outer, 0) == (uint32_t)sample->tid)
        return;
    map_set(&lister->inner_tids, (uint32_t)outer, 0, (uint32_t)sample->tid);
    vec_push(&lister->tid_pairs, (TidPair){sample->time, outer, sample->tid});
}

void switch_lister_add_sample(SwitchLister *lister, const RawSample *sample)
{
    if (lister->dates_losses)
        switch_lister_date_buffer(lister, sample->id, sample->cpu, sample->time);
    const SchedulerEvent *event = lister->scheduler_events ? &lister->scheduler_events[sample->event] : NULL;
    if (!event || !event->role)
        return;
    bool is_switch = event->role == ROLE_SWITCH;
    int64_t own = 0, other, how;
    if (!trace_field_read(event->other_tid, sample, &other) ||
        !trace_field_read(is_switch ? event->state : event->flags, sample, &how)) {
        lister->damaged++;
        return;
    }
    if (trace_field_read(event->own_tid, sample, &own))
        pair_tids(lister, sample, (int32_t)own);
    if (is_switch)
        list_switch(lister, sample->time, sample->tid, sample->cpu, leaving_kind(how));
    if (!is_switch || lister->traces_arrivals)
        list_switch(lister, sample->time, (int32_t)other, sample->cpu, is_switch ? TRACED_IN : waking_kind(how));
    /* Only inside a PID namespace is the name needed. */
    if (!is_switch && (own <= 0 || own != sample->tid)) {
        RawArray comm = trace_field_text(event->other_comm, sample);
        vec_last(&lister->switches).comm = comm_digest(comm.bytes, comm.count);
    }
}
