/* Lists the switches of one chunk, on any thread, in the place that the log keeps free for them. */
#pragma once

#include "perfdata/stream.h"
#include "perfdata/switches.h"

typedef struct {
    uint64_t buffer;
    uint64_t start; /* 0 if the chunk has no switch from that buffer before it */
    uint64_t end;   /* 0 if not recorded */
} ChunkLoss;

typedef struct {
    Switch *start, *next;
    uint64_t damaged;
    VEC(ChunkLoss) losses;
    BufferTimes latest;

    /* Of the latest record. */
    TrailerPlaces places;
    size_t size;
    uint64_t source; /* its id, or else its CPU */
    uint64_t *buffer_time;
} SwitchLister;

/* Takes any record for which record_tells_of_switches holds, and lists at most one switch. */
void switch_lister_add(SwitchLister *lister, const Events *events, const Record *record);

/* Moves what was listed to the log's end, and frees the lister. Chunks must come in file order. */
void switch_lister_finish(SwitchLister *lister, SwitchLog *log);

static inline uint64_t trailer_source(Cursor body, TrailerPlaces places)
{
    return trailer_field(body, places.id ? places.id : places.cpu, 0);
}

/* The quick way for a switch record that is laid out like the one before, and from the same source. False otherwise. */
static inline bool switch_lister_add_like_last(SwitchLister *lister, const Record *record)
{
    Cursor body = record->body;
    TrailerPlaces places = lister->places;
    if (cursor_left(&body) != lister->size || !places.time || trailer_source(body, places) != lister->source)
        return false;
    SwitchKind kind = !(record->misc & MISC_SWITCH_OUT)      ? SWITCH_IN
                      : record->misc & MISC_SWITCH_PREEMPTED ? SWITCH_PREEMPTED
                                                             : SWITCH_BLOCKED;
    int32_t tid = sample_half(trailer_field(body, places.task, UINT64_MAX), !body.big_endian),
            cpu = sample_half(trailer_field(body, places.cpu, UINT64_MAX), body.big_endian);
    uint64_t time = *lister->buffer_time = trailer_field(body, places.time, 0);
    *lister->next++ = (Switch){time, tid, (uint16_t)MIN((uint32_t)cpu, UINT16_MAX), (uint8_t)kind};
    return true;
}
