/* One sample record, decoded in place: its arrays point into the record and keep the file's byte order. */
#pragma once

#include "perfdata/events.h"
#include "perfdata/stream.h"

typedef struct {
    const uint8_t *bytes;
    size_t count;
} Span;

typedef struct {
    const EventAttr *attr;
    uint32_t event;
    bool big_endian;
    uint8_t mode;          /* MISC_KERNEL, MISC_USER... */
    uint8_t register_abi;  /* 0 when there are no registers */
    int32_t pid, tid, cpu; /* -1 when not recorded */
    uint64_t ip, time, period;
    uint64_t position; /* grows through the recording, and orders records of equal time */
    Span counters;
    Span chain;
    Span call_stack; /* branch entries, if the hardware kept them as a call stack */
    Span registers;  /* a word for each bit of attr->register_mask */
    Span dump;       /* the valid bytes from the user stack pointer up */
} RawSample;

/* A counter's value so far. */
typedef struct {
    uint64_t id, value;
} CounterReading;

/* False if the record is too short for its layout, or belongs to no event. */
bool sample_decode(const Events *events, const Record *record, RawSample *sample);
CounterReading sample_counter(const RawSample *sample, size_t index);

static inline uint64_t sample_word(const RawSample *sample, Span words, size_t index)
{
    return load_u64(words.bytes + 8 * index, sample->big_endian);
}
