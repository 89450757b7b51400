/* One sample record, decoded in place: its arrays point into the record and keep the file's byte order. */
#pragma once

#include "perfdata/events.h"
#include "perfdata/stream.h"

typedef struct {
    const uint8_t *bytes;
    size_t count;
} RawArray;

typedef struct {
    const EventAttr *attr;
    uint32_t event;
    bool big_endian;
    uint8_t mode;          /* MISC_KERNEL, MISC_USER... */
    uint8_t register_abi;  /* 0 when there are no registers */
    int32_t pid, tid, cpu; /* -1 when not recorded */
    uint64_t id;           /* 0 when not recorded */
    uint64_t ip, time, period;
    uint64_t position; /* grows through the recording, and orders records of equal time */
    RawArray counters;
    RawArray chain;
    RawArray raw;        /* a tracepoint's fields, in bytes */
    RawArray call_stack; /* branch entries, if the hardware kept them as a call stack */
    RawArray registers;  /* a word for each bit of attr->register_mask */
    RawArray dump;       /* the valid bytes from the user stack pointer up */
} RawSample;

/* A counter's value so far. */
typedef struct {
    uint64_t id, value;
} CounterReading;

CounterReading sample_counter(const RawSample *sample, size_t index);

static inline uint64_t sample_word(const RawSample *sample, RawArray words, size_t index)
{
    return load_u64(words.bytes + 8 * index, sample->big_endian);
}

static inline int32_t sample_half(uint64_t word, bool is_high)
{
    return (int32_t)(uint32_t)(is_high ? word >> 32 : word);
}

static inline uint64_t sample_field(const uint8_t *start, uint8_t place, bool big_endian, uint64_t absent)
{
    return place == NO_FIELD ? absent : load_u64(start + place, big_endian);
}

bool sample_decode_other_fields(const uint8_t *at, const uint8_t *end, RawSample *sample);

/* False if the record is too short for its layout, or belongs to no event. It is inline for the sake of samples that
 * have only a chain, which come by the million. */
static inline __attribute__((always_inline)) bool sample_decode(const Events *events, const Record *record,
                                                                RawSample *sample)
{
    Cursor body = record->body;
    uint32_t event = events->attrs.count == 1 ? 0 : events_of_sample(events, record->body);
    const EventAttr *attr = event == NONE ? NULL : &events->attrs.items[event];
    const uint8_t *start = attr ? cursor_take(&body, attr->places.end) : NULL;
    if (!start)
        return false;
    const FieldPlaces places = attr->places;
    bool big = body.big_endian;
    uint64_t type = attr->sample_type, task = sample_field(start, places.task, big, UINT64_MAX);
    sample->attr = attr;
    sample->event = event;
    sample->big_endian = big;
    sample->mode = record->misc & MISC_MODE_MASK;
    sample->register_abi = 0;
    sample->pid = sample_half(task, big);
    sample->tid = sample_half(task, !big);
    sample->cpu = sample_half(sample_field(start, places.cpu, big, UINT64_MAX), big);
    sample->id = sample_field(start, places.id, big, 0);
    sample->ip = sample_field(start, places.ip, big, 0);
    sample->time = sample_field(start, places.time, big, 0);
    sample->period = sample_field(start, places.period, big, attr->period);
    sample->counters = sample->chain = sample->raw = sample->call_stack = sample->registers = sample->dump =
        (RawArray){0};
    if (type & (SAMPLE_READ | SAMPLE_RAW | SAMPLE_BRANCH_STACK | SAMPLE_REGS_USER | SAMPLE_STACK_USER) ||
        attr->is_off_cpu)
        return sample_decode_other_fields(body.at, body.end, sample);
    uint64_t count = type & SAMPLE_CALLCHAIN ? cursor_u64(&body) : 0;
    sample->chain = (RawArray){body.at, (size_t)count};
    return !body.overrun && count <= cursor_left(&body) / 8;
}
