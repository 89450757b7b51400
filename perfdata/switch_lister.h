/* Reads the switches of one chunk from its records and samples, into room that was reserved for them. */
#pragma once

#include "perfdata/stream.h"
#include "perfdata/switches.h"

typedef struct {
    uint64_t buffer;
    uint64_t start; /* 0 if the chunk has no record from that buffer before it */
    uint64_t end;   /* 0 if not recorded */
} ChunkLoss;

typedef struct {
    const Events *events;
    const SchedulerEvent *scheduler_events; /* for each event; NULL if none is one */
    bool traces_arrivals;                   /* as no switch record tells of them */
    bool dates_losses;                      /* so the latest time of each buffer is kept */
    bool is_per_thread;                     /* each thread has a buffer, and not each CPU */
    uint32_t ids_per_buffer;                /* in the list of one event */

    Switches switches;
    uint64_t damaged;
    VEC(ChunkLoss) losses;
    BufferTimes latest;
    TidPairs tid_pairs;
    Map inner_tids; /* by the outer ones, as far as they are listed */

    /* Of the latest record that is no sample. */
    TrailerPlaces places;
    size_t size;
    uint64_t id;
} SwitchLister;

/* For each sample, at most so many are listed, and for any other record one. */
enum { MOST_SWITCHES_OF_SAMPLE = 2 };

/* Takes any record for which record_tells_of_switches holds. */
void switch_lister_add(SwitchLister *lister, const Record *record);
/* Only if there are scheduler events, or losses are dated. */
void switch_lister_add_sample(SwitchLister *lister, const RawSample *sample);

static inline void list_switch(SwitchLister *lister, uint64_t time, int32_t tid, int32_t cpu, SwitchKind kind)
{
    lister->switches.items[lister->switches.count++] =
        (Switch){time, tid, (uint16_t)MIN((uint32_t)cpu, UINT16_MAX), (uint8_t)kind, 0};
}

/* Notes that the buffer of this event and CPU has a record of that time. */
void switch_lister_date_buffer(SwitchLister *lister, uint64_t id, int32_t cpu, uint64_t time);

/* The quick way for a switch record that is laid out like the one before. False otherwise. */
static inline __attribute__((always_inline)) bool switch_lister_add_like_last(SwitchLister *lister,
                                                                              const Record *record)
{
    Cursor body = record->body;
    TrailerPlaces places = lister->places;
    if (cursor_left(&body) != lister->size || !places.time || trailer_field(body, places.id, 0) != lister->id)
        return false;
    SwitchKind kind = !(record->misc & MISC_SWITCH_OUT)      ? SWITCH_IN
                      : record->misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED
                                                             : SWITCH_BLOCKED;
    int32_t tid = sample_half(trailer_field(body, places.task, UINT64_MAX), !body.big_endian),
            cpu = sample_half(trailer_field(body, places.cpu, UINT64_MAX), body.big_endian);
    uint64_t time = trailer_field(body, places.time, 0);
    if (lister->dates_losses)
        switch_lister_date_buffer(lister, lister->id, cpu, time);
    /* The sample of sched_switch comes just before, and knows the state better. One entry can tell of both. */
    const Switch *last = lister->switches.count ? &vec_last(&lister->switches) : NULL;
    if (kind != SWITCH_IN && last && last->tid == tid && last->time <= time &&
        (last->kind == TRACED_BLOCKED || last->kind == TRACED_PREEMPTED)) {
        kind = last->kind == TRACED_BLOCKED ? SWITCH_BLOCKED : SWITCH_PREEMPTED;
        lister->switches.count--;
    }
    list_switch(lister, time, tid, cpu, kind);
    return true;
}
